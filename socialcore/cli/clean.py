"""`socialcore clean`."""

from socialcore.cli.options import ResultsOption
from socialcore.workflow.project import results_folder


def clean(results: ResultsOption = None) -> None:
    """Free the disk that cached faces and features take. Results, models and the store stay."""
    from socialcore.progress import say
    from socialcore.results.caches import clear

    if freed := clear(folder := results_folder(results)):
        kinds = ", ".join(f"{kind} {size / 1e6:,.1f} MB" for kind, size in freed.items())
        say(f"Freed {sum(freed.values()) / 1e6:,.1f} MB of caches in {folder}: {kinds}.")
        say("A run that needs them computes them again from the photos.")
    else:
        say(f"{folder} holds no caches.")

"""`socialcore init` and `run`."""

import os
import re
import sys
from functools import partial
from importlib.util import find_spec
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from socialcore.cli.asking import with_answers
from socialcore.cli.options import ResultsOption, require
from socialcore.cli.table_options import with_table_options
from socialcore.common.config import STUDY_NAME, WORKFLOW, results_folder
from socialcore.common.errors import SocialcoreError
from socialcore.common.files import can_write, write_text
from socialcore.common.messages import command, say
from socialcore.studies.locate import data_root, user_cache
from socialcore.studies.lock import clear_caches

if TYPE_CHECKING:
    from socialcore.common.study_settings import TableSettings

_HEADER = "# docs/config.md describes every key. Those that are not here keep their defaults.\n"
_EXAMPLE = """
study: demo  # change it to your own

studies:
  demo: {source: demo}  # drawn faces and simulated raters
  # mine:
  #   images: faces/
  #   ratings: ratings.csv
"""


@with_table_options
def init(
    settings: "TableSettings",
    folder: Annotated[Path, Argument(help="Write config.yaml in this folder.")] = Path(),
    images: Annotated[Path | None, Option(help="This folder holds the rated photos.")] = None,
    ratings: Annotated[
        Path | None, Option(help="This file, zip or folder holds the ratings.")
    ] = None,
    study: Annotated[str, Option(help="Give the study this name.")] = "mine",
    groups: Annotated[
        Path | None,
        Option(help="Compare groups of faces by this table of their sex, age or the like."),
    ] = None,
    identity: Annotated[
        str | None,
        Option(
            help="Say who is in each photo, by a column or by a regular expression over the "
            "files' names."
        ),
    ] = None,
) -> None:
    """Show how your photos and ratings are read, and add them to config.yaml as a study."""
    target = folder / "config.yaml"
    given = {"images": images, "ratings": ratings, "groups": groups, "identity": identity}
    keys = {key: str(value) for key, value in given.items() if value}
    options = settings.model_dump(exclude_defaults=True)
    there = "" if folder.resolve() == Path.cwd() else f" in {folder}"
    if images and ratings:
        verb = "Added the study to" if target.exists() else "Wrote"
        words = [folder, "--study", study, *chain(*((f"--{key}", keys[key]) for key in keys))]
        with_answers(partial(_show_and_add_study, target, study, keys), settings, "init", *words)
        typer.echo(f"\n{verb} {target}. If that reading is right,{there} type:", err=True)
    elif keys or options or study != "mine":
        raise SocialcoreError("A study needs both --images and --ratings.")
    elif target.exists():
        raise SocialcoreError(f"{target} exists already, and is left as it is.")
    else:
        write_text(target, _HEADER + _EXAMPLE)
        typer.echo(f"Wrote {target}. Add your study to it, then{there} type:", err=True)
    typer.echo(f"  {command('run')}", err=True)


def _show_and_add_study(
    target: Path, name: str, files: dict[str, str], settings: "TableSettings"
) -> None:
    require("ruamel")
    from socialcore.api.study_preview import preview_study
    from socialcore.cli.config_file import add_study

    if not re.fullmatch(STUDY_NAME, name):
        raise SocialcoreError(f"--study: the name {name!r} must be of letters, digits, _ and -.")
    keys: dict[str, Any] = files | settings.model_dump(mode="json", exclude_defaults=True)
    study = preview_study(**keys)
    typer.echo(study.summary, err=True)
    if study.traits == ["rating"] and "trait" not in keys:
        typer.echo("To name the trait, type this again with, say, --trait attractive.", err=True)
    add_study(target, name, keys, _HEADER)


def run(
    context: typer.Context,
    details: Annotated[bool, Option("--details", help="Show Snakemake's own output.")] = False,
) -> None:
    """Run the workflow, which fits the study and writes its report. Further options go to
    Snakemake."""
    if find_spec("fcntl") is None:
        raise SocialcoreError(
            "The workflow needs Linux or macOS. On Windows, run it inside WSL: "
            "https://learn.microsoft.com/windows/wsl/install. Scoring photos works without it."
        )
    given = list(context.args)
    if "--" in sys.argv:  # which the parser takes out, and Snakemake needs
        given.insert(len(given) - len(sys.argv[sys.argv.index("--") + 1 :]), "--")
    require("snakemake")
    move_read_only_cache()
    from snakemake.cli import main
    from snakemake_interface_logger_plugins.registry import LoggerPluginRegistry

    from socialcore.cli import display

    # As a package of that name, every other workflow in this environment would import it too.
    LoggerPluginRegistry().register_plugin("snakemake_logger_plugin_socialcore", display)
    arguments = ["--snakefile", str(WORKFLOW / "Snakefile"), "--cores", "all", *given]
    # --touch goes through the jobs and runs none, so the display would tell of work not done.
    quiet = not details and {"--touch", "-t", "touch"}.isdisjoint(given)
    main(["--logger", "socialcore", *arguments] if quiet else arguments)


def clean(results: ResultsOption = None) -> None:
    """Delete the cached faces and features, to free disk space. Results and models are kept."""
    folder = results_folder(results)
    if freed := clear_caches(folder):
        kinds = ", ".join(f"{kind} {size / 1e6:,.1f} MB" for kind, size in freed.items())
        say(f"Freed {sum(freed.values()) / 1e6:,.1f} MB of caches in {folder}: {kinds}.")
        say("A run that needs them computes them again from the photos.")
    else:
        say(f"{folder} holds no caches.")


def move_read_only_cache() -> None:
    """Give Snakemake a cache in this folder, if it cannot write to the user's own."""
    if can_write(user_cache() / "snakemake"):
        return
    downloads = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    os.environ.setdefault("HF_HOME", str(downloads / "huggingface"))  # these stay where they are
    os.environ.setdefault("TORCH_HOME", str(downloads / "torch"))
    os.environ["SOCIALCORE_DATA"] = str(data_root())
    os.environ["XDG_CACHE_HOME"] = str(Path(".snakemake", "cache").absolute())
    user_cache().mkdir(parents=True, exist_ok=True)

"""Running one of the workflow's scripts in the test's own process, without Snakemake."""

import os
import runpy
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

SCRIPTS = Path(__file__).parents[1] / "workflow" / "scripts"


def study_files(folder):
    """Return the files that the rules call STUDY and SAMPLE, by the names that they give them."""
    tables = ["matches", "norms", "groups", "raters", "dropped_raters", "people", "folds"]
    return SimpleNamespace(
        info=folder / "work/study.json",
        plan=folder / "work/plan.json",
        trials=folder / "work/trials.parquet",
        ratings=folder / "ratings.csv",
        faces=folder / "faces.csv",
        **{name: folder / f"work/{name}.csv" for name in tables},
    )


def run_script(name, *, input=None, output=None, params=None, wildcards=None):
    """Run workflow/scripts/NAME.py. Each argument is a dict of what its rule would give it.

    It opens no log, so its messages reach `caplog` and its errors are raised.
    """
    snakemake = SimpleNamespace(
        input=_as_text(input or {}),
        output=_as_text(output or {}),
        params=SimpleNamespace(**params or {}),
        wildcards=SimpleNamespace(**wildcards or {}),
        log=[os.devnull],
        threads=1,
    )
    with (
        mock.patch.object(sys.modules["__main__"], "snakemake", snakemake, create=True),
        mock.patch.object(sys, "path", [str(SCRIPTS), *sys.path]),
        mock.patch.dict(os.environ),
        mock.patch("socialcore.workflow.job.log_to"),
    ):
        try:
            runpy.run_path(str(SCRIPTS / f"{name}.py"))
        finally:
            sys.modules.pop("job_setup", None)  # it holds this job's `snakemake`


def _as_text(files):
    return {name: str(file) if isinstance(file, Path) else file for name, file in files.items()}

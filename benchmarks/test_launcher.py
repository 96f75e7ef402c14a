"""London's run from cached features, with the launcher and with a new Python for each job."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from socialcore.workflow.launcher import NO_LAUNCHER

pytestmark = pytest.mark.scale


def run_london(folder, **environment):
    """Run from nothing but the caches, and return the predictions."""
    for made in folder.glob("results/[!_]*"):
        shutil.rmtree(made) if made.is_dir() else made.unlink()
    command = [sys.executable, "-m", "socialcore", "run", "--config", "study=london"]
    environment["SOCIALCORE_DATA"] = str(Path(os.environ["SOCIALCORE_DATA"]).absolute())
    subprocess.run(command, cwd=folder, env=os.environ | environment, check=True)
    return (folder / "results/london/predictions/informed.csv").read_text()


@pytest.fixture(scope="module")
def cached(tmp_path_factory):
    if not os.environ.get("SOCIALCORE_DATA"):
        pytest.skip("needs London: set SOCIALCORE_DATA")
    run_london(folder := tmp_path_factory.mktemp("london"))
    return folder


def test_london(measure, side, cached):
    switch = {NO_LAUNCHER: "1" if side == "baseline" else ""}
    # It is worth its code if it saves a fifth of the run.
    measure("launcher", side, lambda: run_london(cached, **switch), 1, "runs", 1.25, 1, warm=False)


def test_the_predictions_are_the_same(both):
    assert both[0] == both[1]

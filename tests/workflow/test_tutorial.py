"""docs/tutorial.md and docs/python.md as they are typed, on the default networks' own weights."""

import io
import re
import shlex
import shutil
import subprocess
import sys

import pandas as pd
import pytest

from tests.workflow.conftest import ENVIRONMENT, ROOT


@pytest.fixture(scope="module")
def folder(real_data, tmp_path_factory):
    """One for all these tests, which so share a cache of features."""
    folder = tmp_path_factory.mktemp("tutorial")
    (folder / "london").symlink_to(real_data / "london")
    return folder


def test_london_goes_from_files_to_stimuli(real_data, folder):
    printed, text = {}, (ROOT / "docs" / "tutorial.md").read_text(encoding="utf-8")
    for block in text.split("```")[1::2]:
        words = shlex.split(block.removeprefix("sh").replace("\\\n", ""))
        done = subprocess.run(
            [sys.executable, "-m", *words],
            cwd=folder,
            env=ENVIRONMENT,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr[-3000:]
        printed[words[1]] = done

    assert "102 faces" in printed["init"].stderr
    assert "2,513 raters" in printed["init"].stderr
    assert "results/mine/report.html" in printed["run"].stdout + printed["run"].stderr
    metrics = pd.read_csv(folder / "results/mine/metrics.csv", index_col="features")
    (checked,) = pd.read_csv(io.StringIO(printed["check"].stdout)).itertuples()
    assert checked.faces == 102
    assert checked.pearson > 0.8
    assert 0.75 < metrics.loc["informed", "cv_pearson"] < checked.pearson + 0.01

    info = pd.read_csv(real_data / "london/london_faces_info.csv", index_col="face_id")
    high, low = (
        info.loc[[f"X{file.name[:3]}" for file in (folder / "chosen" / group).iterdir()]]
        for group in ("high", "low")
    )
    assert len(high) == len(low) == 10
    assert sorted(high["face_sex"]) == sorted(low["face_sex"])
    assert abs(high["face_age"].mean() - low["face_age"].mean()) <= 0.1 * info["face_age"].std()


def run_example(folder, language, program):
    page = (ROOT / "docs" / "python.md").read_text(encoding="utf-8")
    (folder / "example").write_text(re.search(f"(?s)```{language}\n(.*?)```", page)[1])
    environment = ENVIRONMENT | {"PYTHONPATH": str(ROOT)}
    done = subprocess.run(
        [program, "example"], cwd=folder, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr[-3000:]
    return done.stdout


def test_the_python_example_gives_the_workflows_predictions(folder):
    printed = run_example(folder, "python", sys.executable)
    assert float(re.search(r"attractive +(\S+)", printed)[1]) > 0.8
    ours = pd.read_csv(folder / "predictions.csv")
    assert len(ours) == 102
    if (theirs := folder / "results/mine/predictions/informed.csv").exists():
        pd.testing.assert_frame_equal(ours, pd.read_csv(theirs), atol=1e-6)


@pytest.mark.skipif(not shutil.which("Rscript"), reason="needs R")
def test_the_r_example_joins_scores_to_ratings(folder):
    printed = run_example(folder, "r", "Rscript")
    assert "df = 100" in printed
    assert float(printed.split()[-1]) > 0.7

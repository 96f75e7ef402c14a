"""The reference follows the docstrings, and the worked examples run as they are printed."""

import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import yaml

import socialcore

ROOT = Path(__file__).parents[2]


def test_the_reference_is_that_of_todays_docstrings():
    """After a change: python docs/write_api.py > docs/api.md"""
    written = runpy.run_path(str(ROOT / "docs" / "write_api.py"))["reference"]()
    assert (ROOT / "docs" / "api.md").read_text(encoding="utf-8") == written


def test_the_citation_and_the_changelog_have_this_version():
    assert yaml.safe_load((ROOT / "CITATION.cff").read_bytes())["version"] == socialcore.__version__
    assert f"## {socialcore.__version__}\n" in (ROOT / "CHANGELOG.md").read_text(encoding="utf-8")


@pytest.fixture
def example(real_data, tmp_path, monkeypatch):
    (tmp_path / "london").symlink_to(real_data / "london")
    monkeypatch.setenv("PYTHONPATH", str(ROOT))

    def run(language, *command):
        page = (ROOT / "docs" / "python.md").read_text(encoding="utf-8")
        (tmp_path / "example").write_text(re.search(f"(?s)```{language}\n(.*?)```", page)[1])
        done = subprocess.run([*command, "example"], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr[-3000:]
        return done.stdout

    return run


def test_the_python_example_fits_london(example, tmp_path):
    printed = example("python", sys.executable)
    assert float(re.search(r"attractive +(\S+)", printed)[1]) > 0.8
    assert len(pd.read_csv(tmp_path / "predictions.csv")) == 102
    assert socialcore.load_model(tmp_path / "attractive.npz").traits == ["attractive"]


@pytest.mark.skipif(not shutil.which("Rscript"), reason="needs R")
def test_the_r_example_joins_scores_to_ratings(example):
    printed = example("r", "Rscript")
    assert "df = 100" in printed
    assert float(printed.split()[-1]) > 0.7

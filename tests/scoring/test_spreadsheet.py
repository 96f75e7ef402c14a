"""`score --output`, and the flags in words."""

import io
import re
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from PIL import Image
from typer.testing import CliRunner

import socialcore
from socialcore.cli import app

ROOT = Path(__file__).parents[2]


@pytest.fixture
def score(drawings, demo_model_file, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(drawings[0] // 4).save("=2+2 é.png")
    Path("bell\a.png").write_text("no picture")

    def run(*options):
        arguments = ["score", "=2+2 é.png", "bell\a.png", "--model", str(demo_model_file), *options]
        return CliRunner().invoke(app, arguments, catch_exceptions=False).stdout

    return run


def test_both_files_have_the_printed_numbers_and_no_formula(score):
    printed = pd.read_csv(io.StringIO(score("--details")))
    assert not score("--details", "--output", "new/scores.csv")
    pd.testing.assert_frame_equal(pd.read_csv("new/scores.csv"), printed)
    score("--details", "--output", "scores.xlsx")
    read = pd.read_excel("scores.xlsx")
    pd.testing.assert_frame_equal(read.drop(columns="file"), printed.drop(columns="file"))
    workbook = openpyxl.load_workbook("scores.xlsx")
    cell = workbook["Scores"]["A2"]
    assert (cell.value, cell.data_type) == ("=2+2 é.png", "s")
    about = dict(workbook["About"].values)
    assert "SIMULATED" in about["What they are not"]
    assert socialcore.__version__ in about["Cite"]
    assert about["Flag: dark"].startswith("The photo is dark")


@pytest.mark.parametrize(("name", "cause"), [("ratings.csv", "exists"), ("a.txt", "must end")])
def test_no_file_is_replaced(score, name, cause):
    Path("ratings.csv").write_text("mine")
    with pytest.raises(socialcore.SocialcoreError, match=cause):
        score("--output", name)
    assert Path("ratings.csv").read_text() == "mine"


def test_every_documented_flag_has_its_sentence():
    text = (ROOT / "docs/photos.md").read_text(encoding="utf-8")
    flags = re.findall(r"\| `(\S+)`", text.partition("| Flag | Means |")[2].partition("\n\n")[0])
    assert len(flags) > 10
    assert [flag for flag in flags if not socialcore.describe_flags(flag).endswith(".")] == []

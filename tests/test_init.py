import re
import shutil
from pathlib import Path

import pytest
import yaml
from typer.testing import CliRunner

from socialcore import SocialcoreError
from socialcore.cli import app
from socialcore.workflow.config import checked_config

ROOT = Path(__file__).parents[1]
FILES = ("--images", "my faces", "--ratings", "#1.csv")
ENTRY = {"images": "my faces", "ratings": "#1.csv"}
CONFIG = Path("config.yaml")


@pytest.fixture(autouse=True)
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("my faces").mkdir()
    for number in range(30):
        Path(f"my faces/{number}.jpg").touch()
    rows = [f"{number},{1 + number % 7},{1 + number % 5}" for number in range(31)]
    Path("#1.csv").write_text("\n".join(["face,kind,smart", *rows]))


def init(*arguments):
    return CliRunner().invoke(app, ["init", *arguments], catch_exceptions=False).output


def written(path=CONFIG):
    return yaml.safe_load(path.read_text())


def test_the_reading_is_shown_and_its_options_are_written():
    said = init(*FILES, "--traits", "kind", "--scale", "1", "7", "--study", "2024")
    assert "30 faces have a rating and an image" in said
    assert "Trait 'kind': means from 1 to 7" in said
    entry = ENTRY | {"traits": ["kind"], "scale": [1, 7]}
    assert written() == {"study": "2024", "studies": {"2024": entry}}


def test_paths_lead_from_the_configs_folder():
    init("project", *FILES)
    assert written("project" / CONFIG)["studies"]["mine"]["images"] == "../my faces"


def test_a_built_in_study_of_that_name_lends_nothing():
    init(*FILES, "--study", "london")
    config = checked_config(written())
    assert {key: value for key, value in config["studies"]["london"].items() if value} == ENTRY


@pytest.mark.parametrize(
    "make",
    [
        init,
        lambda: CONFIG.write_text("studies: {a: {source: demo}}"),
        lambda: shutil.copy(ROOT / CONFIG, CONFIG),
        lambda: CONFIG.write_text("features: [geometry]  # quick"),
        lambda: CONFIG.write_text("studies:  # all\n\n    # old\n    a: {source: demo}"),
    ],
)
def test_an_existing_config_loses_nothing(make):
    make()
    text, before = CONFIG.read_text(), written()
    init(*FILES)
    studies = before.get("studies", {}) | {"mine": ENTRY}
    assert written() == before | {"study": "mine", "studies": studies}
    assert [note for note in re.findall("#.*", text) if note not in CONFIG.read_text()] == []


def test_a_config_of_comments_alone_keeps_them():
    CONFIG.write_text("# mine\n")
    init(*FILES)
    assert CONFIG.read_text().startswith("# mine\n")


def test_words_that_yaml_would_misread_stay_text():
    CONFIG.write_text("paper: no\nstudies:\n  # none yet\n")
    init(*FILES, "--missing", "no", "--missing", "1:30", "--missing", "099", "--study", "on")
    entry = ENTRY | {"missing": ["no", "1:30", "099"]}
    assert written() == {"paper": False, "study": "on", "studies": {"on": entry}}
    assert "# none yet" in CONFIG.read_text()


def test_a_reading_can_be_amended():
    init(*FILES)
    init(*FILES, "--traits", "kind")
    assert written()["studies"] == {"mine": ENTRY | {"traits": ["kind"]}}


@pytest.mark.parametrize(
    "text",
    [
        "studies:\n  mine:\n    images: a\n    ratings: b\n",
        "studies:\n  mine:\n    images: my faces\n    ratings: '#1.csv'\n    exclude: [3]\n",
        "studies: [",
        "- a list",
    ],
)
def test_a_config_that_cannot_be_added_to_is_left(text):
    CONFIG.write_text(text)
    with pytest.raises(SocialcoreError, match=r"(?s)left as it is.*images: my faces"):
        init(*FILES)
    assert CONFIG.read_text() == text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (FILES[:2], "both --images and --ratings"),
        ((*FILES, "--study", "../up"), "letters, digits"),
        ((*FILES, "--images", "elsewhere"), "does not exist"),
    ],
)
def test_bad_input_writes_nothing(arguments, message):
    with pytest.raises(SocialcoreError, match=message):
        init(*arguments)
    assert not CONFIG.exists()

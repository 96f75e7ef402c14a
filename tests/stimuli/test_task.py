"""The folder that `task` writes. The page itself is tested in test_task_page.py."""

import json
import shutil
from pathlib import Path

import pytest
from PIL import Image

from socialcore import SocialcoreError, write_task
from socialcore.cli.task import task
from socialcore.common.files import list_files
from socialcore.common.tables import read_table
from socialcore.task.write import parse_question

pytestmark = pytest.mark.usefixtures("home")


def test_photos_are_published_upright_and_without_metadata(command, drawings, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    exif[0x013B] = "A name"
    photo = Image.fromarray(drawings[0]).resize((3000, 1500))
    photo.save(tmp_path / "a.jpg", exif=exif, comment="A place")
    faces = command("task", tmp_path / "a.jpg", "--trait", "x", "--output", tmp_path / "task")[0]
    with Image.open(tmp_path / "task" / faces["image"][0]) as image:
        assert (image.size, [segment for segment, _ in image.applist]) == ((600, 1200), ["APP0"])


def test_only_the_key_names_the_photos_and_it_is_not_published(photos, home, tmp_path):
    (photos / "felons").mkdir()
    (photos / "001.png").rename(photos / "felons" / "mugshot.png")
    faces = write_task(photos, "kind", tmp_path / "task", identity="mugshot|00[23]")
    for file in list_files(tmp_path / "task"):
        published = file.name.encode() + file.read_bytes()
        assert not [word for word in (b"felons", b"mugshot", b"002.png") if word in published]
    (key,) = tmp_path.glob("socialcore-key-*.csv")
    table = read_table(key)
    assert list(table["face"]) == list(faces["face"])
    assert list("images/" + table["code"] + ".jpg") == list(faces["image"])
    assert (home / ".socialcore" / "task-keys" / key.name).read_bytes() == key.read_bytes()

    written = key.read_bytes()
    key.unlink()
    write_task(photos, "warm", tmp_path / "again")
    assert key.read_bytes() == written
    key.write_text("The researcher's notes")
    write_task(photos, "warm", tmp_path / "once more")
    assert key.read_text() == "The researcher's notes"


def test_an_install_of_jspsych_replaces_the_bundled_one(photos, tmp_path):
    for package, version in {
        "jspsych": "8.9.0",
        "@jspsych/plugin-html-button-response": "2.5.0",
    }.items():
        (dist := tmp_path / "node_modules" / package / "dist").mkdir(parents=True)
        (dist / "index.browser.min.js").write_text(version)
        (dist.parent / "package.json").write_text(json.dumps({"version": version}))
    write_task(photos, "kind", tmp_path / "task", jspsych=tmp_path)
    scripts = sorted((tmp_path / "task" / "lib").glob("*.js"))
    assert [script.read_text() for script in scripts] == ["8.9.0", "2.5.0"]


@pytest.mark.parametrize(
    ("written", "question"),
    [
        ("country", ("country", "Country", [])),
        ("gender=f, m", ("gender", "What is your gender?", ["f", "m"])),
        ("seen: Seen any?=Yes, some|No", ("seen", "Seen any?", ["Yes, some", "No"])),
    ],
)
def test_questions_about_the_rater(written, question):
    assert parse_question(written) == question


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"traits": ["kind", "Kind"]}, "only once"),
        ({"traits": ["face"]}, "Reword"),
        ({"photos": ["photos/001.png", "001.PNG", "001.jpg"]}, "case or suffix"),
        ({"scale": (1, 100)}, "scale"),
        ({"design": "choose", "scale": (1, 7)}, "no `scale`"),
        ({"design": "rank"}, "rate or choose"),
        ({"design": "choose", "identity": "^0"}, "two faces"),
        ({"identity": "("}, "not a valid pattern"),
        ({"identity": "^CFD"}, "finds nothing"),
        ({"traits_each": 0}, "1 or more"),
        ({"exposure": 0.1}, "milliseconds"),
        ({"ask": "hand=Left"}, "should be like"),
        ({"ask": ["age", "Age"]}, "already"),
        ({"ask": "rater"}, "already"),
        ({"send_to": "example"}, "must start with"),
        ({"send_to": "https://pipe.jspsych.org/api/data/"}, "`host=datapipe`"),
        ({"host": "datapipe"}, "`experiment_id`"),
        ({"host": "pavlovia"}, "datapipe or jatos"),
        ({"finish_url": "/finished"}, "no answers"),
        ({"jspsych": "."}, "npm install"),
        ({"photos": ["absent.jpg"]}, "no such file"),
        ({"output": "photos"}, "in use"),
    ],
)
def test_bad_input_names_its_cause_and_writes_nothing(options, cause, photos, monkeypatch):
    monkeypatch.chdir(photos.parent)
    for name in ("001.PNG", "001.jpg"):
        shutil.copyfile(photos / "001.png", name)
    before = set(Path().rglob("*"))
    with pytest.raises(SocialcoreError, match=cause):
        write_task(**{"photos": photos, "traits": "kind", "output": "task"} | options)
    assert set(Path().rglob("*")) == before


def test_a_missing_or_empty_consent_file_is_named(photos, tmp_path):
    with pytest.raises(SocialcoreError, match=r"consent\.txt is missing"):
        task([photos], ["kind"], tmp_path / "task", consent=tmp_path / "consent.txt")
    (tmp_path / "consent.txt").touch()
    with pytest.raises(SocialcoreError, match="empty"):
        task([photos], ["kind"], tmp_path / "task", consent=tmp_path / "consent.txt")

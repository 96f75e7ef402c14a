"""The tasks that the releases wrote, with the answers that their pages saved in a browser."""

import json
import shutil
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest

import socialcore

TASKS = [("fba50d2", "rate"), ("adfb2c7", "rate"), ("adfb2c7", "choose")]
RATING_TASKS = [task for task in TASKS if task[1] == "rate"]
CODED_TASKS = [task for task in TASKS if task[0] != "fba50d2"]
INATTENTIVE = "P04"


@pytest.fixture
def task(request, data, unpack, tmp_path, monkeypatch):
    """A fresh copy of a task's folder, with no other key in the home or the working folder."""
    monkeypatch.setattr(Path, "home", lambda: tmp_path)
    monkeypatch.chdir(tmp_path)
    release, design = request.param
    printed = json.loads((data / release / "tasks.json").read_text())[design]
    folder = unpack(data / release, "tasks.tar.xz") / design
    return SimpleNamespace(
        release=release, folder=folder, answers=folder / "data", printed=pd.DataFrame(printed)
    )


def each_task(tasks):
    return pytest.mark.parametrize("task", tasks, indirect=True, ids="-".join)


@each_task(TASKS)
def test_the_answers_read_as_they_did(task, command):
    # fba50d2 kept those who failed an attention check, unless it was told otherwise.
    options = ["--keep-inattentive"] if task.release == "fba50d2" else []
    table = command("ratings", task.answers, *options)
    pd.testing.assert_frame_equal(table[list(task.printed)], task.printed, atol=1e-4)


@each_task(RATING_TASKS)
def test_the_means_are_of_what_attentive_participants_pressed(task):
    pressed = pd.read_csv(task.folder / "pressed.csv")
    pressed["face"] = pressed["faces"].str.removesuffix(".jpg")
    attentive = pressed[pressed["participant"] != INATTENTIVE]
    means = attentive.groupby(["face", "trait"])["answer"].mean()

    ratings = socialcore.read_ratings(task.answers)
    assert list(ratings.dropped_raters) == [INATTENTIVE]
    assert ratings.means.stack().to_dict() == pytest.approx(means.to_dict())


@each_task(CODED_TASKS)
def test_a_lost_key_is_written_again_from_the_same_photos(task, command, photos):
    (key,) = task.folder.glob("socialcore-key-*.csv")
    released = pd.read_csv(key)
    key.unlink()
    with pytest.raises(socialcore.SocialcoreError, match="key"):
        socialcore.read_ratings(task.answers)

    (task.folder / "photos").mkdir()
    for photo in photos:
        shutil.copy(photo, task.folder / "photos")
    command("task", task.folder / "photos", "--trait", "happy", "--output", task.folder / "again")
    pd.testing.assert_frame_equal(pd.read_csv(key), released)
    table = command("ratings", task.answers)
    pd.testing.assert_frame_equal(table[list(task.printed)], task.printed, atol=1e-4)

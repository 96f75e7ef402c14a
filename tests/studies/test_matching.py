import os
import subprocess
import sys
import time
import unicodedata

import pytest

from socialcore.common.errors import SocialcoreError
from socialcore.studies.locate import data_root, list_images, study_stamp
from socialcore.studies.matching import match_images

DECOMPOSED = unicodedata.normalize("NFD", "sub/ZOË.JPG")
CHICAGO = ["WF-001/CFD-WF-001-003-N.jpg", "WF-001/CFD-WF-001-010-HC.jpg", "CFD-IF-601-519-N.jpg"]


@pytest.mark.parametrize(
    ("name", "files", "found"),
    [
        ("001", ["1.jpg", "001.png"], "001.png"),
        ("1", ["001.png"], None),
        ("Zoë", [DECOMPOSED], DECOMPOSED),
        ("a.jpg", ["a.png"], "a.png"),
        ("a.jpg", ["a.png", "a.jpg"], "a.jpg"),
        ("v1.2", ["v1.2.jpg", "v1.jpg"], "v1.2.jpg"),
        ("/site/img/a.jpg", ["women/a.jpg"], "women/a.jpg"),
        ("men/a", ["men/a.jpg", "women/a.jpg"], "men/a.jpg"),
        ("men/a", ["men/b.jpg", "women/a.jpg"], None),
        ("X001", ["001_03.jpg", "002_03.jpg"], "001_03.jpg"),
        ("X001", ["001_03.jpg", "x001.jpg"], "x001.jpg"),
        ("WF-001", CHICAGO, CHICAGO[0]),
        ("IF601-519", CHICAGO, CHICAGO[2]),
    ],
)
def test_an_id_finds_its_image(name, files, found):
    assert match_images({name: [name]}, files, "faces").get(name) == found


@pytest.mark.parametrize(
    ("faces", "files", "message"),
    [
        (["a"], ["a.jpg", "a.png"], "several images in faces: a.jpg and a.png"),
        (["a"], ["a.jpg", "old/a.jpg"], "several images"),
        (["X001"], ["001_03.jpg", "001_08.jpg"], "several images"),
        (["001", "X001"], ["001.jpg"], "both the image 001.jpg"),
    ],
)
def test_doubtful_matches_are_errors(faces, files, message):
    with pytest.raises(SocialcoreError, match=message):
        match_images({face: [face] for face in faces}, files, "faces")


def test_clutter_is_not_listed(save, tmp_path):
    images = ["a.JPG", "b/c.heic", "b/d.tiff", "e.webp"]
    for name in [*images, ".DS_Store", "._a.jpg", "Thumbs.db", ".git/x.png", "__MACOSX/a.jpg"]:
        save("", name)
    (tmp_path / "b" / "loop").symlink_to(tmp_path)
    assert list_images(tmp_path) == [tmp_path / name for name in images]


def test_the_stamp_follows_what_a_study_reads(save, tmp_path, monkeypatch):
    monkeypatch.setenv("SOCIALCORE_DATA", str(tmp_path))
    assert data_root() == tmp_path
    entry = {"source": "omi", "ratings": str(tmp_path / "r.csv")}
    stamps = [study_stamp(entry)]
    for content, name in [("", "omi/images/1.jpg"), ("x", "omi/images/1.jpg"), ("", "r.csv")]:
        save(content, name)
        stamps.append(study_stamp(entry))
    assert len(set(stamps)) == 4
    save("", "omi/images/.DS_Store")
    assert study_stamp(entry) == stamps[-1]


@pytest.mark.parametrize("name", ["r.csv", "g.csv", "points/1.tem", "faces/1.jpg"])
def test_the_stamp_sees_a_change_that_keeps_size_and_time(save, tmp_path, name):
    paths = {"ratings": "r.csv", "groups": "g.csv", "landmarks": "points", "images": "faces"}
    entry = {key: tmp_path / path for key, path in paths.items()}
    was, stamp = save("1", name).stat(), study_stamp(entry)
    time.sleep(0.02)  # a tick of the file system's clock
    save("1", name)
    assert (study_stamp(entry) == stamp) == (name != "faces/1.jpg")  # only a photo's time counts
    os.utime(save("2", name), ns=(was.st_atime_ns, was.st_mtime_ns))
    assert study_stamp(entry) != stamp


def test_locating_needs_only_the_standard_library(pytestconfig):
    command = [sys.executable, "-S", "-c", "import socialcore.studies.locate"]
    assert subprocess.run(command, cwd=pytestconfig.rootpath).returncode == 0

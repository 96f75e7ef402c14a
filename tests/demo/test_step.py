import numpy as np
import pytest
from PIL import Image
from pydantic import ValidationError

from socialcore.common.study_settings import DemoSettings
from socialcore.common.tables import read_table
from socialcore.studies.demo.drawing import FaceParameters, draw_face
from socialcore.studies.demo.study import draw_demo

SMALL = DemoSettings(faces=3, views=2, raters=2)


def contents(folder):
    return {p.relative_to(folder).as_posix(): p.read_bytes() for p in folder.rglob("*.*")}


def test_the_study_is_complete_and_says_that_it_is_simulated(tmp_path):
    draw_demo(SMALL, tmp_path)
    faces = ["p001", "p002", "p003"]
    pictures = [f"images/{f}.png" for f in faces]
    pictures += [f"views/{f}_{view}.png" for f in faces for view in (0, 1)]
    tables = ["ratings.csv", "groups.csv", "parameters.csv"]
    assert set(contents(tmp_path)) == {*pictures, *tables, "README.txt"}
    assert list(read_table(tmp_path / "ratings.csv")) == ["face", "rater", "trait", "rating"]
    groups = read_table(tmp_path / "groups.csv")
    assert list(groups) == ["face", "group", "age"]
    assert (list(groups["face"]), set(groups["group"])) == (faces, {"A", "B"})
    assert "All of this study is simulated" in (tmp_path / "README.txt").read_text()
    for name in pictures:
        with Image.open(tmp_path / name) as picture:
            assert "Simulated" in picture.info["Description"]


def test_the_saved_parameters_redraw_the_pictures(tmp_path):
    draw_demo(SMALL, tmp_path)
    face = FaceParameters(**read_table(tmp_path / "parameters.csv").set_index("face").loc["p002"])
    for name, view in [("images/p002.png", 0), ("views/p002_1.png", 1)]:
        with Image.open(tmp_path / name) as picture:
            assert np.array_equal(picture, draw_face(face, view))


def test_the_seed_fixes_every_byte(tmp_path):
    for name, seed in [("a", 0), ("b", 0), ("c", 1)]:
        draw_demo(SMALL.model_copy(update={"seed": seed}), tmp_path / name)
    first, same, other = (contents(tmp_path / name) for name in "abc")
    assert first == same
    assert all(first[name] != other[name] for name in ["images/p001.png", "ratings.csv"])


def test_a_smaller_demo_removes_old_drawings_and_nothing_else(tmp_path):
    draw_demo(SMALL, tmp_path)
    Image.new("RGB", (4, 4)).save(tmp_path / "images/p900.png")
    draw_demo(DemoSettings(faces=1, views=1, raters=1), tmp_path)
    pictures = {name for name in contents(tmp_path) if name.endswith(".png")}
    assert pictures == {"images/p001.png", "views/p001_0.png", "images/p900.png"}
    assert read_table(tmp_path / "ratings.csv")["rating"].between(1, 9).all()


@pytest.mark.parametrize("bad", [{"faces": 0}, {"views": 0}, {"raters": 0}, {"seed": -1}])
def test_impossible_settings_are_refused(bad):
    with pytest.raises(ValidationError, match=next(iter(bad))):
        DemoSettings(**bad)

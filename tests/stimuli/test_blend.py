"""Averages, morphs, transforms and prepared stimuli, on drawings and on a few London faces."""

import shutil

import cv2
import numpy as np
import pandas as pd
import pytest
from PIL import Image

import socialcore
from socialcore import SocialcoreError
from socialcore.faces.find import open_photo
from socialcore.faces.frame import anchors_of
from socialcore.faces.templates import read_template, template_text
from socialcore.stimuli.blending.head import head_points
from socialcore.stimuli.pictures import MARK
from socialcore.studies.demo.drawing import FaceParameters, draw_face


def pixels(file):
    return np.asarray(Image.open(file))


def jaw(file):
    return np.ptp(open_photo(file)[1].landmarks[[4, 12], 0])


def cheek(file):
    return open_photo(file)[1].pixels[200:220, 115:135].mean()


@pytest.fixture
def pair(tmp_path):
    """A narrow face, and a wide and darker one."""
    (folder := tmp_path / "pair").mkdir()
    narrow, wide = (draw_face(FaceParameters(jaw_width=width)) for width in (-1, 1))
    Image.fromarray(narrow).save(folder / "a.png")
    Image.fromarray((wide * 0.8).astype(np.uint8)).save(folder / "b.png")
    return folder / "a.png", folder / "b.png"


@pytest.fixture
def london(real_data):
    return sorted((real_data / "london" / "neutral_front").glob("*.jpg"))


def test_a_morph_runs_evenly_from_one_photo_to_the_other(command, pair, tmp_path):
    table, _ = command("morph", *pair, "--steps", "5", "--output", tmp_path / "out")
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "out" / "manifest.csv"), table)
    assert table["by"].tolist() == [0, 0.25, 0.5, 0.75, 1]
    for end, photo in zip(table["file"][::4], pair, strict=True):
        np.testing.assert_array_equal(pixels(end), pixels(photo))
    assert (np.diff([jaw(file) for file in table["file"]]) > 0).all()
    tones = np.diff([cheek(file) for file in table["file"]])
    assert tones == pytest.approx(tones.mean(), rel=0.2)
    assert Image.open(table["file"][2]).text["Description"].startswith(MARK)


def test_photos_of_other_sizes_and_turns_are_aligned(pair, tmp_path):
    Image.open(pair[1]).resize((700, 700)).rotate(90).save(other := tmp_path / "large.jpg")
    last = socialcore.morph(pair[0], other, tmp_path / "out", steps=2)["file"][1]
    assert pixels(last).shape == pixels(pair[0]).shape
    eyes = [anchors_of(open_photo(file)[1].photo_landmarks) for file in (pair[0], last)]
    assert np.abs(eyes[0] - eyes[1]).max() < 3


def test_an_average_lies_between_and_lists_what_it_left_out(command, pair, tmp_path):
    pair[0].with_name("broken.png").write_text("no picture")
    for _ in range(2):  # the named file and its own manifest may be replaced
        table, messages = command("average", pair[0].parent, "--output", tmp_path / "mean.png")
    assert table["status"].tolist() == ["ok", "ok", "not an image"]
    assert "broken.png is left out" in messages
    for measure, within in ((jaw, 3), (cheek, 2)):
        between = np.mean(list(map(measure, pair)))
        assert measure(tmp_path / "mean.png") == pytest.approx(between, abs=within)


def test_an_average_keeps_the_texture_of_real_skin(london, tmp_path):
    def texture(file):
        photo, face = open_photo(file)
        x, y = face.photo_landmarks[[2, 31]].mean(axis=0).astype(int)
        patch = photo[y - 12 : y + 12, x - 12 : x + 12].mean(axis=2)
        return np.abs(patch - cv2.GaussianBlur(patch, (0, 0), 1)).mean()

    socialcore.average(london[:8], tmp_path / "kept.png")
    socialcore.average(london[:8], tmp_path / "smooth.png", texture=False)
    usual = np.mean(list(map(texture, london[:8])))
    assert (
        texture(tmp_path / "smooth.png")
        < 0.55 * usual
        < texture(tmp_path / "kept.png")
        < usual * 1.3
    )


def test_the_hairline_is_found_where_the_sets_own_lab_marked_it(london, real_data):
    errors = []
    for photo in london[:12]:
        (file,) = (real_data / "london_templates").rglob(f"{photo.stem}.tem")
        errors.append(head_points(*open_photo(photo))[5, 1] - read_template(file)[139, 1])
    assert np.median(np.abs(errors)) < 6  # pixels, of the 100 from brows to hair


def test_a_template_beside_a_photo_or_in_a_folder_is_used(pair, tmp_path):
    points = open_photo(pair[0])[1].photo_landmarks
    points[17:27, 1] -= 10
    (tmp_path / "points").mkdir()
    (tmp_path / "points" / "a.tem").write_text(template_text(points, []))

    def brow_height(name, **options):
        table = socialcore.transform(
            pair[1], pair[1], pair[0], tmp_path / name, by=1, colour=False, **options
        )
        return -open_photo(table["file"][0])[1].landmarks[17:27, 1].mean()

    plain = brow_height("plain")
    from_folder = brow_height("folder", templates=tmp_path / "points")
    shutil.copy(tmp_path / "points" / "a.tem", pair[0].parent)
    assert brow_height("beside") == from_folder > plain + 5


@pytest.mark.parametrize(
    ("option", "shape", "colour"), [([], 1, 1), (["--shape-only"], 1, 0), (["--colour-only"], 0, 1)]
)
def test_a_transform_adds_its_share_of_the_difference(
    command, pair, tmp_path, option, shape, colour
):
    sets = ["--from", pair[0], "--to", pair[1], "--by", "0", "--by", "1"]
    table, _ = command("transform", pair[0], *sets, *option, "--output", tmp_path / "out")
    assert table["file"].tolist() == [str(tmp_path / "out" / f"a_+{n}.png") for n in (0, 1)]
    np.testing.assert_array_equal(pixels(table["file"][0]), pixels(pair[0]))
    for measure, share in ((jaw, shape), (cheek, colour)):
        start, end = map(measure, pair)
        assert (measure(table["file"][1]) - start) / (end - start) == pytest.approx(share, abs=0.3)


def test_prepared_faces_are_aligned_and_matched(command, pair, tmp_path):
    Image.open(pair[1]).rotate(9, fillcolor="white").resize((500, 500)).save(pair[1])
    table, _ = command("prepare", pair[0].parent, "--match", "--output", tmp_path / "out")
    measured = socialcore.measure(table["file"])
    assert np.ptp(table["luminance_before"]) > 8
    assert np.ptp(measured[["luminance", "contrast"]], axis=0).max() < 1
    assert {pixels(file).shape for file in table["file"]} == {(800, 600, 3)}
    eyes = [anchors_of(open_photo(file)[1].photo_landmarks)[:2] for file in table["file"]]
    assert np.abs(eyes[0] - eyes[1]).max() < 4


@pytest.mark.parametrize("oval", [True, False])
@pytest.mark.weights
def test_grey_faces_lie_on_the_background_asked_for(pair, tmp_path, oval):
    options = {"size": (300, 400), "oval": oval, "grey": True, "background": "#404040"}
    table = socialcore.prepare(pair, tmp_path / "out", match=False, **options)
    for picture in map(pixels, table["file"]):
        assert not np.ptp(picture, axis=2).any()
        assert (picture[:20, :20] == 64).all()
        assert picture[200, 150, 0] > 90
    assert table["luminance"].tolist() == pytest.approx(list(table["luminance_before"]), abs=0.5)


def test_mistakes_are_named_and_replace_nothing(pair, tmp_path):
    (used := tmp_path / "used").mkdir()
    (used / "manifest.csv").write_text("mine")
    (tmp_path / "mean.csv").write_text("mine")
    out = tmp_path / "out"
    nobody = tmp_path / "nobody.png"
    for call, message in [
        (lambda: socialcore.average(pair, pair[0]), "the photo itself"),
        (lambda: socialcore.average(pair, tmp_path / "mean.png"), "would be replaced"),
        (lambda: socialcore.average(used, tmp_path / "a.png"), "there is no image"),
        (lambda: socialcore.morph(*pair, used), "would be replaced"),
        (lambda: socialcore.morph(pair[0], nobody, out), "no such file"),
        (lambda: socialcore.morph(*pair, out, steps=1), "2 or more"),
        (lambda: socialcore.transform(pair, *pair, out, by=50), "share of the difference"),
        (lambda: socialcore.prepare(pair, pair[0].parent), "holds photos"),
        (lambda: socialcore.prepare(pair, out, background="wall"), "no colour"),
    ]:
        with pytest.raises(SocialcoreError, match=message):
            call()
    assert (used / "manifest.csv").read_text() == (tmp_path / "mean.csv").read_text() == "mine"
    assert not out.exists()

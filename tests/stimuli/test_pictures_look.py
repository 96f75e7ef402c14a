"""What prepared and blended pictures look like: their skin, their walls and their edges."""

import cv2
import numpy as np
import pytest
from PIL import Image

import socialcore
from socialcore import SocialcoreError
from socialcore.faces.decode import UnusableImageError, decode
from socialcore.faces.find import open_photo
from socialcore.faces.frame import transform
from socialcore.faces.templates import read_template, to_68
from socialcore.faces.warp import hull
from socialcore.stimuli.blending import segment
from socialcore.stimuli.blending.matting import cut_out
from socialcore.stimuli.cut import to_cut
from socialcore.stimuli.pictures import to_lab
from socialcore.stimuli.portraits import open_portrait
from socialcore.studies.demo.drawing import FaceParameters, draw_face

SIZE = (300, 400)
WHITE = np.full(3, 255, np.uint8)


@pytest.fixture
def london(real_data):
    return lambda *people: [real_data / f"london/neutral_front/{n:03}_03.jpg" for n in people]


def skin(file):
    """Return the median L*, a* and b* of the face."""
    photo, face = open_photo(file)
    return np.median(to_lab(photo)[hull(face.photo_landmarks, photo.shape[1::-1]) > 0], axis=0)


def on_noise(file, crop, turn=0):
    """Write a drawing with grain all over, so that any stripe or band shows by lacking it."""
    drawn = Image.fromarray(draw_face(FaceParameters())).resize((500, 500)).rotate(turn)
    picture = np.asarray(drawn.crop(crop)) * 0.7
    grain = np.random.default_rng(0).uniform(0, 70, picture.shape)
    Image.fromarray((picture + grain).astype(np.uint8)).save(file)
    return file


def least_grain(file):
    """Return the least change from pixel to pixel, over patches, both down and across."""
    picture = decode(file).astype(np.float32)
    steps = (np.abs(np.diff(picture, axis=axis)).mean(axis=2) for axis in (0, 1))
    return min(cv2.blur(step, (9, 9)).min() for step in steps)


def test_prepare_keeps_each_persons_skin(london, tmp_path):
    photos = london(1, 42)
    table = socialcore.prepare(photos, tmp_path, size=SIZE)
    for photo, file in zip(photos, table["file"], strict=True):
        assert skin(file) == pytest.approx(skin(photo), abs=1)
    assert table["luminance"].tolist() == table["luminance_before"].tolist()


def test_matching_leaves_no_edge_and_no_ashen_skin(london, tmp_path):
    photos = london(4, 42)
    plain = socialcore.prepare(photos, tmp_path / "plain", size=SIZE)
    matched = socialcore.prepare(photos, tmp_path / "matched", size=SIZE, match=True)
    assert np.ptp(matched[["luminance", "contrast"]], axis=0).max() < 0.5
    for before, after in zip(plain["file"], matched["file"], strict=True):
        old, new = (to_lab(decode(file))[..., 0].ravel() for file in (before, after))
        # One curve for the whole picture: what was equally light still is.
        assert np.abs(np.diff(new[old.argsort()])).max() < 4
        colour = (skin(after)[1:] @ [1, 1j]) / (skin(before)[1:] @ [1, 1j])
        # Lighter skin needs as much more chroma to look as warm.
        assert abs(colour) == pytest.approx(max(1, skin(after)[0] / skin(before)[0]), rel=0.15)
        assert abs(np.angle(colour, deg=True)) < 4


@pytest.mark.weights
def test_a_new_background_keeps_hair_and_shirt_and_none_of_the_wall(london, tmp_path):
    photos = london(7, 43)
    plain = socialcore.prepare(photos, tmp_path / "plain")
    blue = socialcore.prepare(photos, tmp_path / "blue", background="#0000ff")
    for before, after in zip(plain["file"], blue["file"], strict=True):
        old, new = (decode(file).astype(int) for file in (before, after))
        is_wall = np.abs(old - np.median(old[:40], axis=(0, 1))).max(axis=2) < 12
        is_wall = cv2.erode(is_wall.view(np.uint8), np.ones((5, 5)))[:640] > 0
        assert (new[:640][is_wall, 0] > 100).mean() < 0.002
        change = np.abs(new - old).max(axis=2)
        assert (change[old.max(axis=2) < 50] > 60).mean() < 0.02  # hair
        assert (change[700:][old[700:].min(axis=2) > 245] > 20).mean() < 0.05  # the white shirt
        assert not change[330:520, 220:380].any()


def test_a_soft_edge_loses_the_old_walls_colour():
    share = np.linspace(-9, 10, 120).clip(0, 1)[None, :, None].repeat(80, axis=0)
    photo = (share * [60, 40, 30] + (1 - share) * 230).astype(np.uint8)
    found, person = cut_out(photo, np.repeat(16 * share - 8, 2, axis=2), 1.9, WHITE)
    assert np.abs(found - share).max() < 0.1
    assert (found * person).max() < 70  # laid on black


def test_the_wall_between_locks_goes_and_white_on_clothes_stays():
    photo = np.full((400, 300, 3), 255, np.uint8)
    photo[:, 100:] = 30
    photo[200:260, 112:120] = photo[300:360, 200:208] = 255
    answers = np.full((400, 300, 2), 2.0)
    answers[:, :100] = -8
    share, _ = cut_out(photo, answers, 1.9, WHITE)
    assert share[205:255, 113:119].max() == 0
    assert share[:, 180:].min() == 1


@pytest.mark.parametrize("doubt", ["answers", "edge"])
def test_a_doubtful_cut_is_refused(doubt):
    photo = np.full((400, 300, 3), 200, np.uint8)
    answers = np.full((400, 300, 2), 8.0)
    answers[:, :150] = -8
    if doubt == "answers":
        photo[:, 150:] = 50
        answers[:150, 150:, 0] = -1
    else:  # nothing in the photo shows where the person ends
        answers[:, 100:150] = -1
    with pytest.raises(UnusableImageError, match="cannot be cut cleanly"):
        cut_out(photo, answers, 1.9, WHITE)


def test_transparency_is_the_cut_and_a_refusal_spares_the_rest(tmp_path, monkeypatch):
    def unsure(photo, face, places):
        return np.full(places.shape, [20, -4], np.float32)

    monkeypatch.setattr(segment, "person_odds", unsure)
    drawn = Image.fromarray(draw_face(FaceParameters())).resize((500, 500))
    drawn.save(tmp_path / "opaque.png")
    drawn.putalpha(
        Image.fromarray(cv2.circle(np.zeros((500, 500), np.uint8), (250, 270), 190, 255, -1))
    )
    drawn.save(tmp_path / "round.png")
    photos = [tmp_path / "opaque.png", tmp_path / "round.png"]
    table = socialcore.prepare(photos, tmp_path / "out", size=(400, 400), background="black")
    assert table["status"].tolist() == ["cannot be cut cleanly from its background", "ok"]
    made = decode(table["file"][1])
    assert not made[-3:].any()  # no pedestal
    assert not made[:, :3].any()
    assert made[200, 200].max() > 90


def test_the_face_mask_follows_the_jaw(london, real_data, tmp_path):
    photos = london(4, 62)
    table = socialcore.prepare(photos, tmp_path, mask="face", background="#00ff00")
    for photo, file in zip(photos, table["file"], strict=True):
        shown = (decode(file) != [0, 255, 0]).any(axis=2).view(np.uint8)
        ((edge,), _) = cv2.findContours(shown, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
        marked = to_68(read_template(real_data / f"london_templates/{photo.stem}.tem"))
        jaw = transform(to_cut(open_portrait(photo, {}).face, (600, 800), 0.95), marked[3:14])
        assert np.mean([abs(cv2.pointPolygonTest(edge, point, True)) for point in jaw]) < 12
        assert shown.sum() > 0.99 * cv2.contourArea(cv2.convexHull(edge))


def test_the_zoom_fills_every_picture_and_a_photo_too_tight_is_refused(tmp_path):
    loose = on_noise(tmp_path / "loose.png", (0, 0, 500, 500))
    points = open_photo(loose)[1].photo_landmarks
    tight = on_noise(tmp_path / "tight.png", (0, 0, 500, points[8, 1] - 10))
    table = socialcore.prepare([loose, tight], tmp_path / "out", size=(400, 400))
    assert table["status"].tolist() == ["ok", "cropped too tightly to fill the picture"]
    assert least_grain(table["file"][0]) > 2
    moved = socialcore.transform([loose, tight], loose, loose, tmp_path / "moved", size=(400, 400))
    assert moved["status"].tolist() == table["status"].tolist()
    assert least_grain(moved["file"][0]) > 2
    asked = socialcore.prepare([loose, tight], tmp_path / "asked", size=(400, 400), zoom=1)
    assert asked["status"].tolist() == ["ok", "ok"]
    with pytest.raises(SocialcoreError, match=r"tight\.png is cropped too tightly"):
        socialcore.morph(loose, tight, tmp_path / "morph", size=(400, 400))


@pytest.mark.parametrize("size", [None, (300, 400)])
def test_a_blend_shows_only_what_every_photo_does(tmp_path, size):
    loose = on_noise(tmp_path / "loose.png", (0, 0, 500, 500))
    tilted = on_noise(tmp_path / "tilted.png", (60, 10, 450, 495), turn=6)
    steps = socialcore.morph(loose, tilted, tmp_path / "out", steps=3, size=size)["file"]
    socialcore.average([loose, tilted], tmp_path / "mean.png", size=size)
    assert len({decode(file).shape for file in steps}) == 1
    assert min(map(least_grain, [*steps, tmp_path / "mean.png"])) > 2


def test_hair_that_a_photo_cuts_off_leaves_no_stick(london, tmp_path):
    for file in socialcore.morph(*london(1, 4), tmp_path, steps=4)["file"][1:3]:
        assert np.ptp(decode(file)[:8, 250:450, 1]) < 15


@pytest.mark.weights
def test_a_photo_whose_dark_wall_would_smudge_the_white_is_refused(real_data, tmp_path):
    photos = [real_data / f"omi/images/{number}.jpg" for number in (8, 1)]
    table = socialcore.prepare(photos, tmp_path, background="white")
    assert table["status"].tolist() == ["cannot be cut cleanly from its background", "ok"]

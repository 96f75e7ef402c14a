"""Photos that are turned, dim, blurred or covered: found, and flagged."""

import cv2
import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.datasets import load_sample_image

from benchmarks.accuracy.check_photos import DAMAGE, eye_distance, masked, outcomes
from socialcore import load_model
from socialcore.common.errors import SocialcoreWarning
from socialcore.common.files import file_digest
from socialcore.faces import find
from socialcore.faces.align import align
from socialcore.faces.detect import detect, locate_landmarks
from socialcore.faces.find import look, open_photo, read
from socialcore.faces.flags import photo_flags
from socialcore.faces.templates import place, template_text
from socialcore.studies.demo.drawing import FaceParameters, draw_face
from socialcore.studies.images import StudyImages, list_faces


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_turned_photo_gives_the_upright_face(drawings, turns):
    for drawing in drawings[:3]:
        upright = drawing[:, 30:]
        turned = np.rot90(drawing[:, 30:], turns)
        expected = open_photo(upright)[1]
        face = open_photo(turned)[1]
        np.testing.assert_array_equal(face.pixels, expected.pixels)
        np.testing.assert_array_equal(face.landmarks, expected.landmarks)
        assert photo_flags(face) == ["rotated"]
        places = np.indices(upright.shape[:2])[::-1].transpose(1, 2, 0)
        x, y = face.photo_landmarks.round().astype(int).T
        np.testing.assert_allclose(
            np.rot90(places, turns)[y, x], expected.photo_landmarks, atol=0.6
        )


def test_every_face_of_a_sideways_or_dim_group_is_found(drawings):
    pair = np.hstack([drawings[0], drawings[1] // 12])
    for photo in (pair, np.rot90(pair)):
        faces = next(look([photo], all_faces=True)).faces
        assert sorted("dark" in photo_flags(face) for face in faces) == [False, True]


def test_an_ordinary_photo_keeps_the_first_searchs_face(drawings):
    for photo in drawings:
        plain = align(photo, locate_landmarks(photo, detect(photo)[0]))
        np.testing.assert_array_equal(open_photo(photo)[1].pixels, plain.pixels)


@pytest.mark.parametrize("skin_tone", [-1, 1])
@pytest.mark.parametrize("name", DAMAGE)
def test_damage_is_flagged_on_light_and_dark_skin(demo_model_file, name, skin_tone):
    photo, face = open_photo(draw_face(FaceParameters(skin_tone=skin_tone), size=320))
    damage, flag = DAMAGE[name]
    photos = [photo, damage(photo, face.photo_landmarks)]
    clean, damaged = load_model(demo_model_file).score(photos, details=True)["flags"]
    assert set(clean.split()) <= {"unusual"}
    assert set(damaged.split()) - {"unusual", "hard-to-find"} == {flag}


@pytest.mark.parametrize(
    ("size", "flags"), [(1, ["second-face"]), (0.8, ["second-face"]), (0.5, [])]
)
@pytest.mark.parametrize("width", [640, 900])
def test_a_second_face_is_flagged_unless_it_is_small_or_scored_too(drawings, size, flags, width):
    photo = Image.new("RGB", (width, 320), "grey")
    photo.paste(one := Image.fromarray(drawings[0]))
    photo.paste(one.resize((round(320 * size),) * 2), (320, 0))
    assert photo_flags(open_photo(photo)[1]) == flags
    assert not any(face.doubts for face in next(look([photo], all_faces=True)).faces)


@pytest.mark.parametrize(("scale", "flags"), [(1, []), (0.93, ["template-off"])])
def test_a_resized_photos_template_is_flagged(drawings, aligned, tmp_path, scale, flags):
    (file := tmp_path / "a.tem").write_text(template_text(scale * aligned[0].photo_landmarks, []))
    assert photo_flags(place(read(drawings[0]), file).faces[0]) == flags


def test_a_crop_without_hair_is_flagged(drawings, aligned):
    left, top, right, bottom = aligned[0].box
    tight = drawings[0][top - 20 : bottom + 10, left - 10 : right + 10]
    assert photo_flags(open_photo(tight)[1]) == ["cropped"]


def test_a_doubtful_depth_reaches_the_face(drawings):
    twelve_bits = cv2.imencode(".png", drawings[0][..., ::-1].astype(np.uint16) * 16)[1].tobytes()
    assert photo_flags(open_photo(twelve_bits)[1]) == ["bit-depth"]


def test_the_network_alone_finds_a_face_and_no_scenery(drawings, aligned, monkeypatch):
    monkeypatch.setattr(find, "ATTEMPTS", [a for a in find.ATTEMPTS if a.by_network])
    face = open_photo(drawings[0])[1]
    assert photo_flags(face) == ["hard-to-find"]
    assert np.linalg.norm(face.photo_landmarks - aligned[0].photo_landmarks, axis=1).mean() < 3
    assert not find.find_faces(load_sample_image("china.jpg"))


@pytest.mark.parametrize("person", ["042", "082", "135"])  # the last one's chin passes for a face
def test_londons_masked_faces_are_found(real_data, person):
    photo, face = open_photo(real_data / f"london/neutral_front/{person}_03.jpg")
    points = face.photo_landmarks
    found = open_photo(masked(photo, points))[1]
    assert photo_flags(found) == ["covered", "hard-to-find"]
    assert np.linalg.norm(found.photo_landmarks - points, axis=1).mean() < eye_distance(points) / 4


def test_a_grey_photo_is_not_covered(drawings):
    assert [photo_flags(open_photo(drawing[..., 1])[1]) for drawing in drawings] == [[]] * 6


@pytest.mark.parametrize("person", ["042", "043", "003"])
def test_londons_faces_are_found_in_poor_light(real_data, person):
    names = ["dimmed to a sixth", "half in shadow"]
    found = outcomes(real_data / f"london/neutral_front/{person}_03.jpg", names)
    assert pd.DataFrame(found).set_index(0).loc[names].all(axis=None)


@pytest.mark.parametrize("person", ["001", "002", "025"])
def test_nothing_in_an_upside_down_photo_passes_for_the_face(real_data, person):
    photo, face = open_photo(real_data / f"london/neutral_front/{person}_03.jpg")
    np.testing.assert_array_equal(open_photo(photo[::-1, ::-1])[1].pixels, face.pixels)


@pytest.mark.parametrize("folder", ["london/neutral_front", "amfd/images"])
def test_good_photos_are_seldom_flagged(real_data, folder):
    photos = sorted((real_data / folder).glob("*.jpg"))
    assert np.mean([bool(photo_flags(seen.faces[0])) for seen in look(photos)]) <= 0.02


def test_flags_reach_the_table_of_faces(drawings, tmp_path, monkeypatch):
    rows = []
    for name, pixels in {"a": drawings[0], "b": drawings[0] // 6, "c": drawings[0][:9]}.items():
        Image.fromarray(pixels).save(tmp_path / name, "PNG")
        row = {"face": name, "file": name, "status": "ok", "identity": ""}
        rows.append(row | {"sha256": file_digest(tmp_path / name)})
    monkeypatch.setattr("socialcore.studies.images.MIN_FACES", 2)
    plan = {"folder": str(tmp_path), "templates": {}, "rows": rows}

    def listing():
        with pytest.warns(SocialcoreWarning, match="1 faces are used but flagged"):
            return list_faces(plan, StudyImages(plan, tmp_path / "cache").find_faces())

    table = listing()
    assert (table.columns[-1], list(table["flags"])) == ("flags", ["", "dark", ""])
    monkeypatch.setattr(cv2, "imdecode", None)  # the second time, no picture is decoded
    pd.testing.assert_frame_equal(listing(), table)

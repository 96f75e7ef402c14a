"""Stimuli whose face touches the picture's edge, made from simulated faces."""

import numpy as np
import pytest
from PIL import Image, ImageDraw

from ready_models.dress import dress
from socialcore.common.files import file_digest
from socialcore.faces.find import open_photo
from socialcore.faces.store import FaceStore, ImageFile
from socialcore.features.backbone import stack_frames


def oval(face, colour):
    picture = Image.fromarray(face.pixels[50:330, 65:271])
    ImageDraw.Draw(mask := Image.new("L", picture.size)).ellipse([0, 0, *picture.size], 255)
    return Image.composite(picture, Image.new("RGB", picture.size, colour), mask)


@pytest.mark.parametrize("turn", [0, 90])
def test_a_flat_border_goes_on_in_place_of_streaks(aligned, tmp_path, turn):
    colour = (10, 200, 250)
    oval(aligned[0], colour).rotate(turn, expand=True).save(file := tmp_path / "oval.png")
    face = FaceStore(tmp_path).face(ImageFile(file, file_digest(file)))
    streaked, padded = (stack_frames([face], pad)[0].numpy() for pad in (None, "flat"))
    assert (streaked[:, :40] != colour).any()
    assert (padded[:, :40] == colour).all()
    assert (padded[:, -40:] == colour).all()
    assert np.array_equal(padded[100:300, 100:236], streaked[100:300, 100:236])


def test_a_border_that_is_not_flat_is_left_alone(aligned):
    face = open_photo(np.ascontiguousarray(aligned[0].pixels[60:330, 70:266]))[1]
    assert face.border is None
    assert np.array_equal(face.padded, face.pixels)


def test_dressing_changes_the_picture_and_keeps_the_face_in_place(aligned):
    for seed in range(8):
        dressed = dress(aligned[0], np.random.default_rng(seed))
        np.testing.assert_allclose(dressed.landmarks, aligned[0].landmarks, atol=1e-6)
        inner = [f.padded[130:270, 120:216].mean(axis=2).ravel() for f in (dressed, aligned[0])]
        assert np.corrcoef(inner)[0, 1] > 0.85
        assert not np.array_equal(dressed.padded, aligned[0].pixels)

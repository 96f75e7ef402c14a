import importlib.util
import subprocess
import sys
from dataclasses import asdict, fields, replace
from itertools import combinations
from pathlib import Path

import dlib
import numpy as np
import pytest
from PIL import Image

from socialcore.studies.demo.drawing import FaceParameters, draw_face, sample_face


@pytest.fixture(scope="module")
def detect():
    detector = dlib.get_frontal_face_detector()
    return lambda pixels: detector(np.array(Image.fromarray(pixels).resize((192, 192))))


@pytest.fixture(scope="module")
def landmarks(detect):
    folder = Path(importlib.util.find_spec("face_recognition_models").origin).parent
    predictor = dlib.shape_predictor(str(folder / "models/shape_predictor_68_face_landmarks.dat"))

    def find(face):
        pixels = draw_face(face)
        (box,) = detect(pixels)
        shape = predictor(pixels, dlib.scale_rect(box, 256 / 192))
        return np.array([(point.x, point.y) for point in shape.parts()])

    return find


@pytest.mark.parametrize("size", [24, 56, 256, 511])
def test_a_drawing_is_the_same_picture_at_any_size(size):
    face = sample_face(np.random.default_rng(0))
    pixels = draw_face(face, 1, size)
    assert (pixels.shape, pixels.dtype) == ((size, size, 3), np.uint8)
    scaled = np.array(Image.fromarray(draw_face(face, 1, 768)).resize((size, size)), float)
    assert np.abs(pixels - scaled).mean() < 8


def test_views_differ_and_repeat_exactly():
    face = sample_face(np.random.default_rng(0))
    views = [draw_face(face, view) for view in range(3)]
    assert not any(np.array_equal(*pair) for pair in combinations(views, 2))
    assert np.array_equal(views[2], draw_face(face, 2))


def test_samples_stay_in_range_and_eyes_shrink_with_age():
    rng = np.random.default_rng(0)
    faces = [sample_face(rng) for _ in range(200)]
    values = np.array([list(asdict(face).values()) for face in faces])
    assert 18 <= values[:, 0].min() < values[:, 0].max() <= 70
    assert np.abs(values[:, 1:]).max() <= 1
    assert np.corrcoef(values[:, 0], [face.eye_size for face in faces])[0, 1] < -0.7


@pytest.mark.parametrize("name", [field.name for field in fields(FaceParameters)])
def test_every_parameter_shows(name):
    face = FaceParameters()
    changed = replace(face, **{name: 70 if name == "age" else 1})
    assert np.abs(draw_face(face).astype(int) - draw_face(changed)).max() > 20


def test_dlib_finds_one_face_in_every_view(detect):
    rng = np.random.default_rng(1)
    assert {len(detect(draw_face(sample_face(rng), n % 4))) for n in range(60)} == {1}


@pytest.mark.parametrize(
    ("name", "first", "second"),
    [
        ("face_width", 1, 15),
        ("jaw_width", 4, 12),
        ("chin_length", 27, 8),
        ("eye_size", 37, 41),
        ("eye_spacing", 39, 42),
        ("brow_height", 19, 41),
        ("nose_length", 27, 33),
        ("lip_fullness", 51, 57),
        ("smile", 48, 54),
    ],
)
def test_landmarks_follow_the_parameters(landmarks, name, first, second):
    low, high = (landmarks(FaceParameters(**{name: value})) for value in (-1, 1))
    assert np.hypot(*(high[first] - high[second])) > np.hypot(*(low[first] - low[second])) + 2


def test_drawing_imports_without_the_heavy_libraries():
    code = "import sys, socialcore.studies.demo.drawing; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"dlib", "cv2", "pandas", "torch", "scipy"} & set(loaded)

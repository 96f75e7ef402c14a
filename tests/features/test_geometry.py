import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import pdist

from socialcore.faces.frame import FRAME_SIZE, Face, to_frame, transform
from socialcore.features import dlib_descriptor, geometry, pairs
from socialcore.features.extractors import grey_pixels
from socialcore.features.measures import REFERENCE_SHAPE, measures
from socialcore.features.skin import skin


def test_there_are_4592_named_features(aligned):
    matrix = geometry.extract(aligned)
    assert matrix.shape == (6, 4592)
    assert len(set(geometry.NAMES)) == 4592
    assert np.isfinite(matrix).all()


@pytest.mark.parametrize("extract", [geometry.extract, dlib_descriptor.extract, grey_pixels])
def test_a_face_does_not_depend_on_the_others(aligned, extract):
    np.testing.assert_allclose(extract(aligned[2:3])[0], extract(aligned)[2], atol=1e-5)


def test_pairs_agree_with_scipy():
    shapes = np.random.default_rng(0).uniform(0, 300, (70, 68, 2))
    for shape, row in zip(shapes, pairs.distances_and_slopes(shapes), strict=True):
        expected = np.concatenate([pdist(shape), pdist(shape[:, :1]) / pdist(shape)])
        np.testing.assert_allclose(row, expected, atol=2e-4)


def test_coincident_points_are_finite():
    assert not pairs.distances_and_slopes(np.ones((1, 68, 2))).any()
    assert np.isfinite(list(measures(np.ones((1, 68, 2))).values())).all()


def test_measures_of_a_known_shape():
    shape = REFERENCE_SHAPE.copy()
    shape[[31, 35, 27, 33, 8]] = [(150, 200), (180, 200), (168, 150), (168, 210), (168, 300)]
    found = {name: value[0] for name, value in measures(shape[None]).items()}
    assert (found["nose_width"], found["nose_length"], found["nose_shape"]) == (30, 60, 0.5)
    assert (found["face_length"], found["upper_head_length"]) == (300, 0.5)
    # One midpoint lies 2.7 px off the other five: in 5 of all pairs, and 2 neighbouring ones.
    assert found["asymmetry_overall"] == pytest.approx(5 * 2.7, abs=1.5)
    assert found["asymmetry_central"] == pytest.approx(2 * 2.7, abs=1)
    assert found["averageness"] < measures(REFERENCE_SHAPE[None])["averageness"][0] == 0


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.floats(-3.14, 3.14), st.floats(0.1, 20), st.floats(-5e3, 5e3), st.integers(0, 99))
def test_shift_scale_and_rotation_change_nothing(angle, scale, shift, seed):
    def features(points):
        shape = transform(to_frame(points), points)[None]
        return np.concatenate([pairs.distances_and_slopes(shape)[0], *measures(shape).values()])

    shape = REFERENCE_SHAPE + np.random.default_rng(seed).normal(0, 2, (68, 2))
    cos = scale * np.cos(angle)
    sin = scale * np.sin(angle)
    moved = transform(np.array([[cos, -sin, shift], [sin, cos, -shift / 2]]), shape)
    np.testing.assert_allclose(features(moved), features(shape), atol=1e-3)


def test_hue_does_not_jump_at_red_and_texture_adds_edges():
    def measure(image):
        return skin(Face(image.astype(np.uint8), REFERENCE_SHAPE, np.eye(2, 3)))

    image = np.full((FRAME_SIZE, FRAME_SIZE, 3), (200, 104, 100))
    assert measure(image)[3] == 0
    image[:, ::2] = (200, 100, 104)
    assert abs(measure(image)[0]) < 0.5
    image[np.arange(FRAME_SIZE) % 8 < 4] //= 2
    assert measure(image)[3] > 0.1

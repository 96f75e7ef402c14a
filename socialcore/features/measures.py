"""The 29 measures after Ma, Correll and Wittenbrink (2015), asymmetry and averageness."""

import numpy as np

from socialcore.common.arrays import Floats
from socialcore.faces.frame import FRAME_SIZE, Face

# The mean shape that dlib's landmark model starts from, aligned: x, y, x, y... as shares of
# the frame.
REFERENCE_SHAPE = FRAME_SIZE * np.array([
    0.229, 0.477, 0.231, 0.548, 0.238, 0.619, 0.253, 0.689, 0.281, 0.754, 0.324, 0.810, 0.376,
    0.857, 0.434, 0.894, 0.499, 0.906, 0.564, 0.894, 0.622, 0.857, 0.674, 0.810, 0.717, 0.754,
    0.745, 0.689, 0.760, 0.619, 0.767, 0.548, 0.769, 0.477, 0.280, 0.424, 0.314, 0.394, 0.361,
    0.385, 0.410, 0.392, 0.456, 0.411, 0.542, 0.411, 0.588, 0.392, 0.637, 0.385, 0.684, 0.394,
    0.718, 0.424, 0.499, 0.467, 0.499, 0.513, 0.499, 0.559, 0.499, 0.606, 0.444, 0.637, 0.471,
    0.647, 0.499, 0.655, 0.527, 0.647, 0.554, 0.637, 0.335, 0.473, 0.364, 0.456, 0.399, 0.457,
    0.430, 0.480, 0.397, 0.486, 0.362, 0.485, 0.568, 0.480, 0.599, 0.457, 0.634, 0.456, 0.663,
    0.473, 0.636, 0.485, 0.601, 0.486, 0.394, 0.723, 0.433, 0.707, 0.472, 0.699, 0.499, 0.706,
    0.526, 0.699, 0.565, 0.707, 0.604, 0.723, 0.567, 0.761, 0.529, 0.777, 0.499, 0.780, 0.469,
    0.777, 0.431, 0.761, 0.410, 0.725, 0.471, 0.722, 0.499, 0.725, 0.527, 0.722, 0.588, 0.725,
    0.527, 0.743, 0.499, 0.746, 0.471, 0.743,
]).reshape(68, 2)  # fmt: skip
BLANK_FACE = Face(
    np.full((FRAME_SIZE, FRAME_SIZE, 3), 128, np.uint8), REFERENCE_SHAPE, np.eye(2, 3)
)
"""Plain grey with the mean shape, for running an extractor where there is no photo."""

# dlib marks no hairline, so the top of the head is the top centre of the aligned frame.
TOP = np.array([FRAME_SIZE / 2, 0.0])
_MIRRORED = np.array([(36, 45), (39, 42), (0, 16), (31, 35), (4, 12), (48, 54)])


def measures(landmarks: Floats) -> dict[str, Floats]:
    """Return each named measure, as (faces,), of (faces, 68, 2) aligned landmarks."""

    def at(point: int | Floats) -> Floats:
        return landmarks[:, point] if isinstance(point, int) else point

    def span(a: int | Floats, b: int | Floats) -> Floats:
        return np.asarray(np.linalg.norm(at(a) - at(b), axis=-1))

    def middle(a: int | Floats, b: int | Floats) -> Floats:
        return np.asarray((at(a) + at(b)) / 2)

    def ratio(a: Floats, b: Floats) -> Floats:
        return a / np.maximum(b, 1e-6)

    left_pupil = middle(37, 40)
    right_pupil = middle(44, 47)
    brow = middle(19, 24)
    lengths = {
        "nose_width": span(31, 35),
        "nose_length": span(27, 33),
        "lip_thickness": (span(50, 61) + span(52, 63)) / 2 + span(57, 66),
        "face_length": span(8, TOP),
        "eye_height": (span(middle(37, 38), middle(40, 41)) + span(middle(43, 44), middle(46, 47)))
        / 2,
        "eye_width": (span(36, 39) + span(42, 45)) / 2,
        "cheek_width": span(1, 15),
        "mouth_level_width": span(4, 12),
        "forehead_length": span(27, TOP),
        "pupil_distance": span(left_pupil, right_pupil),
        "pupils_to_top": span(middle(left_pupil, right_pupil), TOP),
        "pupils_to_lip": (span(left_pupil, 49) + span(right_pupil, 53)) / 2,
        "chin_length": span(57, 8),
        "cheek_to_chin": (span(2, 8) + span(14, 8)) / 2,
        "brow_to_top": span(brow, TOP),
    }
    cheeks = lengths["cheek_width"]
    jaw = lengths["mouth_level_width"]
    by_face_length = {
        "face_shape": cheeks,
        "lip_fullness": lengths["lip_thickness"],
        "eye_size": lengths["eye_height"],
        "upper_head_length": lengths["forehead_length"],
        "midface_length": lengths["pupils_to_lip"],
        "chin_size": lengths["chin_length"],
        "forehead_height": lengths["brow_to_top"],
        "cheekbone_height": lengths["cheek_to_chin"],
        "cheekbone_prominence": cheeks - jaw,
        "roundness": jaw,
    }
    midline = landmarks[:, _MIRRORED, 0].mean(axis=2)
    first, second = np.triu_indices(len(_MIRRORED), k=1)
    return {
        **lengths,
        "width_to_height_ratio": ratio(cheeks, span(brow, 51)),
        "heart_shape": ratio(cheeks, jaw),
        "nose_shape": ratio(lengths["nose_width"], lengths["nose_length"]),
        "eye_shape": ratio(lengths["eye_height"], lengths["eye_width"]),
        **{name: ratio(length, lengths["face_length"]) for name, length in by_face_length.items()},
        "asymmetry_overall": np.abs(midline[:, first] - midline[:, second]).sum(axis=1),
        "asymmetry_central": np.abs(np.diff(midline, axis=1)).sum(axis=1),
        # The negated distance, so that more is more average.
        "averageness": -np.linalg.norm(landmarks - REFERENCE_SHAPE, axis=2).mean(axis=1),
    }


NAMES = list(measures(REFERENCE_SHAPE[None]))

"""Correcting a bad fit of a face's landmarks, by the median of fits from several starts.

dlib now and then takes a beard's edge for the mouth. Stored models depend on that one fit as it
is. A measure does not, and has no other features to make up for it.
"""

import dlib
import numpy as np

from socialcore.common.arrays import Floats, Pixels
from socialcore.faces.align import align
from socialcore.faces.dlib_models import landmarker
from socialcore.faces.frame import FRAME_SIZE, Face, invert, transform
from socialcore.faces.landmarks import UPRIGHT_BOX
from socialcore.faces.warp import MIRROR

_SHIFTS = (-0.1, -0.05, 0, 0.05, 0.1)  # of the starting box, down, as shares of its side
_MAX_GAP = 4  # mean pixels of the frame between two fits of brows, eyes, nose and mouth


def refit(pixels: Pixels, face: Face) -> Face | None:
    """Return the face with corrected landmarks, or None if they needed no correction."""
    agreed = _median_fit(face)
    if np.linalg.norm(agreed - face.landmarks, axis=1)[17:].mean() <= _MAX_GAP:
        return None
    # Once more, from an alignment that the bad fit has not skewed.
    face = align(pixels, transform(invert(face.to_frame), agreed))
    return align(pixels, transform(invert(face.to_frame), _median_fit(face)))


def _median_fit(face: Face) -> Floats:
    mirrored = _fits(np.ascontiguousarray(face.pixels[:, ::-1]))[:, MIRROR]
    fits = np.vstack([_fits(face.pixels), mirrored * [-1, 1] + [FRAME_SIZE - 1, 0]])
    return np.asarray(np.median(fits, axis=0))


def _fits(pixels: Pixels) -> Floats:
    """Fit an aligned face's landmarks from each starting box: (starts, 68, 2)."""
    down = np.array([0, 1, 0, 1]) * (UPRIGHT_BOX[3] - UPRIGHT_BOX[1])
    boxes = np.round(FRAME_SIZE * (UPRIGHT_BOX + np.outer(_SHIFTS, down))).astype(int).tolist()
    shapes = (landmarker()(pixels, dlib.rectangle(*box)) for box in boxes)
    return np.array([[(point.x, point.y) for point in shape.parts()] for shape in shapes], float)

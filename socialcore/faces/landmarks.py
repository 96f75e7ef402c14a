"""dlib's 68 landmarks, in the photo's own pixels."""

import cv2
import dlib
import numpy as np

from socialcore.arrays import Floats, Pixels
from socialcore.faces.dlib_models import landmarker
from socialcore.faces.frame import FRAME_SIZE, invert, to_frame, transform

# The detector's mean box in the aligned frame, as shares of its side.
UPRIGHT_BOX = np.array([0.212, 0.299, 0.781, 0.869])
# dlib answers in whole pixels, so the second pass works on a larger copy of the frame.
_ZOOM = 1.5


def locate_landmarks(pixels: Pixels, box: Floats) -> Floats:
    """(68, 2) x and y.

    dlib's answer drifts with the head's tilt and with the box. So a first pass only sets the
    face upright, and a second one, with the same box for every face, gives the result.
    """
    upright = _ZOOM * to_frame(_predict(pixels, box))
    side = round(_ZOOM * FRAME_SIZE)
    copy = cv2.warpAffine(pixels, upright, (side, side), borderMode=cv2.BORDER_REPLICATE)
    return transform(invert(upright), _predict(copy, UPRIGHT_BOX * side))


def _predict(pixels: Pixels, box: Floats) -> Floats:
    shape = landmarker()(pixels, dlib.rectangle(*box.round().astype(int).tolist()))
    return np.array([(point.x, point.y) for point in shape.parts()], dtype=float)

"""dlib's 68 landmarks, in the photo's own pixels."""

import cv2
import dlib
import numpy as np

from socialcore.common.arrays import Floats, Pixels
from socialcore.faces.dlib_models import landmarker
from socialcore.faces.frame import FRAME_SIZE, invert, to_frame, transform
from socialcore.faces.light import evened

# The detector's mean box in the aligned frame, as shares of its side.
UPRIGHT_BOX = np.array([0.212, 0.299, 0.781, 0.869])
# dlib answers in whole pixels, so the second pass works on a larger copy of the frame.
_ZOOM = 1.5
_LIGHT_REACH = 0.25  # of the face's width


def locate_landmarks(pixels: Pixels, box: Floats) -> Floats:
    """Return the (68, 2) x and y of the landmarks of the face in `box`.

    dlib's answer drifts with the head's tilt and with the box. So a first pass only sets the
    face upright, and a second one, with the same box for every face, gives the result.
    """
    return _place_again(pixels, _predict(pixels, box))


def locate_in_poor_light(pixels: Pixels, box: Floats) -> Floats:
    """Locate landmarks with the light evened, since in the dark dlib answers a mean face."""
    copy = evened(pixels, _LIGHT_REACH * (box[2] - box[0]))
    return _place_again(copy, _place_again(copy, locate_landmarks(copy, box)))


def _place_again(pixels: Pixels, landmarks: Floats) -> Floats:
    upright = _ZOOM * to_frame(landmarks)
    side = round(_ZOOM * FRAME_SIZE)
    copy = cv2.warpAffine(pixels, upright, (side, side), borderMode=cv2.BORDER_REPLICATE)
    return transform(invert(upright), _predict(copy, UPRIGHT_BOX * side))


def _predict(pixels: Pixels, box: Floats) -> Floats:
    shape = landmarker()(pixels, dlib.rectangle(*box.round().astype(int).tolist()))
    return np.array([(point.x, point.y) for point in shape.parts()], dtype=float)

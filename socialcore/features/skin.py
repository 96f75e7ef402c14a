"""Colour and smoothness of the skin, from patches on both cheeks and the forehead."""

import cv2
import numpy as np

from socialcore.common.arrays import Floats
from socialcore.faces.frame import Face

NAMES = ["skin_hue", "skin_saturation", "skin_value", "skin_smoothness"]
_PATCH = 26  # pixels of the frame; its fixed size is what makes edge counts comparable
_CANNY_THRESHOLDS = (20, 50)


def patch_centres(landmarks: Floats) -> Floats:
    """Return the (3, 2) centres of the patches: left cheek, right cheek, forehead."""
    brows = landmarks[[21, 22]].mean(axis=0)
    return np.stack(
        [
            landmarks[[2, 41, 31, 48, 1]].mean(axis=0),
            landmarks[[14, 46, 35, 54, 15]].mean(axis=0),
            brows + 0.35 * (brows - landmarks[33]),
        ]
    )


def skin(face: Face) -> Floats:
    """Return hue (degrees from red, -180 to 180), saturation, value and share of edge pixels."""
    centres = patch_centres(face.landmarks).tolist()
    patches = [cv2.getRectSubPix(face.pixels, (_PATCH, _PATCH), centre) for centre in centres]
    hsv = cv2.cvtColor(np.vstack(patches).astype(np.float32) / 255, cv2.COLOR_RGB2HSV)
    hue = np.angle(np.exp(1j * np.radians(hsv[..., 0])).mean(), deg=True)
    edges = [cv2.Canny(cv2.cvtColor(p, cv2.COLOR_RGB2GRAY), *_CANNY_THRESHOLDS) for p in patches]
    return np.array([hue, hsv[..., 1].mean(), hsv[..., 2].mean(), np.mean(edges) / 255])

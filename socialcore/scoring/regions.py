"""The aligned frame divided into named regions by a face's landmarks, and a way to hide one."""

from dataclasses import replace

import cv2
import numpy as np

from socialcore.arrays import Floats, Indices, Mask
from socialcore.faces.frame import FRAME_SIZE, Face
from socialcore.faces.warp import outline
from socialcore.features.reference_shape import REFERENCE_SHAPE

# Each region's landmarks. Left and right are the picture's. A later region lies over an earlier.
REGIONS = {
    "hair and above": range(0),
    "ears and sides": range(0),
    "neck and below": range(0),
    "left cheek": range(4),
    "right cheek": range(13, 17),
    "forehead": range(0),
    "jaw and chin": range(4, 13),
    "left brow": range(17, 22),
    "right brow": range(22, 27),
    "nose": range(27, 36),
    "left eye": range(36, 42),
    "right eye": range(42, 48),
    "mouth": range(48, 68),
}
_MARGINS = {
    "left brow": 9,
    "right brow": 9,
    "nose": 9,
    "left eye": 11,
    "right eye": 11,
    "mouth": 12,
}
_BLUR = 16  # pixels of the frame: no feature of a face survives it
_FEATHER = 2


def divide(landmarks: Floats) -> Indices:
    """Label each pixel of the aligned frame with its region's position in REGIONS."""
    y, x = np.mgrid[:FRAME_SIZE, :FRAME_SIZE]
    face = _hull(outline(landmarks), 6)
    brows, lips = landmarks[[17, 26], 1].mean(), landmarks[[3, 4, 12, 13], 1].mean()
    areas = {
        "hair and above": y < brows,
        "ears and sides": y >= brows,
        "neck and below": y > lips,
        "left cheek": face,
        "right cheek": face & (x > landmarks[30, 0]),
        "forehead": face & (y < brows),
        "jaw and chin": face & (y > lips),
    }
    areas |= {name: _hull(landmarks[REGIONS[name]], margin) for name, margin in _MARGINS.items()}
    labels = np.zeros_like(x)
    for index, name in enumerate(REGIONS):
        labels[areas[name]] = index
    return np.asarray(labels)


def hide(face: Face, labels: Indices, region: str) -> Face:
    """Blur a region away, and move its landmarks to where a typical face has them."""
    return hide_area(face, labels == list(REGIONS).index(region), list(REGIONS[region]))


def hide_area(face: Face, area: Mask, points: list[int]) -> Face:
    weight = cv2.GaussianBlur(area.astype(np.float32), (0, 0), _FEATHER)
    blurred = cv2.GaussianBlur(face.pixels, (0, 0), _BLUR)
    landmarks = face.landmarks.copy()
    landmarks[points] = REFERENCE_SHAPE[points]
    pixels = cv2.blendLinear(blurred, face.pixels, weight, 1 - weight)
    return replace(face, pixels=np.asarray(pixels), landmarks=landmarks)


def _hull(points: Floats, margin: int) -> Mask:
    canvas = np.zeros((FRAME_SIZE, FRAME_SIZE), np.uint8)
    hull = cv2.convexHull(points.round().astype(np.int32))
    cv2.fillConvexPoly(canvas, hull, [1])
    cv2.polylines(canvas, [hull], True, [1], 2 * margin)
    return canvas > 0

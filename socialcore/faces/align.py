"""Moving a face into the frame, given its landmarks."""

import cv2
import numpy as np

from socialcore.common.arrays import Floats, Pixels
from socialcore.faces.frame import FRAME_SIZE, Face, invert, scale_of, to_frame, transform

_SAME_COLOUR = 6  # levels of 255, which allows for JPEG's ringing
_FLAT_SHARE = 0.6


def align(pixels: Pixels, landmarks: Floats) -> Face:
    """Return the photo's face that has these (68, 2) landmarks, moved into the frame."""
    matrix = to_frame(landmarks)
    height, width = pixels.shape[:2]
    outline = transform(matrix, np.array([[0, 0], [width, 0], [width, height], [0, height]]) - 0.5)
    warped = _warp(pixels, matrix)
    return Face(warped, transform(matrix, landmarks), matrix, outline, _flat_border(pixels))


def _flat_border(pixels: Pixels) -> Pixels | None:
    """Return the colour of the photo's edge, if most of the edge has one colour."""
    edge = np.vstack([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])
    colour = np.median(edge, axis=0)
    is_flat = (np.abs(edge - colour).max(axis=1) <= _SAME_COLOUR).mean() >= _FLAT_SHARE
    return colour.astype(np.uint8) if is_flat else None


def _warp(pixels: Pixels, matrix: Floats) -> Pixels:
    """Warp the photo into the frame. A large face is first shrunk by area, against aliasing."""
    scale = scale_of(matrix)
    if scale < 1:
        corners = transform(invert(matrix), FRAME_SIZE * np.array([[0, 0], [0, 1], [1, 0], [1, 1]]))
        low = np.maximum(corners.min(0) - 4 / scale, 0).astype(int)
        high = (corners.max(0) + 4 / scale).astype(int)
        region = pixels[low[1] : high[1], low[0] : high[0]]
        pixels = cv2.resize(region, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        origin = low + 0.5 / scale - 0.5  # where the shrunken copy's first pixel lies in the photo
        matrix = np.column_stack([matrix[:, :2] / scale, transform(matrix, origin)])
    size = (FRAME_SIZE, FRAME_SIZE)
    border = cv2.BORDER_REPLICATE
    return np.asarray(cv2.warpAffine(pixels, matrix, size, None, cv2.INTER_CUBIC, border))

"""Cutting photos to one size, with each face's eyes and mouth in the same place."""

import cv2
import numpy as np

from socialcore.arrays import Pixels
from socialcore.faces.frame import FRAME_SIZE, Face, scale_of, transform

SIDES = (128, 4096)
_HEAD = 0.75  # the share of the frame's width that holds a head and its ears


def cut(photo: Pixels, face: Face, size: tuple[int, int]) -> tuple[Pixels, float]:
    """Return the aligned head in a (width, height) picture, and the share that is filler."""
    zoom = min(size[0] / _HEAD, size[1]) / FRAME_SIZE
    matrix = zoom * face.to_frame
    matrix[:, 2] += (np.array(size) - zoom * FRAME_SIZE) / 2
    if (scale := scale_of(matrix)) < 1:  # warping alone would alias
        photo = np.asarray(
            cv2.resize(photo, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        )
        origin = transform(matrix, np.full(2, 0.5 / scale - 0.5))
        matrix = np.column_stack([matrix[:, :2] / scale, origin])
    backdrop = np.median(np.vstack([photo[0], photo[:, 0], photo[:, -1]]), axis=0).tolist()
    pixels = cv2.warpAffine(photo, matrix, size, flags=cv2.INTER_CUBIC, borderValue=backdrop)
    inside = cv2.warpAffine(np.ones(photo.shape[:2], np.uint8), matrix, size)
    return np.asarray(pixels), 1 - float(np.mean(inside))

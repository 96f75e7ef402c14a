"""Cutting photos to one size, with each face's eyes and mouth in the same place."""

from pathlib import Path

import cv2
import numpy as np

from socialcore.common.arrays import Floats, Pixels
from socialcore.common.errors import SocialcoreError
from socialcore.common.messages import log
from socialcore.faces.frame import FRAME_SIZE, Face, scale_of
from socialcore.faces.warp import Size

WHOLE_HEAD = 0.8
"""The `fill` that leaves room for the hair."""
_HEAD = 0.75  # the share of the frame's width that holds a head and its ears


def size_of(picture: Pixels) -> Size:
    """Return the width and height."""
    return picture.shape[1], len(picture)


def check_size(size: Size | None) -> None:
    """Refuse a size that is too small for a face, or too large to work at."""
    if size and not all(128 <= side <= 4096 for side in size):
        raise SocialcoreError("Each side of `size` is from 128 to 4096 pixels.")


def placement(size: Size, fill: float = 1) -> Floats:
    """Return the (2, 3) transform from the frame to a cut. A `fill` under 1 shows more round it."""
    zoom = fill * min(size[0] / _HEAD, size[1]) / FRAME_SIZE
    return np.column_stack([zoom * np.eye(2), (np.array(size) - zoom * FRAME_SIZE) / 2])


def cut(photo: Pixels, face: Face, size: Size, name: Path | None = None, fill: float = 1) -> Pixels:
    """Return the aligned head in a picture of this size. With a `name`, warn of any filler."""
    matrix = _to_cut(face, size, fill)
    if name and (filled := filler(size_of(photo), face, size, fill).mean()) > 0.01:
        log.warning(
            f"{name}: {filled:.0%} of the cut lies outside the photo, and is filled in plain."
        )
    backdrop = np.median(np.vstack([photo[0], photo[:, 0], photo[:, -1]]), axis=0).tolist()
    photo, shrunk = shrink(photo, scale_of(matrix))
    matrix = matrix @ np.linalg.inv(np.vstack([shrunk, [0, 0, 1]]))
    return np.asarray(cv2.warpAffine(photo, matrix, size, None, cv2.INTER_CUBIC, 0, backdrop))


def filler(photo: Size, face: Face, size: Size, fill: float) -> Pixels:
    """Return (height, width): 1 where a cut lies outside the photo."""
    matrix = _to_cut(face, size, fill)
    return np.asarray(1 - cv2.warpAffine(np.ones(photo[::-1], np.uint8), matrix, size))


def _to_cut(face: Face, size: Size, fill: float) -> Floats:
    return np.asarray(placement(size, fill) @ np.vstack([face.to_frame, [0, 0, 1]]))


def shrink(photo: Pixels, scale: float) -> tuple[Pixels, Floats]:
    """Return the photo shrunk by area, since warping alone would alias, and the transform."""
    if scale >= 1:
        return photo, np.eye(2, 3)
    small = cv2.resize(photo, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return small, np.column_stack([scale * np.eye(2), np.full(2, (scale - 1) / 2)])

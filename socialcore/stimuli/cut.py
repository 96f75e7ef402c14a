"""Cutting photos to one size, with each face's eyes and mouth in the same place."""

from pathlib import Path
from typing import Any, NamedTuple, Self

import cv2
import numpy as np
from PIL import Image, ImageOps

from socialcore.common.arrays import Floats, Mask, Pixels, to_pixels
from socialcore.common.errors import SocialcoreError
from socialcore.common.messages import log
from socialcore.faces.decode import FORMATS
from socialcore.faces.frame import FRAME_SIZE, Face, scale_of
from socialcore.faces.warp import Size

WHOLE_HEAD = 0.8
"""The `fill` that leaves room for the hair."""
_HEAD = 0.75  # the share of the frame's width that holds a head and its ears
_PLAIN = 2  # levels of 255, by which a plain backdrop varies
_SIDES: Any = np.s_[0, :], np.s_[-1, :], np.s_[:, 0], np.s_[:, -1]


def size_of(picture: Pixels) -> Size:
    """Return the width and height."""
    return picture.shape[1], len(picture)


def check_size(size: Size | None) -> None:
    """Refuse a size that is too small for a face, or too large to work at."""
    if size and not all(128 <= side <= 4096 for side in size):
        raise SocialcoreError("Each side of `size` must be from 128 to 4096 pixels.")


def placement(size: Size, fill: float = 1) -> Floats:
    """Return the (2, 3) transform from the frame to a cut. A `fill` under 1 shows more round it."""
    zoom = fill * min(size[0] / _HEAD, size[1]) / FRAME_SIZE
    return np.column_stack([zoom * np.eye(2), (np.array(size) - zoom * FRAME_SIZE) / 2])


def cut(photo: Pixels, face: Face, size: Size, name: Path | None = None, fill: float = 1) -> Pixels:
    """Return the aligned head in a picture of this size. With a `name`, warn of any filler."""
    matrix = to_cut(face, size, fill)
    if name and (filled := Extent.of(photo).unseen(matrix, size).mean()) > 0.01:
        log.warning(
            f"{name}: {filled:.0%} of the cut lies outside the photo, and is filled in plain."
        )
    backdrop = _backdrop(photo).tolist()
    photo, shrunk = shrink(photo, scale_of(matrix))
    matrix = matrix @ np.linalg.inv(np.vstack([shrunk, [0, 0, 1]]))
    return np.asarray(cv2.warpAffine(photo, matrix, size, None, cv2.INTER_CUBIC, 0, backdrop))


class Extent(NamedTuple):
    """A photo's size, and whether its top, bottom, left and right are all one plain backdrop."""

    size: Size
    plain_sides: list[bool]

    @classmethod
    def of(cls, photo: Pixels) -> Self:
        backdrop = _backdrop(photo)
        plain = [bool(np.mean((photo[side] - backdrop) ** 2) <= _PLAIN**2) for side in _SIDES]
        return cls(size_of(photo), plain)

    def unseen(self, matrix: Floats, size: Size) -> Mask:
        """Return the pixels of a picture, made by this transform, for which the photo has nothing.

        A plain side can be continued, and so leaves none.
        """
        ends = np.zeros(np.add(self.size[::-1], 2), np.uint8)
        for side, is_plain in zip(_SIDES, self.plain_sides, strict=True):
            ends[side] |= not is_plain
        shifted = matrix @ [[1, 0, -1], [0, 1, -1], [0, 0, 1]]
        moved = cv2.warpAffine(ends, shifted, size, None, cv2.INTER_NEAREST, cv2.BORDER_REPLICATE)
        return np.asarray(moved, bool)


def _backdrop(photo: Pixels) -> Floats:
    return np.asarray(np.median(np.vstack([photo[0], photo[:, 0], photo[:, -1]]), axis=0))


def to_cut(face: Face, size: Size, fill: float) -> Floats:
    """Return the (2, 3) transform from the photo to a cut."""
    return np.asarray(placement(size, fill) @ np.vstack([face.to_frame, [0, 0, 1]]))


def shrink(photo: Pixels, scale: float) -> tuple[Pixels, Floats]:
    """Return the photo shrunk by area, since warping alone would alias, and the transform."""
    if scale >= 1:
        return photo, np.eye(2, 3)
    small = cv2.resize(photo, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return small, np.column_stack([scale * np.eye(2), np.full(2, (scale - 1) / 2)])


def opacity_of(photo: Path) -> Pixels | None:
    """Return the upright photo's alpha channel as a grey RGB picture, if it has one."""
    with Image.open(photo, formats=FORMATS) as image:
        if not image.has_transparency_data:
            return None
        alpha = ImageOps.exif_transpose(image).convert("RGBA").getchannel("A")
        return np.asarray(alpha.convert("RGB"))


def off_white(pixels: Pixels, alpha: Pixels) -> Pixels:
    """Return the RGBA picture that gives these pixels when it is laid on white."""
    return np.dstack([to_pixels(255 - (255.0 - pixels) * 255 / alpha.clip(1)), alpha])

"""One framing for several photos, with nothing in it that one of them does not show."""

from collections.abc import Sequence

import cv2
import numpy as np

from socialcore.common.arrays import Floats, Mask
from socialcore.common.errors import SocialcoreError
from socialcore.common.messages import log
from socialcore.faces.warp import Size
from socialcore.stimuli.cut import WHOLE_HEAD, placement
from socialcore.stimuli.portraits import Portrait

TOO_TIGHT = "cropped too tightly to fill the picture"
_MOST_ZOOM = 1.45  # any closer, and a chin is cut off


def common_zoom(portraits: Sequence[Portrait], size: Size, least: float = 1) -> float:
    """Return the least zoom at which all the photos fill a cut, but for any that are too tight."""
    needs = {p.path: least_zoom(p, size) for p in portraits}
    zoom = max([least, *(need for need in needs.values() if need <= _MOST_ZOOM)])
    if zoom > least:
        tightest = next(path for path, need in needs.items() if need == zoom)
        log.info(f"The zoom is {zoom:g}, so that every photo fills the picture, even {tightest}.")
    return zoom


def least_zoom(portrait: Portrait, size: Size) -> float:
    """Return how much closer than `WHOLE_HEAD` a cut must come for the photo to fill it."""
    gaps = np.argwhere(_gaps(portrait, placement(size, WHOLE_HEAD), size))
    reach = np.abs((2 * gaps + 1) / size[::-1] - 1).max(axis=1) - 2 / min(size)
    # Steps of 0.05 leave room for photos of the same sitting that join the set later.
    return float(np.ceil(20 / reach.min(initial=1).clip(0.01)) / 20)


def filled_place(portraits: Sequence[Portrait], size: Size) -> Floats:
    """Return the transform from the frame to a cut of this size that every photo fills."""
    zoom = common_zoom(portraits, size)
    for portrait in portraits:
        if least_zoom(portrait, size) > zoom:
            raise SocialcoreError(f"{portrait.path} is {TOO_TIGHT}. Leave out `size`.")
    return placement(size, zoom * WHOLE_HEAD)


def shared_part(portraits: Sequence[Portrait], place: Floats, size: Size) -> tuple[Floats, Size]:
    """Return a transform from the frame and its picture's size, cropped to what all photos show."""
    gaps = np.zeros(size[::-1], bool)
    for portrait in portraits:
        gaps |= _gaps(portrait, place, size)
    # Two pixels are within the error of alignment.
    gaps = cv2.erode(gaps.view(np.uint8), np.ones((5, 5))) > 0
    box = np.array([0, 0, *size])
    while (part := gaps[box[1] : box[3], box[0] : box[2]]).any():
        side = np.argmax([edge.mean() for edge in (part[:, 0], part[0], part[:, -1], part[-1])])
        box[side] += 1 if side < 2 else -1
    return place - np.outer(box[:2], [0, 0, 1]), (part.shape[1], len(part))


def _gaps(portrait: Portrait, place: Floats, size: Size) -> Mask:
    matrix = place @ np.vstack([portrait.face.to_frame, [0, 0, 1]])
    return portrait.extent.unseen(matrix, size)

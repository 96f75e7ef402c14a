"""Where the faces are: dlib's quick detector on ever larger copies, and its slower network."""

from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np

from socialcore.common.arrays import Floats, Pixels
from socialcore.faces.dlib_models import ONE_AT_A_TIME, detector, network_detector
from socialcore.faces.frame import Face, scale_of
from socialcore.faces.light import evened

# The copy's longer side, and the margin added round it as a share of that side. The detector
# needs faces of about 80 px with some room round them, which a tight crop lacks.
SEARCHES = ((160, 0.0), (160, 0.3), (384, 0.15), (768, 0.08), (1536, 0.04), (3072, 0.02))
MAX_ENLARGEMENT = 4
# A weaker detection is often a pattern in the background, so the search goes on past it.
CONFIDENT = 0.3
# What the detector takes for a face in an upside-down photo has a lower `likeness` than this.
SURE = 0.9
_LIGHT_REACH = 5  # pixels of a searched copy
_CHECK_SIDE = 128
_NETWORK_CONFIDENT = 0.25
_NETWORK_CHECK_SIDE = 160
_NETWORK_MARGIN = 24  # pixels of a searched copy
COMPARABLE = 0.7  # a second face's width, as a share of the largest's
_SMALLEST = 68  # the width of a face's landmarks in a copy, below which the detector misses it


def detect(
    pixels: Pixels, all_faces: bool = False, even: bool = False, longest: int = SEARCHES[-1][0]
) -> list[Floats]:
    """Return the faces' boxes (left, top, right, bottom), largest first.

    The search ends at the first size that shows a face, unless `all_faces` asks for the smaller
    faces too. A face keeps the box that it was first found with, so both ways agree on it.
    `even` takes the light out of each copy, and none is longer than `longest`.
    """
    found: list[Floats] = []
    doubtful: list[tuple[float, Floats]] = []
    for detections in _search(pixels, even, longest):
        for confidence, box in detections:
            if confidence < (SURE if even else CONFIDENT):
                doubtful.append((confidence, box))
            elif not any(overlap(box, other) for other in found):
                found.append(box)
        if found and not all_faces:
            break
    if not found and doubtful:
        found = [max(doubtful, key=lambda pair: pair[0])[1]]
    return sorted(found, key=lambda box: box[0] - box[2])


def likeness(frame: Pixels, even: bool = True) -> float:
    """Return the detector's best confidence in an aligned frame; `even` also evens its light."""
    small, best = _resize(frame, _CHECK_SIDE / len(frame)), -1.0
    # The edge of a shadow needs the shorter reach.
    for reach in (0, _LIGHT_REACH, _LIGHT_REACH / 2) if even else (0,):
        if best < SURE:
            copy = evened(small, reach) if reach else small
            best = max([best, *(confidence for confidence, _ in _run(copy, best))])
    return best


def detect_by_network(pixels: Pixels, side: int) -> list[Floats]:
    """Return the boxes that the network finds in a copy whose longer side is `side`."""
    scale, pad = min(side / max(pixels.shape[:2]), MAX_ENLARGEMENT), _NETWORK_MARGIN
    copy = cv2.copyMakeBorder(_resize(pixels, scale), pad, pad, pad, pad, cv2.BORDER_REPLICATE)
    return [(box - pad) / scale for sure, box in _run_network(copy) if sure > _NETWORK_CONFIDENT]


def network_likeness(frame: Pixels) -> float:
    """Return the network's best confidence in an aligned frame, or 0 if it sees no face."""
    small = _resize(frame, _NETWORK_CHECK_SIDE / len(frame))
    return max((confidence for confidence, _ in _run_network(small)), default=0)


def has_rival(pixels: Pixels, faces: list[Face]) -> bool:
    """Return whether the photo shows another face nearly as large as the first of `faces`."""
    first, *others = faces
    if any(COMPARABLE * scale_of(face.to_frame) <= scale_of(first.to_frame) for face in others):
        return True
    # The search stopped at a copy in which that face may have been just too small to find.
    box = np.array(first.box)
    least = COMPARABLE * (box[2] - box[0])
    if max(*box[:2], *(pixels.shape[1::-1] - box[2:])) < least:  # there is no room for one
        return False
    scale = _SMALLEST / least
    rivals = (found / scale for _, found in _run(_resize(pixels, scale), CONFIDENT))
    return any(not overlap(box, rival) for rival in rivals)


def _search(pixels: Pixels, even: bool, longest: int) -> Iterator[list[tuple[float, Floats]]]:
    longer = max(pixels.shape[:2])
    for side, margin in SEARCHES:
        scale = side / longer
        too_large = scale > (MAX_ENLARGEMENT if side < 1000 else 2)
        if side > longest or (side > SEARCHES[0][0] and too_large):
            return
        pad = round(side * margin)
        copy = cv2.copyMakeBorder(_resize(pixels, scale), pad, pad, pad, pad, cv2.BORDER_REPLICATE)
        copy = evened(copy, _LIGHT_REACH) if even else copy
        yield [(confidence, (box - pad) / scale) for confidence, box in _run(copy, 0.0)]


def _run(copy: Pixels, threshold: float) -> list[tuple[float, Floats]]:
    with ONE_AT_A_TIME:
        boxes, confidences, _ = detector().run(copy, 0, threshold)
    return list(zip(confidences, map(_corners, boxes), strict=True))


def _run_network(copy: Pixels) -> list[tuple[float, Floats]]:
    with ONE_AT_A_TIME:
        return [(found.confidence, _corners(found.rect)) for found in network_detector()(copy)]


def _corners(box: Any) -> Floats:
    return np.array([box.left(), box.top(), box.right(), box.bottom()])


def _resize(pixels: Pixels, scale: float) -> Pixels:
    """Resize to twice the size, then halve: nearly an area average, at a tenth of its cost."""
    size = np.maximum(1, np.round(np.array(pixels.shape[1::-1]) * scale)).astype(int)
    if scale < 0.5:
        pixels = cv2.resize(pixels, (2 * size).tolist(), interpolation=cv2.INTER_LINEAR)
    return np.asarray(cv2.resize(pixels, size.tolist(), interpolation=cv2.INTER_LINEAR))


def overlap(a: Floats, b: Floats) -> bool:
    shared = np.clip(np.minimum(a[2:], b[2:]) - np.maximum(a[:2], b[:2]), 0, None).prod()
    return bool(shared > 0.4 * min((a[2:] - a[:2]).prod(), (b[2:] - b[:2]).prod()))

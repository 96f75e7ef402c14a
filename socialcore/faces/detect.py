"""Where the faces are: dlib's detector on a small copy, and on larger ones after a miss."""

from collections.abc import Iterator

import cv2
import numpy as np

from socialcore.arrays import Floats, Pixels
from socialcore.faces.dlib_models import detector

# The copy's longer side, and the margin added round it as a share of that side. The detector
# needs faces of about 80 px with some room round them, which a tight crop lacks.
SEARCHES = ((160, 0.0), (160, 0.3), (384, 0.15), (768, 0.08), (1536, 0.04), (3072, 0.02))
MAX_ENLARGEMENT = 4
# A weaker detection is often a pattern in the background, so the search goes on past it.
CONFIDENT = 0.3


def detect(pixels: Pixels, all_faces: bool = False) -> list[Floats]:
    """Boxes (left, top, right, bottom), largest first.

    The search ends at the first size that shows a face, unless `all_faces` asks for the smaller
    faces too. A face keeps the box that it was first found with, so both ways agree on it.
    """
    found: list[Floats] = []
    doubtful: list[tuple[float, Floats]] = []
    for detections in _search(pixels):
        for confidence, box in detections:
            if confidence < CONFIDENT:
                doubtful.append((confidence, box))
            elif not any(_overlap(box, other) for other in found):
                found.append(box)
        if found and not all_faces:
            break
    if not found and doubtful:
        found = [max(doubtful, key=lambda pair: pair[0])[1]]
    return sorted(found, key=lambda box: box[0] - box[2])


def _search(pixels: Pixels) -> Iterator[list[tuple[float, Floats]]]:
    longer = max(pixels.shape[:2])
    for side, margin in SEARCHES:
        scale = side / longer
        if side > SEARCHES[0][0] and scale > (MAX_ENLARGEMENT if side < 1000 else 2):
            return
        pad = round(side * margin)
        copy = cv2.copyMakeBorder(_resize(pixels, scale), pad, pad, pad, pad, cv2.BORDER_REPLICATE)
        boxes, confidences, _ = detector().run(copy, 0, 0.0)
        corners = [np.array([b.left(), b.top(), b.right(), b.bottom()]) for b in boxes]
        yield [(c, (box - pad) / scale) for c, box in zip(confidences, corners, strict=True)]


def _resize(pixels: Pixels, scale: float) -> Pixels:
    """Bilinear to twice the size, then halved: nearly an area average, at a tenth of its cost."""
    size = np.maximum(1, np.round(np.array(pixels.shape[1::-1]) * scale)).astype(int)
    if scale < 0.5:
        pixels = cv2.resize(pixels, (2 * size).tolist(), interpolation=cv2.INTER_LINEAR)
    return np.asarray(cv2.resize(pixels, size.tolist(), interpolation=cv2.INTER_LINEAR))


def _overlap(a: Floats, b: Floats) -> bool:
    shared = np.clip(np.minimum(a[2:], b[2:]) - np.maximum(a[:2], b[:2]), 0, None).prod()
    return bool(shared > 0.4 * min((a[2:] - a[:2]).prod(), (b[2:] - b[:2]).prod()))

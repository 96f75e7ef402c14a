"""dlib's pretrained models, loaded once a process, and the boxes and landmarks that they find.

Boxes come from its quick detector on ever larger copies, or from its slower network. All are in the
photo's own pixels.
"""

import threading
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import cv2
import dlib
import numpy as np

from socialcore.common.arrays import Floats, Pixels
from socialcore.common.errors import SocialcoreError
from socialcore.faces.frame import FRAME_SIZE, Face, invert, scale_of, to_frame, transform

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
_NOISE = 2  # grey levels, below which black is not brightened
# The detector's mean box in the aligned frame, as shares of its side.
UPRIGHT_BOX = np.array([0.212, 0.299, 0.781, 0.869])
# dlib answers in whole pixels, so the second pass works on a larger copy of the frame.
_ZOOM = 1.5
_POOR_LIGHT_REACH = 0.25  # of the face's width
# The detector and the describer work in buffers of their own: two threads in one corrupt the heap.
ONE_AT_A_TIME = threading.Lock()


def _weights(name: str) -> str:
    # The package is located, not imported: its own code needs the retired pkg_resources.
    package = find_spec("face_recognition_models")
    if package is None or package.origin is None:
        raise SocialcoreError("dlib's weights are missing: pip install face_recognition_models")
    return str(Path(package.origin).parent / "models" / name)


@cache
def detector() -> Any:
    return dlib.get_frontal_face_detector()


@cache
def network_detector() -> Any:
    return dlib.cnn_face_detection_model_v1(_weights("mmod_human_face_detector.dat"))


def landmarker() -> Any:
    with ONE_AT_A_TIME:  # or two threads would each load it
        return _landmarker()


@cache
def _landmarker() -> Any:
    return dlib.shape_predictor(_weights("shape_predictor_68_face_landmarks.dat"))


@cache
def describer() -> Any:
    return dlib.face_recognition_model_v1(_weights("dlib_face_recognition_resnet_model_v1.dat"))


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
    small = _resize(frame, _CHECK_SIDE / len(frame))
    best = -1.0
    # The edge of a shadow needs the shorter reach.
    for reach in (0, _LIGHT_REACH, _LIGHT_REACH / 2) if even else (0,):
        if best < SURE:
            copy = evened(small, reach) if reach else small
            best = max([best, *(confidence for confidence, _ in _run(copy, best))])
    return best


def detect_by_network(pixels: Pixels, side: int) -> list[Floats]:
    """Return the boxes that the network finds in a copy whose longer side is `side`."""
    scale = min(side / max(pixels.shape[:2]), MAX_ENLARGEMENT)
    found = _run_network(_padded_copy(pixels, scale, _NETWORK_MARGIN))
    return [(box - _NETWORK_MARGIN) / scale for sure, box in found if sure > _NETWORK_CONFIDENT]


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


def overlap(a: Floats, b: Floats) -> bool:
    """Return whether two boxes share enough to be of one face."""
    shared = np.clip(np.minimum(a[2:], b[2:]) - np.maximum(a[:2], b[:2]), 0, None).prod()
    return bool(shared > 0.4 * min((a[2:] - a[:2]).prod(), (b[2:] - b[:2]).prod()))


def evened(pixels: Pixels, reach: float) -> Pixels:
    """Return a (height, width) grey copy without the light, in which dlib finds dim faces.

    Each pixel is divided by the mean of those within about `reach`.
    """
    grey = cv2.cvtColor(pixels.astype(np.float32), cv2.COLOR_RGB2GRAY) + _NOISE
    light = cv2.stackBlur(grey, (2 * round(2.4 * reach) + 1,) * 2)  # as fast at any reach
    return np.asarray(cv2.convertScaleAbs(grey / light, alpha=128))


def locate_landmarks(pixels: Pixels, box: Floats) -> Floats:
    """Return the (68, 2) x and y of the landmarks of the face in `box`.

    dlib's answer drifts with the head's tilt and with the box. So a first pass only sets the
    face upright, and a second one, with the same box for every face, gives the result.
    """
    return place_again(pixels, landmarks_in(pixels, box))


def locate_in_poor_light(pixels: Pixels, box: Floats) -> Floats:
    """Return landmarks found with the light evened, since in the dark dlib answers a mean face."""
    copy = evened(pixels, _POOR_LIGHT_REACH * (box[2] - box[0]))
    return place_again(copy, place_again(copy, locate_landmarks(copy, box)))


def _search(pixels: Pixels, even: bool, longest: int) -> Iterator[list[tuple[float, Floats]]]:
    longer = max(pixels.shape[:2])
    for side, margin in SEARCHES:
        scale = side / longer
        too_large = scale > (MAX_ENLARGEMENT if side < 1000 else 2)
        if side > longest or (side > SEARCHES[0][0] and too_large):
            return
        pad = round(side * margin)
        copy = _padded_copy(pixels, scale, pad)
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


def _padded_copy(pixels: Pixels, scale: float, pad: int) -> Any:
    return cv2.copyMakeBorder(_resize(pixels, scale), pad, pad, pad, pad, cv2.BORDER_REPLICATE)


def _resize(pixels: Pixels, scale: float) -> Pixels:
    """Resize to twice the size, then halve: nearly an area average, at a tenth of its cost."""
    size = np.maximum(1, np.round(np.array(pixels.shape[1::-1]) * scale)).astype(int)
    if scale < 0.5:
        pixels = cv2.resize(pixels, (2 * size).tolist(), interpolation=cv2.INTER_LINEAR)
    return np.asarray(cv2.resize(pixels, size.tolist(), interpolation=cv2.INTER_LINEAR))


def place_again(pixels: Pixels, landmarks: Floats) -> Floats:
    upright = _ZOOM * to_frame(landmarks)
    side = round(_ZOOM * FRAME_SIZE)
    copy = cv2.warpAffine(pixels, upright, (side, side), borderMode=cv2.BORDER_REPLICATE)
    return transform(invert(upright), landmarks_in(copy, UPRIGHT_BOX * side))


def landmarks_in(pixels: Pixels, box: Floats) -> Floats:
    """Return the (68, 2) landmarks of one pass of dlib, which starts from this box."""
    shape = landmarker()(pixels, dlib.rectangle(*box.round().astype(int).tolist()))
    return np.array([(point.x, point.y) for point in shape.parts()], dtype=float)

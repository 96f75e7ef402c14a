"""Finding a photo's faces, as one ordered list of attempts.

An ordinary photo needs only the first. Each later one is made while nothing much like a face has
been found: in the photo's three other positions, with its light evened, and last with a slower
network, which sees through masks.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np

from socialcore.common.arrays import Floats, Pixels
from socialcore.faces.align import align
from socialcore.faces.detect import (
    SURE,
    detect,
    detect_by_network,
    has_rival,
    likeness,
    network_likeness,
    overlap,
)
from socialcore.faces.flags import is_dark
from socialcore.faces.frame import Face, scale_of
from socialcore.faces.landmarks import locate_in_poor_light, locate_landmarks
from socialcore.faces.light import evened

DOUBTFUL = 0.3  # the least `likeness` of a face that the first attempt missed
_CLEAR = 0.7
_LEAD = 0.4  # that a later attempt needs, so that a face is not exchanged for itself
_MISPLACED = 3  # pixels of the frame, as a mean over the landmarks
_SHIFTS = (0, -0.1, 0.1)  # of a box's width
_SYMMETRIC = 0.7
# Rows and columns of the frame, with the pixels over which to even their light and to blur them.
_MIRRORED = ((np.s_[120:200, 96:240], 20, 4), (np.s_[100:300, 68:268], 40, 6))
_UPSIDE_DOWN = 2
_ROTATIONS = {1: cv2.ROTATE_90_CLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_COUNTERCLOCKWISE}


class Attempt(NamedTuple):
    detect: Callable[[Pixels], list[Floats]]
    turns: int = 0
    """Quarter turns of the photo, clockwise."""
    enough: float = np.inf
    """The likeness of an earlier find that makes this attempt needless."""
    least: float = DOUBTFUL
    """The likeness that its own find must pass."""
    by_network: bool = False


ATTEMPTS = [
    Attempt(detect, least=-np.inf),
    *(
        Attempt(partial(detect, even=even, longest=longest), turns, enough)
        for longest, enough in ((384, SURE), (1536, DOUBTFUL))
        for even, turns in product((False, True), (0, _UPSIDE_DOWN, 1, 3))
        if even or turns
    ),
    Attempt(partial(detect_by_network, side=240), enough=DOUBTFUL, least=0, by_network=True),
    Attempt(partial(detect_by_network, side=512), enough=-1, least=0, by_network=True),
]


def find_faces(pixels: Pixels, all_faces: bool = False) -> list[Face]:
    """Return a photo's aligned faces, largest first. Each `to_frame` includes any quarter turn."""
    faces, turns, best = list[Face](), 0, -np.inf
    for attempt in ATTEMPTS:
        # Upside down, the chin of a masked face can pass for a face, but not with the network.
        trusted = 0 if attempt.by_network and turns == _UPSIDE_DOWN else best
        if trusted < attempt.enough and (rivals := _make(attempt, pixels)):
            judge = network_likeness if attempt.by_network else likeness
            held = _best(faces, judge) if attempt.by_network else best
            if (rival := _best(rivals, judge)) > max(held + _LEAD, attempt.least):
                faces, turns, best = rivals, attempt.turns, rival
    faces = _with_the_rest(faces, _turned(pixels, turns)) if all_faces and faces else faces
    faces.sort(key=lambda face: scale_of(face.to_frame))
    if faces and not all_faces and has_rival(_turned(pixels, turns), faces):
        faces[0] = faces[0].doubting("second-face")
    back = _turning(pixels, turns)
    return [replace(face, to_frame=face.to_frame @ back) for face in faces] if turns else faces


def _make(attempt: Attempt, pixels: Pixels) -> list[Face]:
    """Return the faces that one attempt finds, in the pixels of the turned photo."""
    pixels = _turned(pixels, attempt.turns)
    if attempt.by_network:
        return [face for box in attempt.detect(pixels) if (face := _frontal_face(pixels, box))]
    faces = [_face(pixels, box) for box in attempt.detect(pixels)]
    return list(filter(_is_clear, faces)) if attempt.turns == _UPSIDE_DOWN else faces


def _face(pixels: Pixels, box: Floats) -> Face:
    face = align(pixels, locate_landmarks(pixels, box))
    if not is_dark(face):
        return face
    landmarks = locate_in_poor_light(pixels, box)
    moved = np.linalg.norm(landmarks - face.photo_landmarks, axis=1).mean()
    return align(pixels, landmarks) if moved * scale_of(face.to_frame) > _MISPLACED else face


def _is_clear(face: Face) -> bool:
    """Return whether a face found upside down is convincing; a masked face's chin can pass."""
    return is_dark(face) or likeness(face.pixels, even=False) > _CLEAR


def _frontal_face(pixels: Pixels, box: Floats) -> Face | None:
    """Return the most symmetric face from starts round the network's box, which is coarse.

    The network also sees heads too tilted or turned for any landmarks. Those give None.
    """
    across = (box[2] - box[0]) * np.array([1, 0, 1, 0])
    face = max((_face(pixels, box + shift * across) for shift in _SHIFTS), key=_symmetry)
    return face.doubting("hard-to-find") if _symmetry(face) > _SYMMETRIC else None


def _symmetry(face: Face) -> float:
    """Return how well the eyes, or else the whole face, correlate with their mirror image."""
    parts = [cv2.GaussianBlur(evened(face.pixels, r), (0, 0), b)[at] for at, r, b in _MIRRORED]
    return max(float(cv2.matchTemplate(p, p[:, ::-1], cv2.TM_CCOEFF_NORMED)[0, 0]) for p in parts)


def _best(faces: list[Face], judge: Callable[[Pixels], float]) -> float:
    return max((judge(face.pixels) for face in faces), default=-np.inf)


def _with_the_rest(faces: list[Face], pixels: Pixels) -> list[Face]:
    """Add the photo's smaller faces, and those in poor light, to `faces`."""
    lit, dim = ([_face(pixels, box) for box in detect(pixels, True, e)] for e in (False, True))
    found = list(faces)
    for face in [*lit, *(face for face in dim if likeness(face.pixels) > SURE)]:
        if not any(overlap(np.array(face.box), np.array(other.box)) for other in found):
            found.append(face)
    return found


def _turned(pixels: Pixels, turns: int) -> Pixels:
    """Rotate by quarter turns, clockwise."""
    return np.asarray(cv2.rotate(pixels, _ROTATIONS[turns])) if turns else pixels


def _turning(pixels: Pixels, turns: int) -> Floats:
    """Return the (3, 3) matrix from a photo's pixels to those of its `_turned` copy."""
    matrix = np.eye(3)
    for turn in range(turns):
        matrix = np.array([[0, -1, pixels.shape[turn % 2] - 1], [1, 0, 0], [0, 0, 1]]) @ matrix
    return matrix

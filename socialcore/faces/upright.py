"""A photo's faces, whichever way up it was saved and however it was lit.

The photo is searched as it is. Only if that shows nothing much like a face is it searched again,
with the light taken out and in its three other positions.
"""

from dataclasses import replace
from itertools import product

import cv2
import numpy as np

from socialcore.arrays import Floats, Pixels
from socialcore.faces.align import align
from socialcore.faces.detect import SEARCHES, SURE, detect, likeness, overlap
from socialcore.faces.flags import is_dark
from socialcore.faces.frame import Face, scale_of
from socialcore.faces.landmarks import locate_in_poor_light, locate_landmarks

DOUBTFUL = 0.3  # the least `likeness` of a face that the first search missed
_CLEAR = 0.7
_LEAD = 0.4  # that a later search needs, so that a face is not exchanged for itself
# The longest copy to search again, and the likeness that makes it needless.
_RETRIES = ((384, SURE), (1536, DOUBTFUL))
_MISPLACED = 3  # pixels of the frame, as a mean over the landmarks
_ROTATIONS = {1: cv2.ROTATE_90_CLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_COUNTERCLOCKWISE}


def upright_faces(pixels: Pixels, all_faces: bool = False) -> list[Face]:
    """Return a photo's aligned faces, largest first. Each `to_frame` includes any quarter turn."""
    faces, turns = _faces(pixels), 0
    best = _best_likeness(faces)
    for (longest, enough), even, turn in product(_RETRIES, (False, True), (0, 2, 1, 3)):
        if best < enough and (even or turn):
            rivals = _faces(_turned(pixels, turn), even=even, longest=longest)
            rivals = list(filter(_is_clear, rivals)) if turn == 2 else rivals
            if (rival := _best_likeness(rivals)) > max(best + _LEAD, DOUBTFUL):
                faces, turns, best = rivals, turn, rival
    if all_faces and faces:
        faces = _with_the_rest(faces, _turned(pixels, turns))
    back = _turning(pixels, turns)
    faces = [replace(face, to_frame=face.to_frame @ back) for face in faces] if turns else faces
    return sorted(faces, key=lambda face: scale_of(face.to_frame))


def _faces(
    pixels: Pixels, all_faces: bool = False, even: bool = False, longest: int = SEARCHES[-1][0]
) -> list[Face]:
    return [_face(pixels, box) for box in detect(pixels, all_faces, even, longest)]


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


def _best_likeness(faces: list[Face]) -> float:
    return max((likeness(face.pixels) for face in faces), default=-np.inf)


def _with_the_rest(faces: list[Face], pixels: Pixels) -> list[Face]:
    """Add the photo's smaller faces, and those in poor light, to `faces`."""
    dim = [face for face in _faces(pixels, True, True) if likeness(face.pixels) > SURE]
    found = list(faces)
    for face in [*_faces(pixels, all_faces=True), *dim]:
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

"""1,024 bits that recognise a photo's face after cropping, mirroring, masking or editing.

The face's detail, from the eyes to the chin, is warped to a fixed shape, which undoes an edit. Each
bit is the sign of the cosine of a random sum of that detail. The cosine wraps round, so two faces'
bits agree by about 0.8 exp(-_STEEPNESS (1 - r)), where r is the correlation of their detail. Copies
agree clearly, and from a little further off all faces are equally unlike, which hides who resembles
whom. Model files hold the bits: a change here makes those useless.

An edit changes a face about as much as a slight smile does, so knowing edits has a price in
privacy. Given a smiling photo from the same sitting, the bits rank its person first for 25 of the
London Set's 102, where chance gives one. Given a three-quarter view, they do so for 1 of 59.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache

import cv2
import numpy as np

from socialcore.common.arrays import Floats, Mask
from socialcore.faces.detect import place_again
from socialcore.faces.frame import Face, similarity, transform
from socialcore.faces.thumbprints import random_signs, texture, unpacked
from socialcore.faces.warp import Spline, depth_inside, halve, symmetric
from socialcore.features.measures import REFERENCE_SHAPE

_BITS = 1024
_STEEPNESS = 13
_SAME_PHOTO = 0.17  # the least agreement; by chance, one pair in 40 million has it
_SHAPE = symmetric(REFERENCE_SHAPE)
_INSIDE = depth_inside(_SHAPE) > 12


def fingerprint(face: Face) -> str:
    """Return a face's bits, in hexadecimal."""
    # Only the even part of the shape is undone. The rest tells this pose from another photo's.
    level = symmetric(transform(similarity(face.landmarks, _SHAPE), face.landmarks))
    shape = transform(similarity(_SHAPE, face.landmarks), level)
    grey = cv2.GaussianBlur(_spline().pull(halve(face.grey), shape), (0, 0), 0.8)
    detail = texture(grey, 1.3)[_INSIDE]
    sums = random_signs(_BITS, len(detail)) @ detail / (np.linalg.norm(detail) + 1e-9)
    return np.packbits(np.cos(np.sqrt(_STEEPNESS) * sums) > 0).tobytes().hex()


def are_known(faces: Iterable[Face], known: Sequence[str]) -> Mask:
    """Return which faces are those of the photos that have the `known` fingerprints."""
    theirs = _signed(known)
    best = []
    usual = []
    for face in faces:
        agreement = theirs @ _signed([*map(fingerprint, _guesses(face))]).T / _BITS
        best.append(agreement.max())
        usual.append(np.median(agreement))
    # Photos of strangers agree by 0. Drawings from one template agree more, so they need more.
    limit = _SAME_PHOTO + 5 * max(0.0, float(np.mean(usual or 0)))
    return np.array(best) > limit


def _guesses(face: Face) -> list[Face]:
    """Return the face and its mirror image, each with the landmarks found on either.

    dlib's answer for a mirror image is not the mirror image of its answer.
    """
    mirrored = _mirrored(face)
    again = replace(mirrored, landmarks=place_again(mirrored.pixels, mirrored.landmarks))
    return [face, mirrored, again, _mirrored(again)]


def _mirrored(face: Face) -> Face:
    landmarks = 2 * symmetric(face.landmarks) - face.landmarks
    return replace(face, pixels=face.pixels[:, ::-1].copy(), landmarks=landmarks)


def _signed(fingerprints: Sequence[str]) -> Floats:
    return 2 * unpacked(fingerprints, _BITS).astype(np.float32) - 1


@cache
def _spline() -> Spline:
    return Spline(_SHAPE)

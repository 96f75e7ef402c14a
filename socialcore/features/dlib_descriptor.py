"""dlib's 128-value face descriptor. Two photos of one person lie within about 0.6."""

from collections.abc import Sequence

import dlib
import numpy as np

from socialcore.common.arrays import Floats, Pixels
from socialcore.faces.detect import ONE_AT_A_TIME, describer
from socialcore.faces.frame import FRAME_SIZE, Face


def extract(faces: Sequence[Face]) -> Floats:
    chips = [_chip(face) for face in faces]
    with ONE_AT_A_TIME:
        return np.array(describer().compute_face_descriptor(chips), np.float32)


def _chip(face: Face) -> Pixels:
    points = [dlib.point(x, y) for x, y in face.landmarks.round().astype(int).tolist()]
    shape = dlib.full_object_detection(dlib.rectangle(0, 0, FRAME_SIZE, FRAME_SIZE), points)
    return np.asarray(dlib.get_face_chip(np.ascontiguousarray(face.pixels), shape, 150, 0.25))

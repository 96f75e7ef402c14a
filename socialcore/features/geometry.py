"""The paper's 4,592 geometric and skin features."""

from collections.abc import Sequence

import numpy as np

from socialcore.common.arrays import Floats
from socialcore.faces.frame import Face
from socialcore.features import measures, pairs, skin

NAMES = pairs.NAMES + measures.NAMES + skin.NAMES


def extract(faces: Sequence[Face]) -> Floats:
    landmarks = np.stack([face.landmarks for face in faces])
    columns = [
        pairs.distances_and_slopes(landmarks),
        np.column_stack(list(measures.measures(landmarks).values())),
        np.stack([skin.skin(face) for face in faces]),
    ]
    return np.hstack(columns, dtype=np.float32)

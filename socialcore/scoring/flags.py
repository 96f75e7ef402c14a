"""Ways in which a face is unlike those that a model was fitted on."""

from collections.abc import Sequence

import numpy as np

from socialcore.arrays import Floats
from socialcore.faces.flags import photo_flags
from socialcore.faces.frame import Face
from socialcore.models.model import FeatureBlock

MAX_REACH = 1.25  # times the distance that holds 99% of the training faces


def flags(face: Face, vectors: Sequence[Floats], blocks: Sequence[FeatureBlock]) -> str:
    """The photo's flags, with `unusual` if it lies far from the training faces, as one text."""
    pairs = zip(vectors, blocks, strict=True)
    unusual = any(np.linalg.norm(x - b.centre) > MAX_REACH * b.reach for x, b in pairs)
    return " ".join([*photo_flags(face), "unusual"] if unusual else photo_flags(face))

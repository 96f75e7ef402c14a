"""A shipped model's file, in little enough room for a wheel."""

from pathlib import Path

import numpy as np

from socialcore.common.arrays import Floats
from socialcore.common.files import atomic
from socialcore.models.file import arrays_of
from socialcore.models.model import FittedModel


def write_compact(path: Path, model: FittedModel, mixing: Floats) -> None:
    """Write the file of `model.mixed(mixing)`, with the mixing left to whoever reads it.

    It is compressed, and weights are stored in half precision where that loses nothing.
    """
    arrays = arrays_of(model)
    for index, block in enumerate(model.blocks):
        halved = block.weights.astype(np.float16)
        if np.array_equal(halved, block.weights):
            arrays[f"weights_{index}"] = halved
    with atomic(path) as scratch, scratch.open("wb") as stream:
        np.savez_compressed(stream, **arrays, mixing=mixing)

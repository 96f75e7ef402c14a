"""Distances and slopes, in the batches that a study's features are computed in."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from socialcore.common.progress import batched
from socialcore.common.recipe import Recipe
from socialcore.features.extractors import make_extractor
from socialcore.features.pairs import FIRST, PAIRS, SECOND, distances_and_slopes

SHAPES = np.random.default_rng(0).uniform(0, 336, (10_000, 68, 2))
BATCH = make_extractor(Recipe("geometry")).batch_size


def one_at_a_time(shapes):
    result = np.empty((len(shapes), 2 * PAIRS), np.float32)
    for row, shape in zip(result, shapes, strict=True):
        row[:PAIRS] = distances = pdist(shape)
        row[PAIRS:] = np.abs(shape[FIRST, 0] - shape[SECOND, 0]) / distances
    return result


@pytest.mark.parametrize(("faces", "reach"), [(1, 1), (BATCH, 1), (512, 5), (10_000, 5)])
def test_distances_and_slopes(measure, side, faces, reach):
    compute = distances_and_slopes if side == "socialcore" else one_at_a_time
    batches = [np.stack(batch) for batch in batched(SHAPES[:faces], BATCH)]

    def run():
        for batch in batches:  # a study copies each into its matrix, and lets it go
            compute(batch)

    measure(f"pairs_{faces}", side, run, faces, "faces", reach, rounds=10 + 10_000 // faces)


def test_both_agree():
    assert np.abs(distances_and_slopes(SHAPES) - one_at_a_time(SHAPES)).max() < 2e-3

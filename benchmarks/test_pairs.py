import numpy as np
import pytest
from scipy.spatial.distance import pdist

from socialcore.features.pairs import FIRST, PAIRS, SECOND, distances_and_slopes

SHAPES = np.random.default_rng(0).uniform(0, 336, (10_000, 68, 2))


def one_at_a_time():
    result = np.empty((len(SHAPES), 2 * PAIRS), np.float32)
    for row, shape in zip(result, SHAPES, strict=True):
        row[:PAIRS] = distances = pdist(shape)
        row[PAIRS:] = np.abs(shape[FIRST, 0] - shape[SECOND, 0]) / distances
    return result


WAYS = {
    "socialcore": lambda: distances_and_slopes(SHAPES),
    "baseline": one_at_a_time,
    "fill_only": lambda: np.ones((len(SHAPES), 2 * PAIRS), np.float32),
}


@pytest.mark.parametrize("way", WAYS)
def test_distances_and_slopes(measure, way):
    measure("pairs", way, WAYS[way], len(SHAPES), "faces", reach=12, rounds=9)


def test_both_agree(both):
    assert np.abs(both[0] - both[1]).max() < 2e-3

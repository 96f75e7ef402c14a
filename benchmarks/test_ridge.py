"""One split of ridge without PCA, on the same precomputed kernel and penalties."""

import numpy as np
import pytest

pytest.importorskip("himalaya")

from himalaya.kernel_ridge import KernelRidge, KernelRidgeCV

from benchmarks.synthetic import simulate
from socialcore.models.solvers.kernels import Design
from socialcore.models.solvers.ridge import RELATIVE_PENALTIES, blocks_of, mean_length, solve_ridge

TRAIN, TEST = np.arange(803), np.arange(803, 1004)


@pytest.fixture(scope="module")
def data():
    matrix, ratings = simulate(1004, 100_352, 34)
    kernel = Design(matrix).on(TRAIN)
    return kernel.between(TRAIN), kernel.between(TEST), ratings[TRAIN] - ratings[TRAIN].mean(0)


def test_one_split(measure, side, data):
    gram, cross, ratings = data
    penalties = RELATIVE_PENALTIES * mean_length(gram)

    def ours():
        solution = solve_ridge(gram, ratings, blocks_of(TRAIN))
        return cross @ solution.dual, solution.penalty

    def theirs():
        ridge = KernelRidgeCV(penalties, kernel="precomputed", warn=False)
        return ridge.fit(gram, ratings).predict(cross)

    measure("ridge", side, ours if side == "socialcore" else theirs, 1, "splits", 3, rounds=9)


def test_both_agree_given_the_same_penalties(both, data):
    """himalaya chooses penalties by five folds, and socialcore by leave-one-out."""
    (gram, cross, ratings), ((ours, penalties), theirs) = data, both
    same = KernelRidge(penalties, kernel="precomputed", warn=False).fit(gram, ratings)
    np.testing.assert_allclose(ours, same.predict(cross), atol=0.01 * ours.std())
    assert np.corrcoef(ours.ravel(), theirs.ravel())[0, 1] > 0.99

"""The paper's splits on a synthetic matrix the size of OMI's conv5_2."""

import numpy as np
import pytest

pytest.importorskip("sklearn")

from sklearn.decomposition import PCA
from sklearn.linear_model import RidgeCV

from benchmarks.synthetic import simulate
from socialcore.models.evaluation import Problem, score_splits
from socialcore.models.solvers.kernels import Design
from socialcore.models.solvers.paper import PAPER_GRID, PENALTIES, fit_paper
from socialcore.models.splits import repeated_splits

PEOPLE = np.arange(1004)


@pytest.fixture(scope="module")
def data():
    return simulate(1004, 100_352, 34)


def scikit_learn(matrix, ratings, split):
    """One number of components for all traits, so it does less than socialcore's side."""
    pca = PCA(len(split.train) - 1, whiten=True)
    train = pca.fit_transform(matrix[split.train])
    ridge = RidgeCV(PENALTIES[PAPER_GRID], alpha_per_target=True).fit(train, ratings[split.train])
    ridge.predict(pca.transform(matrix[split.validation]))
    return train, pca.transform(matrix[split.test])


def test_repeated_splits(measure, side, data):
    matrix, ratings = data

    def ours():  # the Gram matrix is part of the time
        return score_splits(Problem([Design(matrix)], ratings, PEOPLE), fit_paper, 50, 0)

    def theirs():
        return [scikit_learn(matrix, ratings, split) for split in repeated_splits(PEOPLE, 2)]

    function, splits, rounds = (ours, 50, 3) if side == "socialcore" else (theirs, 2, 1)
    measure("paper_regression", side, function, splits, "splits", 130, rounds, warm=False)


def test_both_agree_given_the_same_choices(both, data):
    (matrix, ratings), (train, test) = data, both[1][0]
    split = next(repeated_splits(PEOPLE, 1))
    shown = np.concatenate([split.train, split.validation])
    held = np.arange(len(split.train), len(shown))
    fit = fit_paper([Design(matrix)], shown, ratings[shown], shown, held)
    for trait, ours in enumerate(fit.predict(split.test).T):
        k, penalty = fit.choices["components"][trait], fit.choices["penalty"][trait]
        ridge = RidgeCV([penalty]).fit(train[:, :k], ratings[split.train, trait])
        assert np.abs(ridge.predict(test[:, :k]) - ours).max() < 0.01 * ours.std()

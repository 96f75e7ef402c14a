import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.linear_model import Ridge, RidgeCV
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from socialcore import PaperRegressor
from socialcore.models.solvers import kernels
from socialcore.models.solvers.kernels import Design
from socialcore.models.solvers.paper import COMPONENT_COUNTS, PAPER_GRID, PENALTIES, fit_paper
from socialcore.models.solvers.ridge import blocks_of, fit_ridge, solve_ridge

ALONE, TOGETHER = np.arange(30), np.repeat(np.arange(15), [1, 2, 3] * 5)


def test_the_grid_is_the_papers():
    np.testing.assert_allclose(PENALTIES[PAPER_GRID], np.logspace(-3, 2, 20))


@pytest.mark.parametrize("standardise", [False, True])
def test_the_papers_regression_equals_scikit_learn(simulate, standardise):
    matrix, ratings = simulate()
    matrix *= np.geomspace(0.1, 10, 150)
    train, held, test, shown = np.arange(38), np.arange(38, 48), np.arange(48, 60), np.arange(48)
    fit = fit_paper([Design(matrix, standardise)], shown, ratings[:48], shown, held)

    scaled = StandardScaler(with_std=standardise).fit(matrix[train]).transform(matrix)
    scores = PCA(37, whiten=True, svd_solver="full").fit(scaled[train]).transform(scaled)
    for trait, y in enumerate(ratings.T):
        counts = np.unique(np.minimum(COMPONENT_COUNTS, 37))
        models = {k: RidgeCV(PENALTIES).fit(scores[train, :k], y[train]) for k in counts}
        k = max(models, key=lambda k: models[k].score(scores[held, :k], y[held]))
        assert fit.choices["components"][trait] == k
        assert fit.choices["penalty"][trait] == pytest.approx(models[k].alpha_)
        np.testing.assert_allclose(fit.predict(test)[:, trait], models[k].predict(scores[test, :k]))
    (weights,), intercepts = fit.primal()
    np.testing.assert_allclose(matrix[test] @ weights + intercepts, fit.predict(test))


@pytest.mark.parametrize("people", [ALONE, TOGETHER])
def test_the_papers_penalty_is_that_of_explicit_leave_one_out(simulate, people):
    matrix, ratings = simulate(30, traits=1)
    fit = fit_paper([Design(matrix)], ALONE, ratings, people)
    scores = PCA(fit.choices["components"][0], whiten=True, svd_solver="full").fit_transform(matrix)

    def error(penalty):
        options = {"groups": people, "cv": LeaveOneGroupOut()}
        guess = cross_val_predict(Ridge(penalty), scores, ratings[:, 0], **options)
        return np.square(guess - ratings[:, 0]).sum()

    assert fit.choices["penalty"][0] == min(PENALTIES[PAPER_GRID], key=error)


def test_the_grid_widens_for_noise(simulate):
    noise, rows = np.random.default_rng(1).normal(size=(60, 20)), np.arange(60)
    assert fit_paper([Design(simulate()[0])], rows, noise, rows).choices["penalty"].max() > 1e3


@pytest.mark.parametrize("people", [ALONE, TOGETHER])
def test_a_tie_among_penalties_goes_to_the_smallest(simulate, people):
    """Validation faces that repeat the training ones ask for every component."""
    matrix, ratings = (np.tile(part, (2, 1)) for part in simulate(30))
    rows = np.arange(60)
    fit = fit_paper([Design(matrix)], rows, ratings, np.tile(people, 2), rows[30:])
    assert set(fit.choices["components"]) == {29}
    assert set(fit.choices["penalty"]) == {PENALTIES[0]}


@pytest.mark.parametrize("people", [ALONE, TOGETHER])
def test_ridge_leaves_out_as_refitting_does(simulate, people):
    matrix, ratings = simulate(30)
    gram, means = Design(matrix).on(ALONE).between(ALONE), ratings.mean(axis=0)
    solution = solve_ridge(gram, ratings - means, blocks_of(people))
    ridge = Ridge(solution.penalty)
    explicit = cross_val_predict(ridge, matrix, ratings, groups=people, cv=LeaveOneGroupOut())
    np.testing.assert_allclose(solution.left_out + means, explicit, atol=1e-6)
    (weights,), _ = fit_ridge([Design(matrix)], ALONE, ratings, people).primal()
    np.testing.assert_allclose(weights.T, ridge.fit(matrix, ratings).coef_, atol=1e-8)


def test_the_large_study_path_agrees_with_the_exact_one(simulate, monkeypatch):
    matrix, ratings = simulate(300, 400)
    rows, test = np.arange(250), np.arange(250, 300)

    def predict():
        design = Design(matrix.astype(np.float32))
        return fit_paper([design], rows, ratings[rows], rows).predict(test)

    exact = predict()
    for name, value in {"EXACT_FACES": 100, "_ROWS": 64, "_COLUMNS": 128}.items():
        monkeypatch.setattr(kernels, name, value)
    np.testing.assert_allclose(predict(), exact, atol=1e-2)


def test_constant_features_predict_the_mean(simulate):
    ratings = simulate(30)[1]
    for method in (fit_paper, fit_ridge):
        fit = method([Design(np.ones((30, 4)), standardise=True)], ALONE, ratings, ALONE)
        np.testing.assert_allclose(fit.predict(ALONE[:1])[0], ratings.mean(axis=0))


@parametrize_with_checks([PaperRegressor()])
def test_the_estimator_follows_scikit_learns_conventions(estimator, check):
    check(estimator)

"""The large studies' path, with its thresholds lowered. All data are simulated."""

import mmap
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

from socialcore.common.recipe import Recipe
from socialcore.common.settings import EvaluationSettings
from socialcore.features import matrix as mapped
from socialcore.features.matrix import read_matrix, write_matrix
from socialcore.models.build import fit_and_score
from socialcore.models.evaluation import Problem
from socialcore.models.priors import fit_informed
from socialcore.models.solvers import kernels
from socialcore.models.solvers.fit import Prior
from socialcore.models.solvers.fusion import fit_fusion
from socialcore.models.solvers.kernels import Design
from socialcore.models.solvers.ridge import fit_ridge

TRAIN, TEST, TRAITS = np.random.default_rng(0).permutation(130), np.arange(130, 150), np.arange(3)
METHODS = [fit_ridge, fit_fusion, fit_informed]


def use_anchors(monkeypatch, count):
    monkeypatch.setattr(kernels, "EXACT_FACES", 20)
    monkeypatch.setattr(kernels, "ANCHORS", count)
    monkeypatch.setattr(mapped, "BAND", 16)


def pose(matrix, ratings, method):
    designs = [Design(matrix[:, 40:]), Design(matrix[:, :40] * np.arange(40), standardise=True)]
    weights = [np.random.default_rng(0).normal(size=(d.matrix.shape[1], 4)) for d in designs]
    prior = (
        Prior.on(designs, weights, np.array([2, -1, 0]), [10, 1])
        if method is fit_informed
        else None
    )
    designs = designs[:1] if method is fit_ridge else designs
    return Problem(designs, ratings, np.arange(len(matrix)) // 2, "the fit", prior)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("train", [TRAIN, TRAIN[:50]])
def test_with_every_face_an_anchor_the_fit_is_exact(simulate, monkeypatch, method, train):
    problem = pose(*simulate(150, 300), method)
    exact = problem.fit(method, train, TRAITS).predict(TEST)
    use_anchors(monkeypatch, 150)
    fit = problem.fit(method, train, TRAITS)
    assert len(fit.kernels[0].anchors) == len(train)
    assert not fit.kernels[0].approximation
    np.testing.assert_allclose(fit.predict(TEST), exact, atol=2e-3)


def test_it_is_ridge_within_the_anchors_span(simulate, monkeypatch):
    use_anchors(monkeypatch, 40)
    matrix, ratings = simulate(150, 300)
    fit = fit_ridge([Design(matrix)], TRAIN, ratings[TRAIN], TRAIN)
    chosen = matrix[TRAIN[fit.kernels[0].anchors]]
    scores = matrix @ np.linalg.qr((chosen[1:] - chosen[0]).T)[0]
    ridge = Ridge(fit.choices["penalty"]).fit(scores[TRAIN], ratings[TRAIN])
    np.testing.assert_allclose(fit.predict(TEST), ridge.predict(scores[TEST]), atol=1e-3)


@pytest.mark.parametrize("method", METHODS)
def test_the_weights_predict_alike_and_owe_nothing_to_held_out_faces(simulate, monkeypatch, method):
    use_anchors(monkeypatch, 60)
    matrix, ratings = simulate(150, 300)
    problem, other = pose(matrix, ratings, method), matrix.copy()
    other[TEST] = np.random.default_rng(1).normal(5, 3, other[TEST].shape)
    expected = problem.fit(method, TRAIN, TRAITS).predict(TEST)
    weights, intercepts = pose(other, ratings, method).fit(method, TRAIN, TRAITS).primal()
    parts = [d.matrix[TEST] @ w for d, w in zip(problem.designs, weights, strict=True)]
    np.testing.assert_allclose(intercepts + sum(parts), expected, atol=2e-3)


def test_constant_features_predict_the_mean(simulate, monkeypatch):
    use_anchors(monkeypatch, 60)
    ratings = simulate(150)[1][TRAIN]
    fit = fit_fusion([Design(np.ones((150, 4)), standardise=True)], TRAIN, ratings, TRAIN)
    np.testing.assert_allclose(fit.predict(TEST[:1])[0], ratings.mean(axis=0))


def test_a_mapped_study_is_fitted_and_told_that_it_is_approximate(
    simulate, monkeypatch, tmp_path, caplog
):
    (matrix, ratings), recipe = simulate(150, 300), Recipe("pixels")
    write_matrix(tmp_path / "m.npz", list(map(str, range(150))), matrix, recipe)

    def build():
        design = Design(read_matrix(tmp_path / "m.npz").matrix)
        problem = replace(pose(matrix, ratings, fit_ridge), designs=[design])
        scoring = pd.DataFrame(ratings), problem.people % 10, EvaluationSettings(repeats=1)
        model = fit_and_score({}, problem, fit_ridge, {"pixels": recipe}, *scoring).model
        return design.matrix, model.study, caplog.text

    assert build()[1:] == ({}, "")
    use_anchors(monkeypatch, 60)
    monkeypatch.setattr("socialcore.features.matrix.MAPPED_FACES", 20)
    stored, study, said = build()
    assert isinstance(stored.base, mmap.mmap)  # or `bands` could not give its memory back
    assert not stored.flags.writeable
    assert [path.name for path in tmp_path.iterdir()] == ["m.npz"]
    np.testing.assert_array_equal(stored, matrix.astype(np.float32))
    assert "the fit is approximate: it uses Nyström's method on 60 of its 150 faces" in said
    assert study == {"approximation": "Nyström's method on 60 of its 150 faces"}

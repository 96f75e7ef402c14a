"""Simulated raters whose truth is known, so that every estimate has a right answer."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from socialcore.common.settings import AnalysisSettings
from socialcore.studies.analysis.raters import (
    compare_with_people,
    measure_consistency,
    variances_by_trait,
)
from socialcore.studies.analysis.resampling import Bootstrap

SETTINGS = AnalysisSettings(halvings=40, resamples=300)
LENIENCY, RESIDUAL = 1.2, 1.5  # standard deviations, where the faces' is 1
DESIGNS = ["everyone rates all", "each rates some", "separate panels", "each rates one"]


def simulate(design, truth, per_face, rng):
    faces = len(truth)
    face, slot = np.divmod(np.arange(faces * per_face), per_face)
    rater = {
        "everyone rates all": slot,
        "each rates some": rng.random((faces, 300)).argsort(axis=1)[:, :per_face].ravel(),
        "separate panels": face // 15 * per_face + slot,
        "each rates one": np.arange(len(face)),
    }[design]
    leniency = rng.normal(0, LENIENCY, rater.max() + 1)
    rating = 5 + truth[face] + leniency[rater] + rng.normal(0, RESIDUAL, len(face))
    return pd.DataFrame(
        {"face": face, "trait": "t", "rater": rater, "rating": rating, "repeat": False}
    )


def means_of(trials):
    return trials.groupby("face")["rating"].mean().to_frame("t")


def variances(trials, adjusted=False):
    return dict(variances_by_trait(trials, means_of(trials), adjusted))


def consistency(trials, adjusted=False):
    return measure_consistency(variances(trials, adjusted), SETTINGS).iloc[0]


def beside_people(trials, model):
    bootstrap = Bootstrap(np.arange(len(model)), SETTINGS)
    return compare_with_people(variances(trials), {"model": model}, bootstrap).iloc[0]


def reliability(design, raters):
    """Leniency is noise unless every face has the same raters."""
    noise = RESIDUAL**2 + (design != "everyone rates all") * LENIENCY**2
    return 1 / (1 + noise / raters)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def truth(rng):
    values = rng.normal(size=3000)
    return (values - values.mean()) / values.std()


@pytest.mark.parametrize("design", DESIGNS)
def test_ceiling_is_what_a_perfect_model_scores(design, truth, rng):
    trials = simulate(design, truth, 12, rng)
    found = consistency(trials)
    assert found["ceiling"] == pytest.approx(
        np.corrcoef(truth, means_of(trials)["t"])[0, 1], abs=0.01
    )
    assert found["reliability"] == pytest.approx(reliability(design, 12), abs=0.02)


@pytest.mark.parametrize("design", DESIGNS)
def test_split_half_is_the_reliability_of_half_the_raters(design, truth, rng):
    found = consistency(simulate(design, truth, 30, rng))
    assert found["halved_by"] == "rater"
    assert found["split_half"] == pytest.approx(reliability(design, 15), abs=0.015)


@pytest.mark.parametrize("design", DESIGNS[:3])
def test_variance_components_are_recovered(design, truth, rng):
    found = consistency(simulate(design, truth, 100, rng))
    assert found["face_variance"] == pytest.approx(1, rel=0.07)
    assert found["leniency_variance"] == pytest.approx(LENIENCY**2, rel=0.3)
    assert found["residual_variance"] == pytest.approx(RESIDUAL**2, rel=0.02)


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("panel", [2, 8])
def test_a_model_that_is_a_panel_of_new_raters_is_worth_that_many(design, panel, truth, rng):
    model = means_of(simulate(design, truth, panel, rng))
    found = beside_people(simulate(design, truth, 16, rng), model)
    assert found["worth"] == pytest.approx(panel, rel=0.15)
    assert found["worth_low"] < found["worth"] < found["worth_high"]


def test_the_interval_of_the_worth_covers_it(rng):
    covered = 0
    for _ in range(60):
        truth = rng.normal(size=200)
        trials, panel = (simulate(DESIGNS[0], truth, raters, rng) for raters in (16, 5))
        found = beside_people(trials, means_of(panel))
        covered += found["worth_low"] <= 5 <= found["worth_high"]
    assert covered >= 52


def test_only_the_papers_comparison_flatters_a_model_as_good_as_half_the_raters(truth, rng):
    model = means_of(simulate(DESIGNS[0], truth, 6, rng))
    found = beside_people(simulate(DESIGNS[0], truth, 12, rng), model)
    assert found["model_vs_half"] == pytest.approx(found["half_vs_half"], abs=0.015)
    assert found["model_vs_all"] > found["half_vs_half"] + 0.04


@pytest.mark.parametrize("design", DESIGNS[:3])
def test_ceiling_of_means_adjusted_for_leniency(design, truth, rng):
    trials = simulate(design, truth, 8, rng)
    adjusted = variances(trials, adjusted=True)["t"]
    reached = np.corrcoef(truth[adjusted.trials.rows], adjusted.trials.means)[0, 1]
    assert consistency(trials, adjusted=True)["ceiling"] == pytest.approx(reached, abs=0.012)
    if design == "each rates some":
        assert reached > consistency(trials)["ceiling"] + 0.03


def test_faces_with_unequal_numbers_of_raters(truth, rng):
    trials = simulate(DESIGNS[0], truth, 20, rng)
    trials = trials[
        (trials["rater"] == 0) | (rng.random(len(trials)) < rng.random(3000).repeat(20))
    ]
    reached = np.corrcoef(truth, means_of(trials)["t"])[0, 1]
    assert consistency(trials)["ceiling"] == pytest.approx(reached, abs=0.02)


def test_without_ids_each_faces_trials_are_halved(truth, rng):
    found = consistency(simulate("each rates some", truth, 13, rng).assign(rater=None))
    assert found["halved_by"] == "trial"
    assert found["split_half"] == pytest.approx(reliability("each rates some", 6.5), abs=0.02)
    assert found["reliability"] == pytest.approx(reliability("each rates some", 13), abs=0.015)
    assert found[["raters", "icc_agreement", "alpha"]].isna().all()


@pytest.mark.parametrize("ids", [True, False])
def test_repeats_and_unused_faces_change_nothing(ids, truth, rng):
    trials = simulate(DESIGNS[1], truth[:100], 6, rng)
    trials = trials if ids else trials.assign(rater=None)
    extra = [trials.assign(repeat=True, rating=0.0), trials.assign(face=trials["face"] + 100)]
    found = dict(variances_by_trait(pd.concat([trials, *extra]), means_of(trials), False))
    pd.testing.assert_series_equal(
        measure_consistency(found, SETTINGS).iloc[0], consistency(trials)
    )


def test_raters_who_do_not_agree_give_no_worth(rng):
    trials = simulate(DESIGNS[0], np.zeros(300), 10, rng)
    lucky = means_of(trials) + rng.normal(0, 4, (300, 1))
    assert consistency(trials)["reliability"] < 0.2
    assert np.isnan(beside_people(trials, lucky)["worth"])


def test_a_perfect_model_has_no_upper_limit_and_a_backward_one_no_worth(truth, rng):
    trials, perfect = simulate(DESIGNS[0], truth[:300], 10, rng), pd.DataFrame({"t": truth[:300]})
    assert beside_people(trials, perfect)["worth_high"] == np.inf
    assert beside_people(trials, -perfect)["worth"] == 0


def as_trials(matrix):
    """From faces × raters."""
    face, rater = np.indices(matrix.shape).reshape(2, -1)
    table = {"face": face, "trait": "t", "rater": rater, "rating": matrix.ravel(), "repeat": False}
    return pd.DataFrame(table)


def test_shrout_and_fleiss_worked_example():
    judged = np.array(
        [[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]]
    )
    found = consistency(as_trials(judged))
    names = ["icc_agreement", "icc_consistency", "icc_mean_agreement", "alpha"]
    assert list(found[names]) == pytest.approx([0.29, 0.71, 0.62, 0.91], abs=0.005)
    assert list(found[names[:3]]) == pytest.approx([0.2897638, 0.7148407, 0.6200506], abs=1e-6)
    cronbach = 4 / 3 * (1 - judged.var(axis=0, ddof=1).sum() / judged.sum(axis=1).var(ddof=1))
    assert found["alpha"] == pytest.approx(cronbach) == found["reliability"]


def test_a_trait_that_everyone_rated_alike_has_no_reliability():
    found = consistency(as_trials(np.full((10, 4), 3.0)))
    assert found["reliability"] == 0
    assert np.isnan(found["split_half"])


def test_ten_london_raters_reach_their_ceiling(rng):
    path = Path(os.environ.get("SOCIALCORE_DATA", ""), "london", "london_faces_ratings.csv")
    if not path.is_file():
        pytest.skip("needs the London study under $SOCIALCORE_DATA")
    ratings = pd.read_csv(path).filter(regex=r"^X\d+$").to_numpy(float).T
    panels = [ratings[:, rng.choice(ratings.shape[1], 10, replace=False)] for _ in range(30)]
    reached = [np.corrcoef(panel.mean(axis=1), ratings.mean(axis=1))[0, 1] for panel in panels]
    ceilings = [consistency(as_trials(panel))["ceiling"] for panel in panels]
    assert np.mean(ceilings) == pytest.approx(np.mean(reached), abs=0.01)

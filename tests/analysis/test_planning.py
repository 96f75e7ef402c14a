"""Simulated raters and models, for which a plan can be carried out and checked."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import RidgeCV

from socialcore.studies.analysis.planning import TARGETS, plan
from tests.analysis.test_simulated_raters import DESIGNS, consistency, means_of, simulate

NO_CURVE = pd.DataFrame(columns=["features", "trait", "training_faces", "pearson"])
NO_RATERS = pd.DataFrame(columns=["trait"])


def curve(sizes, pearson):
    return pd.DataFrame(
        {"features": "f", "trait": "t", "training_faces": sizes, "pearson": pearson}
    )


def planned(trials, learning=NO_CURVE):
    return plan(consistency(trials).to_frame().T, learning).iloc[0]


@pytest.mark.parametrize("design", DESIGNS)
def test_new_panels_of_the_planned_size_agree_as_promised(design):
    """Reliability is taken as the correlation between two new panels' means."""
    rng = np.random.default_rng(0)
    truth = rng.normal(size=300)
    row = planned(simulate(design, truth, 20, rng))
    for name, target in TARGETS.items():
        panels = [means_of(simulate(design, truth, int(row[name]), rng))["t"] for _ in range(20)]
        assert np.corrcoef(panels)[np.triu_indices(20, 1)].mean() == pytest.approx(target, abs=0.03)
        assert row[f"{name}_low"] <= row[name] <= row[f"{name}_high"]
        assert (name in row["extrapolated"]) == (row[name] > 20)


def test_the_interval_holds_the_true_number():
    rng = np.random.default_rng(1)  # 0.9 takes 9 × 1.5² = 20.25 raters
    rows = [planned(simulate(DESIGNS[0], rng.normal(size=40), 8, rng)) for _ in range(60)]
    held = [row["raters_for_90_low"] <= 21 <= row["raters_for_90_high"] for row in rows]
    assert np.mean(held) >= 0.88


@pytest.mark.parametrize("features", [20, 100])
def test_the_forecasts_are_near_a_ridge_regression_that_is_given_twice_as_much(features):
    rng = np.random.default_rng(0)
    weights = np.full(features, (0.8 / features) ** 0.5)

    def accuracy(count, raters):
        noise, found = 0.2 + 1.5**2 / raters, []
        for x in rng.normal(size=(60, count, features)):
            y = x @ weights + rng.normal(0, noise**0.5, count)
            fitted = RidgeCV(np.logspace(0, 3, 7)).fit(x, y).coef_
            found.append(fitted @ weights / np.linalg.norm(fitted) / (0.8 + noise) ** 0.5)
        return np.mean(found)

    learning = curve([25, 50, 100], [accuracy(count, 4) for count in (25, 50, 100)])
    row = planned(simulate(DESIGNS[0], rng.normal(size=3000), 4, rng), learning)
    assert row["pearson_double_faces"] == pytest.approx(accuracy(200, 4), abs=0.03)
    assert row["pearson_double_raters"] == pytest.approx(accuracy(100, 8), abs=0.03)


def test_a_steep_curve_stops_at_the_ceiling():
    rng = np.random.default_rng(0)
    row = planned(simulate(DESIGNS[0], rng.normal(size=100), 4, rng), curve([45, 90], [0.1, 0.7]))
    assert 0.7 < row["pearson_double_faces"] < row["reliability"] ** 0.5


def test_nothing_is_promised_without_evidence():
    rng = np.random.default_rng(0)
    row = planned(simulate(DESIGNS[0], np.zeros(50), 10, rng), curve([22, 45], [0.05, 0.15]))
    assert row.filter(regex="raters_for|double").isna().all()
    means_alone = plan(NO_RATERS, curve([50, 100], [0.5, 0.6])).iloc[0]
    assert means_alone["extrapolated"] == "pearson_double_faces"

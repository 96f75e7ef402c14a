"""On simulated predictions."""

import numpy as np
import pandas as pd

from socialcore.common.settings import AnalysisSettings
from socialcore.studies.analysis.accuracy import MEAN, measure_accuracy
from socialcore.studies.analysis.audit import within_groups
from socialcore.studies.analysis.champions import choose_champions
from socialcore.studies.analysis.resampling import Bootstrap

SETTINGS = AnalysisSettings(resamples=500, permutations=100)


def with_r(rated, targets, rng):
    """Predictions whose r with each trait is exactly its target."""
    y = (rated - rated.mean()) / rated.std()
    noise = pd.DataFrame(rng.normal(size=y.shape))
    noise = noise - noise.mean()
    noise -= y * (noise * y).sum() / (y * y).sum()
    return y * targets + noise / noise.std() * np.sqrt(1 - np.square(targets))


def choose(preferred, **targets):
    rng = np.random.default_rng(0)
    rated = pd.DataFrame(rng.normal(size=(100, 2)))
    fits = {name: with_r(rated, r, rng) for name, r in targets.items()}
    return choose_champions(rated, fits, preferred, Bootstrap(np.arange(100), SETTINGS))


def test_the_preferred_fit_yields_only_to_a_clear_lead():
    assert choose("informed", informed=[0.6, 0.6], other=[0.65, 0.9])[:2] == ["informed", "other"]
    assert choose(None, informed=[0.6, 0.6], other=[0.65, 0.5])[:2] == ["other", "informed"]


def test_a_noise_trait_never_decides_for_all_traits():
    assert choose(None, good=[0.8, -0.4], lucky=[0.6, 0.2])[-1] == "good"
    assert choose("good", good=[0.8, -0.6], lucky=[0.8, 0.3])[-1] == "good"


def test_the_interval_of_r_covers_with_thirty_faces():
    x, noise = np.random.default_rng(0).normal(size=(2, 30, 1500))
    bootstrap = Bootstrap(np.arange(30), SETTINGS)
    r = bootstrap.summarise(r=bootstrap.moments(x, 0.6 * x + 0.8 * noise).pearson)
    assert ((r["r_low"] < 0.6) & (r["r_high"] > 0.6)).mean() > 0.93


def test_a_gap_between_groups_is_told_from_accuracy_within_them():
    rng, smiling = np.random.default_rng(0), np.arange(200) % 2
    rated, predicted = (pd.DataFrame({"warm": 4 * smiling + rng.normal(size=200)}) for _ in "ab")
    groups = pd.DataFrame({"smiling": smiling, "site": rng.integers(3, size=200)})
    table = within_groups(rated, predicted, groups, Bootstrap(np.arange(200), SETTINGS))
    smile, site = (row for _, row in table.iterrows())
    assert smile["explained"] > 0.75 > 0.05 > site["explained"]
    assert smile["pearson_low"] < 0 < smile["pearson_high"] < 0.7 < site["pearson"]


def test_fits_are_compared_on_the_faces_that_both_score():
    rng = np.random.default_rng(0)
    rated = pd.DataFrame(rng.normal(size=(60, 2)), columns=["a", "b"])
    own = rated + np.where(np.arange(60)[:, None] < 20, 0, rng.normal(size=(60, 2)))
    ready = own[["a"]][20:].reindex_like(rated)
    fits = {"fusion": own, "ready": ready}
    scores, gaps = measure_accuracy(rated, fits, Bootstrap(np.arange(60), SETTINGS))
    assert gaps.set_index("trait").loc["a", "pearson"] == 0
    rows = scores[scores["features"] == "ready"].set_index("trait")
    assert list(rows.index) == ["a", MEAN]
    assert rows["r2"].isna().all()
    assert np.isnan(rows.loc[MEAN, "pearson"])

from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest

from socialcore.studies.demo.drawing import sample_face
from socialcore.studies.demo.study import simulate_ratings


@pytest.fixture(scope="module")
def parameters():
    rng = np.random.default_rng(0)
    return pd.DataFrame([{"face": f"p{n:03}", **asdict(sample_face(rng))} for n in range(200)])


@pytest.fixture(scope="module")
def ratings(parameters):
    return simulate_ratings(parameters, 30, np.random.default_rng(1))


def test_every_rater_rates_every_face_once_on_one_to_nine(ratings):
    assert len(ratings.drop_duplicates(["face", "rater", "trait"])) == len(ratings) == 200 * 30 * 5
    assert set(ratings["rating"]) == set(range(1, 10))


def test_planted_traits_follow_their_parameters_and_noise_follows_none(parameters, ratings):
    means = ratings.pivot_table(index="face", columns="trait", values="rating")
    r = means.join(parameters.set_index("face")).corr()
    assert r.loc["happy", "smile"] > 0.95
    assert r.loc["dominant", "jaw_width"] > 0.5
    assert r.loc["dominant", "brow_height"] < -0.4
    assert r.loc["trustworthy", "smile"] > 0.5
    assert r.loc["youthful", "age"] < -0.9
    assert r["noise"].drop("noise").abs().max() < 0.25
    assert r.loc[means.columns, "skin_tone"].abs().max() < 0.25


def test_raters_differ_in_leniency_and_noise(ratings):
    by_rater = ratings[ratings["trait"] == "noise"].groupby("rater")["rating"]
    assert by_rater.mean().std() > 0.3
    assert by_rater.std().max() > 1.5 * by_rater.std().min()

import numpy as np
import pandas as pd
import pytest

from socialcore import read_ratings
from socialcore.studies.analysis.raters import split_variance

PARTS = [f"{part}_variance" for part in ("face", "rater", "interaction", "noise")]
LME4 = {
    "attractiveness": [1.82728902, 0.08766579, 0.92331731, 0.44385416],
    "dominance": [0.82270552, 0.05796215, 1.01593301, 0.81653222],
    "trustworthiness": [0.6853089, 0.1383507, 1.0088806, 0.7517946],
}


def test_niedus_variances_are_those_of_lme4(real_data):
    """The reference is lme4 1.1.31's REML fit, which differs a little since looks are unequal:

    library(lme4)
    d <- read.csv("niedu/ratings.csv")
    for (t in sort(unique(d$trait))) print(as.data.frame(VarCorr(lmer(
      rating ~ (1 | image) + (1 | rater) + (1 | image:rater), subset(d, trait == t)))))
    """
    ratings = read_ratings(real_data / "niedu" / "ratings.csv")
    table = split_variance(ratings.trials, ratings.means).set_index("trait")
    for trait, (face, rater, interaction, noise) in LME4.items():
        row = table.loc[trait]
        assert list(row[PARTS]) == pytest.approx([face, rater, interaction, noise], abs=0.03)
        assert row["private_taste"] == pytest.approx(interaction / (face + interaction), abs=0.01)
        with_leniency = 1 - face / (face + rater + interaction)
        assert row["private_taste_with_leniency"] == pytest.approx(with_leniency, abs=0.01)


def simulate(seen, repeated):
    """Variances of 1, 0.25, 0.64 and 0.49, where raters see some faces, and some of those twice."""
    rng = np.random.default_rng(0)
    face, rater = np.nonzero(rng.random((300, 200)) < seen)
    faces, raters = (x / x.std(ddof=1) for x in (rng.normal(size=300), rng.normal(size=200)))
    rating = faces[face] + 0.5 * raters[rater] + rng.normal(0, 0.8, len(face))
    first = pd.DataFrame({"face": face, "rater": rater, "rating": rating, "repeat": False})
    trials = pd.concat([first, first.sample(frac=repeated, random_state=0).assign(repeat=True)])
    trials = trials.assign(trait="kind", rating=trials["rating"] + rng.normal(0, 0.7, len(trials)))
    return trials, trials.pivot_table("rating", "face", "trait")


def test_a_few_repeats_in_an_incomplete_design_give_back_the_simulated_variances():
    row = split_variance(*simulate(0.3, 0.15)).iloc[0]
    assert list(row[PARTS]) == pytest.approx([1, 0.25, 0.64, 0.49], abs=0.04)


def test_without_repeats_private_taste_is_not_told_from_noise():
    row = split_variance(*simulate(0.3, 0)).iloc[0]
    assert row[["interaction_variance", "noise_variance", "private_taste"]].isna().all()
    assert row["interaction_and_noise_variance"] == pytest.approx(0.64 + 0.49, abs=0.04)


def test_without_rater_ids_there_is_no_row():
    trials, rated = simulate(0.05, 0.1)
    assert split_variance(trials.assign(rater=None), rated).empty

"""Simulated raters. Their impressions follow made-up rules, so the right answer is known."""

import numpy as np
import pandas as pd

from socialcore.arrays import Floats

LOWEST, HIGHEST = 1, 9
SPREAD = 1.3  # standard deviation of a planted trait over faces, in points of the scale

PLANTED: dict[str, dict[str, float]] = {
    "happy": {"smile": 1.0},
    "dominant": {"jaw_width": 1.0, "brow_height": -0.8, "face_width": 0.4},
    "trustworthy": {"smile": 1.0, "brow_height": 0.6, "brow_tilt": 0.4, "jaw_width": -0.4},
    "youthful": {"age": -1.0, "eye_size": 0.6, "chin_length": -0.3},
    "noise": {},
}


def simulate_ratings(
    parameters: pd.DataFrame, raters: int, rng: np.random.Generator
) -> pd.DataFrame:
    """Every rater's rating of every face on every trait: `face`, `rater`, `trait`, `rating`.

    `parameters` has a `face` column and one column for each field of `FaceParameters`.
    """
    truth = np.column_stack([_planted(parameters, weights) for weights in PLANTED.values()])
    leniency = rng.normal(0.0, 0.6, (raters, 1))
    noisiness = rng.uniform(0.8, 1.8, (raters, 1))
    noise = noisiness * rng.standard_normal((len(parameters), raters, len(PLANTED)))
    felt = (LOWEST + HIGHEST) / 2 + SPREAD * truth[:, None, :] + leniency + noise
    index = pd.MultiIndex.from_product(
        [parameters["face"], [f"simulated{n:02}" for n in range(1, raters + 1)], list(PLANTED)],
        names=["face", "rater", "trait"],
    )
    ratings = felt.round().clip(LOWEST, HIGHEST).astype(int)
    return pd.DataFrame({"rating": ratings.ravel()}, index=index).reset_index()


def _planted(parameters: pd.DataFrame, weights: dict[str, float]) -> Floats:
    """The trait without rater noise, (faces,): standardised, or all zero without weights."""
    terms = (w * _standardise(parameters[name].to_numpy(float)) for name, w in weights.items())
    return _standardise(sum(terms, np.zeros(len(parameters))))


def _standardise(values: Floats) -> Floats:
    scaled: Floats = (values - values.mean()) / (values.std() or 1.0)
    return scaled

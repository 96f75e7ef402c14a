"""The variance of single ratings: face, rater, their interaction, and noise.

Noise is the variance between one rater's looks at one face. The means of those looks are split
into face, rater and a residual as in variance.py, and that residual is the interaction plus the
noise that is left in a mean. With equal numbers of looks this is the two-way ANOVA with replicates.
"""

import numpy as np
import pandas as pd

from socialcore.analysis.moments import undefined_as_nan
from socialcore.analysis.raters import variances_by_trait

FEWEST_REPEATS = 20
PARTS = ("face", "rater", "interaction", "noise", "interaction_and_noise")
COLUMNS = ("trait", "repeats", *(f"{part}_variance" for part in PARTS))


@undefined_as_nan()
def split_variance(trials: pd.DataFrame, rated: pd.DataFrame) -> pd.DataFrame:
    """The variance components and Hönekopp's (2006) two indices, a row a trait with rater ids.

    Without repeats, the interaction and the noise are known only as their sum.
    """
    trials = trials[trials["face"].isin(rated.index)].dropna(subset="rating")
    looks = trials.groupby(["trait", "face", "rater"], observed=True)["rating"]
    cells = looks.agg(rating="mean", looks="count", spread="var").reset_index()
    rows = []
    for trait, v in variances_by_trait(cells.assign(repeat=False), rated, remove_leniency=False):
        own = cells[cells["trait"] == trait]
        repeats, interaction, noise = own["looks"] - 1, np.nan, np.nan
        if repeats.sum() >= FEWEST_REPEATS:
            noise = (own["spread"] * repeats).sum() / repeats.sum()
            interaction = np.maximum(0, v.residual - noise * (1 / own["looks"]).mean())
        rest = v.residual if np.isnan(noise) else interaction + noise
        rows.append((trait, repeats.sum(), v.face, v.leniency, interaction, noise, rest))
    table = pd.DataFrame(rows, columns=COLUMNS).dropna(subset="face_variance")
    face, rater, private = (table[f"{part}_variance"] for part in PARTS[:3])
    return table.assign(
        private_taste=private / (face + private),
        private_taste_with_leniency=(rater + private) / (face + rater + private),
    )

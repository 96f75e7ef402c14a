"""Whether groups of raters agree, and which of them a model predicts better.

A small group's means are noisy, so they correlate less with anything. A corrected r takes that
noise out of their variance (Spearman's correction), and so does not depend on a group's size.

An interval adds two resamplings: of the faces, and of each group's raters. The second is needed
since a rater's taste runs through many faces, so that even two random groups differ in a way that
more faces would only confirm. Both see the residual noise, which makes the interval cautious.
"""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from socialcore.common.arrays import Floats
from socialcore.common.progress import track
from socialcore.studies.analysis.audit import form_groups
from socialcore.studies.analysis.moments import Moments, products, undefined_as_nan
from socialcore.studies.analysis.raters import AGREEMENT_LEVEL
from socialcore.studies.analysis.resampling import BATCH, Bootstrap, with_limits
from socialcore.studies.analysis.variance import Trials, estimate_variances, trials_by_trait

FEWEST_RATERS = 5
FEWEST_FACES = 10
GROUP_COLUMNS = (
    *("covariate", "group", "trait", "raters", "mean", "reliability", "pearson"),
    *with_limits("corrected"),
)
PAIR_COLUMNS = ("covariate", "group", "other", "trait", *with_limits("agreement", "lead"))


class _Means(NamedTuple):
    """Column 0 is the study itself, and each further one a resample of the raters."""

    values: Floats
    """(faces, 1 + resamples), NaN for a face without a value."""
    noise: Floats
    """(1 + resamples,) the part of their variance that is due to raters."""


def compare_rater_groups(
    trials: pd.DataFrame, raters: pd.DataFrame, predicted: pd.DataFrame, bootstrap: Bootstrap
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A table with a row a group and trait, and one with a row a pair of groups and trait.

    `raters` is indexed by rater, with a column for each way to group them. A group of too few
    raters, or of raters who do not agree, has no corrected r and is in no pair.
    """
    groups = []
    pairs = []
    rng = np.random.default_rng(bootstrap.settings.seed)
    for covariate, trait, parts in track(_divide(trials, raters, predicted.index), "Rater groups"):
        x = predicted[trait].to_numpy(float)
        model = _Means(x[:, None], np.zeros(1))
        names = {"covariate": covariate, "trait": trait}
        judged = {}
        for group, part in parts.items():
            size = part["rater"].nunique()
            row = names | {"group": group, "raters": size}
            ratings = dict(trials_by_trait(part, predicted.index)).get(trait)
            if ratings and size >= FEWEST_RATERS and len(ratings.rows) >= FEWEST_FACES:
                v = estimate_variances(ratings)
                r = pd.Series(x[ratings.rows]).corr(pd.Series(ratings.means))
                row |= {"mean": ratings.means.mean(), "reliability": v.reliability, "pearson": r}
                if v.p_agreement <= AGREEMENT_LEVEL:
                    judged[group] = means = _resample(ratings, v.noise, bootstrap, rng)
                    row |= _summary(bootstrap, 1, corrected=_corrected(model, means, bootstrap))
            groups.append(row)
        for (group, a), (other, b) in combinations(judged.items(), 2):
            if (shared := np.isfinite(a.values[:, 0] + b.values[:, 0])).sum() >= FEWEST_FACES:
                both = model._replace(values=np.where(shared, x, np.nan)[:, None])
                lead = _corrected(both, a, bootstrap) - _corrected(both, b, bootstrap)
                row = names | {"group": group, "other": other}
                row |= _summary(bootstrap, 1, agreement=_corrected(a, b, bootstrap))
                pairs.append(row | _summary(bootstrap, 2, lead=lead))
    return pd.DataFrame(groups, columns=GROUP_COLUMNS), pd.DataFrame(pairs, columns=PAIR_COLUMNS)


def _divide(
    trials: pd.DataFrame, raters: pd.DataFrame, faces: pd.Index
) -> Iterator[tuple[str, str, dict[str, pd.DataFrame]]]:
    """Each covariate and trait, with the trials of each group."""
    trials = trials[trials["face"].isin(faces)]
    raters = raters[raters.index.isin(trials["rater"].unique())]
    for covariate, values in raters.items():
        members = {name: raters.index[inside] for name, inside in form_groups(values).items()}
        for trait, table in trials.groupby("trait"):
            parts = {name: table[table["rater"].isin(ids)] for name, ids in members.items()}
            yield str(covariate), str(trait), parts


def _resample(
    trials: Trials, noise: float, bootstrap: Bootstrap, rng: np.random.Generator
) -> _Means:
    """Means with random weights on the raters: the Bayesian bootstrap, which empties no face."""
    draws = min(bootstrap.settings.resamples, BATCH)
    sums, counts = trials.weighted(rng.exponential(size=(trials.raters, draws)))
    drawn = sums / counts
    values = np.full((len(bootstrap.people), 1 + draws), np.nan)
    values[trials.rows] = np.column_stack([trials.means, drawn])
    added = (drawn - trials.means[:, None]).var(axis=0, ddof=1).mean()
    return _Means(values, np.array([noise, *[noise + added] * draws]))


@undefined_as_nan()
def _corrected(a: _Means, b: _Means, bootstrap: Bootstrap) -> Floats:
    """Draws of the r between two sides without their noise. One may lie beyond ±1."""

    def r(m: Moments, noise_a: Floats, noise_b: Floats) -> Floats:
        signal_a = (m.xx - (m.n - 1) * noise_a).clip(0.01 * m.xx)
        signal_b = (m.yy - (m.n - 1) * noise_b).clip(0.01 * m.yy)
        return np.asarray(m.xy / np.sqrt(signal_a * signal_b))

    by_face = r(bootstrap.moments(a.values[:, 0], b.values[:, 0]), a.noise[0], b.noise[0])
    by_rater = r(Moments.from_sums(products(a.values, b.values).sum(axis=0)), a.noise, b.noise)[1:]
    by_face[1:] += np.resize(by_rater - np.median(by_rater), len(by_face) - 1)
    return by_face


def _summary(bootstrap: Bootstrap, limit: float, **draws: Floats) -> dict[str, float]:
    return {k: float(v.clip(-limit, limit)) for k, v in bootstrap.summarise(**draws).items()}

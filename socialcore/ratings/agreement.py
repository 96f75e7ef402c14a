"""What the ratings' own values say about a reading, by analysis of variance."""

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from socialcore.common.arrays import Floats, Indices


def groups(*keys: object) -> Indices:
    """A number for each combination of the keys, from 0 up."""
    joint: Indices = np.zeros(1, dtype=np.int64)
    for key in keys:
        codes, distinct = pd.factorize(key, use_na_sentinel=False)
        joint = pd.factorize(joint * len(distinct) + codes)[0]
    return joint


def _means(values: Floats, group: Indices) -> Floats:
    return np.asarray((np.bincount(group, values) / np.bincount(group))[group])


def _centred(values: Floats, raters: Indices, otherwise: Indices) -> tuple[Floats, int]:
    """Without each rater's level, where they gave enough ratings to show it; and the df spent."""
    group = raters if len(values) >= 3 * (raters.max() + 1) else otherwise
    return values - _means(values, group), int(group.max())


def _f_test(values: Floats, means: Floats, between: int, within: int) -> float:
    """Return the p of the differences among the groups' means of centred values."""
    error = max(((values - means) ** 2).sum() / within, 1e-12)
    return float(fdtrc(between, within, (means**2).sum() / between / error))


def chance_of_agreement(answers: pd.DataFrame) -> float:
    """For one trait, the p of the faces' differences. NaN where too few ratings could show any."""
    faces = groups(answers["face"])
    values, spent = _centred(answers["rating"].to_numpy(), groups(answers["rater"]), faces * 0)
    between, within = faces.max(), len(values) - faces.max() - 1 - spent
    if between < 1 or within < max(between, 3) or not values.any():
        return np.nan
    return _f_test(values, _means(values, faces), between, within)


def orders_faces_anew(answers: pd.DataFrame, levels: Indices, share: float, p: float) -> bool:
    """Tell whether the variance of face × level is clearly over a `share` of that of the faces.

    With a half, the faces' true means in a column's levels correlate below about 2/3.
    """
    faces, panels = groups(answers["face"]), groups(levels)
    cells = groups(faces, levels)
    values, spent = _centred(answers["rating"].to_numpy(), groups(answers["rater"], panels), panels)
    count, face_count, cell_count = len(values), faces.max() + 1, cells.max() + 1
    between, within = cell_count - face_count, count - cell_count - spent
    if min(between, within) < 3:
        return False
    by_face, by_cell = _means(values, faces), _means(values, cells)
    error = max(((values - by_cell) ** 2).sum() / within, 1e-12)
    crossed = ((by_cell - by_face) ** 2).sum() / between
    own = (crossed - error) * cell_count / count
    shared = ((by_face**2).sum() / face_count - crossed) * face_count / count
    is_clear = fdtrc(between, within, crossed / error) < p
    return bool(is_clear and own > max(shared * share, error / 20))


def reverses_faces(answers: pd.DataFrame, levels: Indices) -> bool:
    """Tell whether the faces' means in two of a column's levels clearly run against each other."""
    means = answers["rating"].groupby([groups(answers["face"]), levels]).mean().unstack()
    is_negative = means.corr(min_periods=3).min(axis=None) < -0.3
    return bool(is_negative and orders_faces_anew(answers, levels, 1 / 2, 0.01))


def shifts_ratings(answers: pd.DataFrame, levels: Indices) -> bool:
    """Tell whether a rater's answers on one face are clearly higher in some levels than others."""
    ratings, pairs = answers["rating"].to_numpy(), groups(answers["face"], answers["rater"])
    values, levels = ratings - _means(ratings, pairs), groups(levels)
    shifts, within = _means(values, levels), len(values) - pairs.max() - 1 - levels.max()
    if min(within - 2, levels.max()) < 1 or shifts.std() <= ratings.std() / 8:
        return False
    return _f_test(values, shifts, levels.max(), within) < 0.01


def is_constant_within(values: object, owners: object, evidence: int) -> bool:
    """Tell whether each owner has one value, with this many further rows to bear that out."""
    own = groups(owners)
    return bool(len(own) - own.max() > evidence and groups(own, values).max() == own.max())

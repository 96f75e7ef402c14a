"""Scores of predictions against mean ratings. Arrays are (faces, traits); results (traits,)."""

import numpy as np
import pandas as pd

from socialcore.arrays import Floats


def pearson(rated: Floats, predicted: Floats) -> Floats:
    """Pearson's r of each trait, or 0 where either side is constant."""
    a, b = rated - rated.mean(axis=0), predicted - predicted.mean(axis=0)
    norm = np.sqrt(np.square(a).sum(axis=0) * np.square(b).sum(axis=0))
    return np.asarray((a * b).sum(axis=0) / np.where(norm > 1e-20, norm, np.inf))


def spearman(rated: Floats, predicted: Floats) -> Floats:
    ranks = (pd.DataFrame(x).rank().to_numpy().reshape(x.shape) for x in (rated, predicted))
    return pearson(*ranks)


def r2(rated: Floats, predicted: Floats) -> Floats:
    """1 - SSE/SST; NaN where the ratings are constant."""
    total = np.square(rated - rated.mean(axis=0)).sum(axis=0)
    error = np.square(rated - predicted).sum(axis=0)
    return np.asarray(1 - error / np.where(total > 0, total, np.nan))


METRICS = {"pearson": pearson, "spearman": spearman, "r2": r2}

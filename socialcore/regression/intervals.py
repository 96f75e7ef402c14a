"""Prediction intervals for a face's mean rating, from out-of-fold errors (cross-conformal)."""

import math

import numpy as np

from socialcore.arrays import Floats, Indices

LEVEL = 0.9


def half_width(errors: Floats) -> float:
    """The half-width that holds 90% of new errors. NaN marks a face without a rating."""
    sizes = np.sort(np.abs(errors[np.isfinite(errors)]))
    return float(sizes[min(math.ceil(LEVEL * (len(sizes) + 1)), len(sizes)) - 1])


def coverage(errors: Floats, folds: Indices) -> float:
    """The share of faces inside an interval that was sized on the other folds' errors."""
    errors, folds = errors[np.isfinite(errors)], folds[np.isfinite(errors)]
    inside = [np.abs(errors[folds == f]) <= half_width(errors[folds != f]) for f in set(folds)]
    return float(np.concatenate(inside).mean())

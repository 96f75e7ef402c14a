"""Correlations from sums, so that a resample or a subgroup costs one matrix product."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Self
from warnings import catch_warnings

import numpy as np

from socialcore.common.arrays import Floats

_CONSTANT = 1e-10  # the share of a sum of squares that rounding may leave after centring


@contextmanager
def undefined_as_nan() -> Iterator[None]:
    """Silence NumPy's warnings where too few faces, or a constant, make a statistic NaN."""
    with catch_warnings(action="ignore", category=RuntimeWarning):
        yield


def products(x: Floats, y: Floats) -> Floats:
    """1, x, y, x², y² and xy on a new last axis; all zero where x or y is missing."""
    both = np.isfinite(x) & np.isfinite(y)
    x = np.where(both, x, 0.0)
    y = np.where(both, y, 0.0)
    return np.stack([both, x, y, x * x, y * y, x * y], axis=-1)


@dataclass(frozen=True)
class Moments:
    """Counts, means and centred sums of squares. x is the prediction and y the rating."""

    n: Floats
    mean_x: Floats
    mean_y: Floats
    xx: Floats
    yy: Floats
    xy: Floats

    @classmethod
    @undefined_as_nan()
    def from_sums(cls, sums: Floats) -> Self:
        """From `products` summed over faces, (..., 6)."""
        n, x, y, x2, y2, xy = np.moveaxis(sums, -1, 0)
        xx = x2 - x * x / n
        yy = y2 - y * y / n
        xx = np.where(xx > _CONSTANT * x2, xx, 0.0)
        yy = np.where(yy > _CONSTANT * y2, yy, 0.0)
        return cls(n, x / n, y / n, xx, yy, np.where(xx * yy > 0, xy - x * y / n, 0.0))

    @property
    @undefined_as_nan()
    def pearson(self) -> Floats:
        return np.where(self.n >= 3, self.xy / np.sqrt(self.xx * self.yy), np.nan).clip(-1, 1)

    @property
    def squared_errors(self) -> Floats:
        offset = self.n * (self.mean_x - self.mean_y) ** 2
        return np.asarray(self.xx + self.yy - 2 * self.xy + offset).clip(min=0)

    @property
    @undefined_as_nan()
    def r2(self) -> Floats:
        return np.where(self.yy > 0, 1 - self.squared_errors / self.yy, np.nan)


def correlate(x: Floats, y: Floats) -> Floats:
    """Pearson's r down the first axis, over the rows that both have. x and y broadcast.

    It is NaN where a side is constant, whereas a model's score (`metrics.pearson`) is then 0.
    """
    return Moments.from_sums(products(x, y).sum(axis=0)).pearson


@undefined_as_nan()
def average(values: Floats) -> Floats:
    """The mean along the last axis, ignoring NaN."""
    return np.asarray(np.nanmean(values, axis=-1))

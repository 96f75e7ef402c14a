"""The two steps after a stack's linear scores: calibration curves, and a shared correction."""

from dataclasses import dataclass

import numpy as np

from socialcore.common.arrays import Floats

MIN_FACES_TO_REFINE = 200  # with fewer training faces both steps would fit noise, and are left out


@dataclass(frozen=True)
class Curves:
    """A rising piecewise-linear curve for each trait, since ratings bunch at a scale's ends."""

    knots: Floats
    """(points, traits)"""
    heights: Floats
    """(points, traits)"""

    def __call__(self, scores: Floats) -> Floats:
        columns = zip(scores.T, self.knots.T, self.heights.T, strict=True)
        return np.column_stack([np.interp(*column) for column in columns])


@dataclass(frozen=True)
class Sharing:
    """A radial-basis correction to each trait's score, from the face's scores on all traits."""

    centres: Floats
    """(training faces, traits) scores."""
    widths: Floats
    """(traits,) of the radial basis function."""
    weights: Floats
    """(training faces, traits)"""
    offsets: Floats
    """(traits,)"""

    def __call__(self, scores: Floats) -> Floats:
        nearness = np.exp(-squared_distances(scores / self.widths, self.centres / self.widths))
        return np.asarray(scores + nearness @ self.weights + self.offsets)


def squared_distances(a: Floats, b: Floats) -> Floats:
    lengths = np.square(a).sum(axis=1)[:, None] + np.square(b).sum(axis=1)
    return np.asarray(np.maximum(lengths - 2 * a @ b.T, 0))

"""The types that all solvers share: `Solver`, the `Fit` that it returns, and a `Prior`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np

from socialcore.common.arrays import Floats, Indices
from socialcore.features.matrix import bands
from socialcore.models.heads import Curves, Sharing
from socialcore.models.solvers.kernels import Design, Kernel


@dataclass(frozen=True)
class Prior:
    """Linear scores that are known before any of the study's ratings is seen."""

    weights: Sequence[Floats]
    """(features, scores) for each design."""
    scores: Floats
    """(faces, scores): the sum of `matrix @ weights` over the designs."""
    counterparts: Indices
    """(traits,) the score that stands for each trait, or -1."""
    shares: Sequence[float]
    """Each design's weight in the kernel on the images."""
    derived: int = 0
    """How many of the scores, at the end, serve as counterparts alone."""

    @property
    def counterpart_matrix(self) -> Floats:
        """(scores, traits), 1 at each trait's counterpart and 0 elsewhere."""
        return np.equal.outer(np.arange(self.scores.shape[1]), self.counterparts).astype(float)

    @classmethod
    def on(
        cls,
        designs: Sequence[Design],
        weights: Sequence[Floats],
        counterparts: Indices,
        shares: Sequence[float],
        derived: int = 0,
    ) -> Self:
        pairs = zip(designs, weights, strict=True)
        parts = [np.vstack([band @ w.astype(float) for band in bands(d.matrix)]) for d, w in pairs]
        return cls(weights, np.sum(parts, 0), counterparts, shares, derived)


@dataclass(frozen=True)
class Fit:
    """A linear model of every trait, as weights on the training faces, and any later steps."""

    kernels: Sequence[Kernel]
    duals: Sequence[Floats]
    """(training faces or anchors, traits) for each kernel."""
    means: Floats
    choices: dict[str, Floats]
    """(traits,) for each setting that the fit chose."""
    curves: Curves | None = None
    sharing: Sharing | None = None
    prior: tuple[Prior, Floats] | None = None
    """With the (scores, traits) slopes by which its scores add to the model."""

    def predict(self, rows: Indices) -> Floats:
        parts = [k.between(rows) @ dual for k, dual in zip(self.kernels, self.duals, strict=True)]
        parts += [self.prior[0].scores[rows] @ self.prior[1]] if self.prior else []
        scores = self.means + sum(parts)
        scores = self.curves(scores) if self.curves else scores
        return self.sharing(scores) if self.sharing else scores

    def primal(self) -> tuple[list[Floats], Floats]:
        """Return (features, traits) weights for each design, and the (traits,) intercepts."""
        parts = [k.primal(dual) for k, dual in zip(self.kernels, self.duals, strict=True)]
        weights = [weights for weights, _ in parts]
        if self.prior:
            prior, slopes = self.prior
            weights = [w + known @ slopes for w, known in zip(weights, prior.weights, strict=True)]
        return weights, self.means + sum(offset for _, offset in parts)


class Solver(Protocol):
    def __call__(
        self,
        designs: Sequence[Design],
        rows: Indices,
        ratings: Floats,
        people: Indices,
        validation: Indices | None = None,
    ) -> Fit:
        """Fit the designs' `rows`, whose `ratings` and `people` are all that a method is shown.

        `validation` gives positions in `rows` for a method that needs validation faces. A method
        that starts from a Prior also takes that, as `prior`.
        """


def spread_of(values: Floats) -> Floats:
    """Return each column's standard deviation, kept above 0 so that it can divide."""
    return np.asarray(np.maximum(values.std(axis=0), 1e-12))

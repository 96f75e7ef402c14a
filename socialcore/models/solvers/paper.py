"""The paper's regression: whitened PCA, then ridge.

Let the centred training Gram matrix be `U diag(λ) U'`. The whitened scores on the first k
components are `sqrt(n - 1) U_k`, and are orthogonal, so ridge on them shrinks every least-squares
coefficient by the same `s = (n - 1) / (n - 1 + penalty)`. A new face with inner products `g` is
predicted as `s g U_k diag(1/λ) U_k' y`. One decomposition thus serves every trait, number of
components and penalty.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from socialcore.common.arrays import Floats, Indices
from socialcore.models.solvers.fit import Fit
from socialcore.models.solvers.kernels import Design, Kernel
from socialcore.models.solvers.ridge import FLOOR, blocks_of, left_out
from socialcore.models.splits import hold_out

MAX_COMPONENTS = 700
COMPONENT_COUNTS = np.unique(np.geomspace(1, MAX_COMPONENTS, 48).round().astype(int))
# The paper's 20 penalties from 1e-3 to 1e2, between extensions at the same spacing.
PENALTIES = 10.0 ** (-3 + 5 / 19 * np.arange(-4, 36))
PAPER_GRID = slice(4, 24)


def fit_paper(
    designs: Sequence[Design],
    rows: Indices,
    ratings: Floats,
    people: Indices,
    validation: Indices | None = None,
) -> Fit:
    """Choose each trait's components on validation faces, and its penalty by leave-one-out.

    With `validation`, the other faces alone are fitted, as in the paper's splits. Without, a
    fifth of the people is held out for the choice, and then all faces are fitted.
    """
    (design,) = designs
    held = hold_out(people)[1] if validation is None else validation
    kept = np.setdiff1d(np.arange(len(rows)), held)
    models = _Candidates(design.on(rows[kept]), ratings[kept], people[kept])
    components = models.choose_components(rows[held], ratings[held])
    if validation is None:
        models = _Candidates(design.on(rows), ratings, people)
    return models.fit(components)


class _Candidates:
    """Every candidate model of one set of training faces."""

    def __init__(self, kernel: Kernel, ratings: Floats, people: Indices) -> None:
        self.kernel = kernel
        self.blocks = blocks_of(people)
        self.values, self.vectors, _ = kernel.decompose(min(MAX_COMPONENTS, len(ratings) - 1))
        self.means = ratings.mean(axis=0)
        self.centred = ratings - self.means
        self.loadings = self.vectors.T @ self.centred
        self.shrinkages = (len(ratings) - 1) / (len(ratings) - 1 + PENALTIES)
        self._chosen: dict[int, Indices] = {}

    def choose_components(self, rows: Indices, ratings: Floats) -> Indices:
        """Return each trait's number of components with the least error on these faces.

        That error is a parabola in the shrinkage. A number of components whose lowest point lies
        above an error already reached cannot win, so its penalty is never sought.
        """
        counts = np.unique(np.minimum(COMPONENT_COUNTS, len(self.values)))
        scores = self.kernel.between(rows) @ self.vectors / self.values
        y = ratings - self.means
        fitted = np.stack([*self._partial_sums(scores, counts)])
        cross = np.einsum("cft,ft->ct", fitted, y)
        square = np.einsum("cft,cft->ct", fitted, fitted)
        total = np.square(y).sum(axis=0)
        errors = np.full(cross.shape, np.inf)

        def error(shrinkage: Floats, which: Indices | slice) -> Floats:
            return np.asarray(total - shrinkage * (2 * cross[which] - shrinkage * square[which]))

        def evaluate(which: Indices) -> None:
            errors[which] = error(self.shrinkages[self._penalties(counts[which])], which)

        lowest = error(np.clip(cross / np.where(square > 0, square, 1), 0, 1), slice(None))
        evaluate(np.unique(lowest.argmin(axis=0)))
        evaluate(np.flatnonzero((lowest <= errors.min(axis=0) + 1e-9 * total).any(axis=1)))
        return np.asarray(counts[errors.argmin(axis=0)])

    def fit(self, components: Indices) -> Fit:
        components = np.minimum(components, len(self.values))
        counts, which = np.unique(components, return_inverse=True)
        penalty = self._penalties(counts)[which, np.arange(len(which))]
        most = counts[-1]
        used = np.arange(most)[:, None] < components
        weights = used * self.loadings[:most] / self.values[:most, None] * self.shrinkages[penalty]
        choices = {"components": components, "penalty": PENALTIES[penalty]}
        return Fit([self.kernel], [self.vectors[:, :most] @ weights], self.means, choices)

    def _partial_sums(self, scores: Floats, counts: Indices) -> Iterator[Floats]:
        """Yield unshrunk (faces, traits) predictions from the first k components, for each k."""
        total = np.zeros((len(scores), len(self.means)))
        for start, stop in zip([0, *counts], counts, strict=False):
            total = total + scores[:, start:stop] @ self.loadings[start:stop]
            yield total

    def _penalties(self, counts: Indices) -> Indices:
        """Return (counts, traits) positions in PENALTIES."""
        if len(new := np.setdiff1d(counts, list(self._chosen))):
            sums = zip(new, self._partial_sums(self.vectors, new), strict=True)
            errors = [self._errors(self.vectors[:, :count], fitted) for count, fitted in sums]
            self._chosen.update(zip(new, _choose_penalty(np.stack(errors, axis=1)), strict=True))
        return np.array([self._chosen[count] for count in counts])

    def _errors(self, vectors: Floats, fitted: Floats) -> Floats:
        """Return the (penalties, traits) squared leave-one-out errors on these components."""
        y = self.centred
        s = self.shrinkages[:, None]
        if vectors.shape[1] == len(y) - 1:
            # With every component, all penalties tie exactly. Rounding must not pick among them.
            return np.zeros((len(s), y.shape[1]))
        if max(block.shape[1] for block in self.blocks) > 1:
            residuals = left_out(y - s[..., None] * fitted, vectors, s, self.blocks)
            return np.asarray(np.square(residuals).sum(axis=1))
        # The same sum of squares, expanded about s = 1 into three matrix products.
        room = np.maximum(1 - 1 / len(y) - s * np.vecdot(vectors, vectors), FLOOR)
        weight = 1 / room**2
        rest = y - fitted
        cross = 2 * (1 - s) * (weight @ (rest * fitted))
        return np.asarray(weight @ rest**2 + cross + (1 - s) ** 2 * (weight @ fitted**2))


def _choose_penalty(errors: Floats) -> Indices:
    """Return the best of the paper's grid, widened on the side where the best is its edge."""
    low = PAPER_GRID.start
    high = PAPER_GRID.stop - 1
    best = low + errors[PAPER_GRID].argmin(axis=0)
    below = errors[: low + 1].argmin(axis=0)
    above = high + errors[high:].argmin(axis=0)
    return np.asarray(np.select([best == low, best == high], [below, above], best))

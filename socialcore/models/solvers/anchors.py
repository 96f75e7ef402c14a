"""Ridge for a large study, by Nyström's method (Williams and Seeger 2001).

Every training face's rating is fitted, but the weights are held to the span of a few thousand
training faces, the anchors, less their mean. With `C` the faces' inner products with that basis,
and `W = L L'` the basis's own, a face's coordinates in the span are a row of `C L'⁻¹`. So no
(faces, faces) matrix is made, and no held-out face has a part in the model.
"""

from weakref import WeakKeyDictionary

import numpy as np
import scipy.linalg

from socialcore.common.arrays import Floats, Indices
from socialcore.common.progress import track
from socialcore.features.matrix import BAND, bands, mean_row
from socialcore.models.solvers import kernels
from socialcore.models.solvers.kernels import Design, Kernel, Spectrum, usable_spread

ANCHORS = 4000
_SHARED = 0.7  # a split with this share of the study's anchors uses those, whose products are kept
_products_of: WeakKeyDictionary[Design, tuple[Floats, Floats]] = WeakKeyDictionary()


def kernel_of(design: Design, train: Indices) -> Kernel:
    large = len(design.matrix) > kernels.EXACT_FACES
    return AnchoredKernel(design, train) if large else design.on(train)


class AnchoredKernel(Kernel):
    """A kernel whose columns are the anchor faces alone. Every design gets the same anchors."""

    anchors: Indices

    def __init__(self, design: Design, train: Indices) -> None:
        self.design, self.train, matrix = design, train, design.matrix
        order = np.random.default_rng(0).permutation(len(matrix))
        pool = np.sort(order[:ANCHORS])
        if not (shared := np.isin(pool, train).mean() >= _SHARED):
            pool = np.sort(order[np.isin(order, train)][:ANCHORS])
        self._faces, self._columns, self.anchors = np.intersect1d(pool, train, return_indices=True)
        if shared and not design.standardise:
            if design not in _products_of:
                centre = mean_row(matrix, pool)
                _products_of[design] = centre, self._products_with(pool, centre)
            self._origin, self._products = _products_of[design]
        else:
            self._origin = mean_row(matrix, train)
            if design.standardise:
                squares = sum(np.square(b - self._origin).sum(axis=0) for b in bands(matrix, train))
                self.scale = usable_spread(np.sqrt(squares / len(train)), self._origin)
            self._products = self._products_with(pool, self._origin)
        self._mean = mean_row(self._products, train)[self._columns]
        self._mean -= self._mean.mean()

    @property
    def approximation(self) -> str:
        words = f"Nyström's method on {len(self.anchors):,} of its {len(self.train):,} faces"
        return words if len(self.anchors) < len(self.train) else ""

    def _products_with(self, pool: Indices, origin: Floats) -> Floats:
        """(faces, pool) inner products. Subtracting `origin` only keeps the rounding small."""
        matrix, shift = self.design.matrix, origin.astype(np.float32)
        gain = np.float32(1) if self.scale is None else (1 / self.scale).astype(np.float32)
        basis = np.vstack([(band - shift) * gain for band in bands(matrix, pool)], dtype=np.float32)
        parts = track(bands(matrix), "Comparing faces with the anchors", -(-len(matrix) // BAND))
        return np.vstack([((band - shift) * gain).astype(np.float32) @ basis.T for band in parts])

    def between(self, rows: Indices) -> Floats:
        """(rows, anchors) inner products, of centred faces with the basis."""
        block: Floats = self._products[np.ix_(rows, self._columns)]
        block -= block.mean(axis=1, keepdims=True, dtype=float)
        block -= self._mean
        return block

    def primal(self, dual: Floats) -> tuple[Floats, Floats]:
        dual = dual - dual.mean(axis=0)
        weights, done = np.zeros((len(self._origin), dual.shape[1])), 0
        for band in bands(self.design.matrix, self._faces):
            weights += (band - self._origin).T @ dual[done : (done := done + len(band))]
        if self.scale is not None:
            weights /= np.square(self.scale)[:, None]
        return weights, -self._origin @ weights - self._mean @ dual


def anchored_spectrum(products: Floats, anchors: Indices) -> Spectrum:
    """The eigenpairs of `C W⁻¹ C'`. Pivoting drops anchors that add nothing to the span."""
    among = products[anchors].astype(float)
    among -= among.mean(axis=0)
    floor = 1e-4 * np.trace(among) / len(among)  # above the rounding of float32
    if floor <= 0:
        return Spectrum(np.zeros(0), np.zeros((len(products), 0)), np.zeros((len(anchors), 0)))
    factor, pivots, rank, _ = scipy.linalg.lapack.dpstrf(among, floor, lower=True)
    factor, used = factor[:rank, :rank].astype(np.float32), pivots[:rank] - 1
    columns = products.take(used, axis=1).astype(np.float32, copy=False).T
    options = {"lower": True, "check_finite": False, "overwrite_b": True}
    scores = scipy.linalg.solve_triangular(factor, columns, **options).T
    values, axes = scipy.linalg.eigh(scores.T @ scores, driver="evd", check_finite=False)
    keep = np.flatnonzero(values > 1e-6 * values[-1])[::-1]
    values, axes = values[keep], axes[:, keep] / np.sqrt(values[keep])
    duals = np.zeros((len(anchors), len(values)))
    duals[used] = scipy.linalg.solve_triangular(factor, axes * values, trans="T", **options)
    return Spectrum(values.astype(float), (scores @ axes).astype(float), duals)

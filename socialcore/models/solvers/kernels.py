"""Feature matrices seen through their Gram matrix.

With far more features than faces, every fit here needs only the faces' inner products. They are
computed once; centring them on a split's training faces is then exact and cheap:

    <x - m, z - m> = <x, z> - mean_i <x, x_i> - mean_i <z, x_i> + mean_ij <x_i, x_j>

Ridge for a large study uses Nyström's method instead (Williams and Seeger 2001). Every training
face's rating is fitted, but the weights are held to the span of a few thousand training faces, the
anchors, less their mean. With `C` the faces' inner products with that basis, and `W = L L'` the
basis's own, a face's coordinates in the span are a row of `C L'⁻¹`. So no (faces, faces) matrix is
made, and no held-out face has a part in the model.
"""

from collections.abc import Iterator
from functools import cached_property
from itertools import combinations, combinations_with_replacement
from typing import NamedTuple

import numpy as np
import scipy.linalg

from socialcore.common.arrays import Floats, Indices
from socialcore.common.progress import track
from socialcore.features.matrix import BAND, bands, mean_row

# Past this many faces, the paper's PCA is iterative and ridge uses anchors, both in float32.
EXACT_FACES = 6000
ANCHORS = 4000
_SHARED = 0.7  # a split with this share of the study's anchors uses those, whose products are kept
_COLUMNS = 4096  # worked on at a time, so that the matrix is never copied whole
_ROWS = 4096


class Spectrum(NamedTuple):
    values: Floats
    """(k,) positive eigenvalues, largest first."""
    vectors: Floats
    """(faces, k)"""
    on_anchors: Floats | None = None
    """(anchors, k) each vector as weights on the anchors, if the kernel has them."""

    def dual(self, loadings: Floats) -> Floats:
        """Return (k, traits) loadings as weights on the kernel's columns."""
        return (self.vectors if self.on_anchors is None else self.on_anchors) @ loadings


class Design:
    """A (faces, features) matrix. With `standardise`, each split scales its columns anew."""

    def __init__(self, matrix: Floats, standardise: bool = False) -> None:
        self.matrix = matrix
        self.standardise = standardise
        self.anchored: tuple[Floats, Floats] | None = None
        """An origin, and the products about it with the study's anchors, once a kernel has them."""

    def on(self, train: Indices) -> "Kernel":
        return Kernel(self, train)

    @cached_property
    def gram(self) -> Floats:
        return self.gram_about(self.matrix.mean(axis=0, dtype=float), None)

    @property
    def working_dtype(self) -> type:
        """The type of the products: float32 for a large float32 matrix, which is twice as fast."""
        faces, features = self.matrix.shape
        large = features > 8192 or faces > EXACT_FACES
        return np.float32 if large and self.matrix.dtype == np.float32 else np.float64

    @property
    def gram_dtype(self) -> type:
        return np.float32 if len(self.matrix) > EXACT_FACES else np.float64

    def blocks(self, centre: Floats, scale: Floats | None) -> Iterator[Floats]:
        for start in range(0, self.matrix.shape[1], _COLUMNS):
            columns = slice(start, start + _COLUMNS)
            block = self.matrix[:, columns] - centre[columns].astype(self.working_dtype)
            if scale is not None:
                block /= scale[columns]
            yield block

    def gram_about(self, centre: Floats, scale: Floats | None) -> Floats:
        faces = len(self.matrix)
        gram: Floats = np.zeros((faces, faces), self.gram_dtype)
        runs = [slice(start, start + _ROWS) for start in range(0, faces, _ROWS)]
        for block in self.blocks(centre, scale):
            for others, rows in combinations_with_replacement(runs, 2):
                gram[rows, others] += block[rows] @ block[others].T
        for others, rows in combinations(runs, 2):
            gram[others, rows] = gram[rows, others].T
        return gram


class Kernel:
    """A design centred, and perhaps scaled, on the training faces alone."""

    anchors: Indices | None = None
    """Positions in `train` of the faces that its columns stand for, where that is not all."""

    def __init__(self, design: Design, train: Indices) -> None:
        self.design = design
        self.train = train
        self._gram = (
            design.gram if self.scale is None else design.gram_about(self.centre, self.scale)
        )
        share = np.zeros(len(self._gram), self._gram.dtype)
        share[train] = 1 / len(train)
        self._with_mean = self._gram @ share

    @property
    def approximation(self) -> str:
        """How the fit is approximated, in words, or "" if it is exact."""
        iterative = f"principal components found by iteration, as it has over {EXACT_FACES:,} faces"
        return iterative if len(self.train) > EXACT_FACES else ""

    @cached_property
    def centre(self) -> Floats:
        return mean_row(self.design.matrix, self.train)

    @cached_property
    def scale(self) -> Floats | None:
        """Each column's spread, if it is scaled. Infinity turns a constant column into zeros."""
        if not self.design.standardise:
            return None
        deviations = (band - self.centre for band in bands(self.design.matrix, self.train))
        spread = np.sqrt(sum(np.square(band).sum(axis=0) for band in deviations) / len(self.train))
        return np.where(spread > 1e-7 * np.abs(self.centre) + 1e-12, spread, np.inf)

    def between(self, rows: Indices) -> Floats:
        """Return the (rows, training faces) centred inner products."""
        block: Floats = self._gram[np.ix_(rows, self.train)]
        block -= self._with_mean[rows, None]
        block -= self._with_mean[self.train] - self._with_mean[self.train].mean()
        return block

    def decompose(self, components: int) -> Spectrum:
        return decompose(self.between(self.train), components, self.design.working_dtype)

    def primal(self, dual: Floats) -> tuple[Floats, Floats]:
        """Return (features, traits) weights and (traits,) offsets: `matrix @ weights + offsets`."""
        on_all: Floats = np.zeros((len(self._gram), dual.shape[1]), self.design.working_dtype)
        on_all[self.train] = dual
        weights = np.vstack([b.T @ on_all for b in self.design.blocks(self.centre, self.scale)])
        if self.scale is not None:
            weights = weights / self.scale[:, None]
        return weights, -self.centre @ weights


def decompose(gram: Floats, components: int, precision: type = np.float64) -> Spectrum:
    """Return up to `components` leading eigenpairs, less those lost in `precision`'s rounding."""
    # Unlike SciPy's eigh, NumPy's lets other threads run.
    is_large = len(gram) > EXACT_FACES
    values, vectors = _leading(gram, components) if is_large else np.linalg.eigh(gram.T)
    values = values[::-1][:components]
    vectors = vectors[:, ::-1]
    kept = np.sum(values > max(values[0], 0) * (1e-7 if precision == np.float32 else 1e-11))
    return Spectrum(values[:kept].astype(float), np.ascontiguousarray(vectors[:, :kept], float))


def _leading(gram: Floats, components: int, passes: int = 6) -> tuple[Floats, Floats]:
    """Return leading eigenpairs, smallest first, by subspace iteration (Halko et al. 2011)."""
    shape = (len(gram), min(len(gram), components + 100))
    basis = np.random.default_rng(0).standard_normal(shape, dtype=np.float32)
    for _ in range(passes):
        basis = scipy.linalg.qr(gram @ basis, mode="economic", check_finite=False)[0]
    values, rotation = np.linalg.eigh((basis.T @ (gram @ basis)).astype(float))
    return values, basis @ rotation


def kernel_of(design: Design, train: Indices) -> Kernel:
    """Return the kernel for ridge: on anchors in a large study, and otherwise exact."""
    return AnchoredKernel(design, train) if len(design.matrix) > EXACT_FACES else design.on(train)


class AnchoredKernel(Kernel):
    """A kernel whose columns are the anchor faces alone. Every design gets the same anchors."""

    anchors: Indices

    def __init__(self, design: Design, train: Indices) -> None:
        self.design = design
        self.train = train
        order = np.random.default_rng(0).permutation(len(design.matrix))
        is_shared = np.isin(order[:ANCHORS], train).mean() >= _SHARED
        pool = np.sort((order if is_shared else order[np.isin(order, train)])[:ANCHORS])
        self._faces, self._columns, self.anchors = np.intersect1d(pool, train, return_indices=True)
        if is_shared and not design.standardise:
            if not design.anchored:
                design.anchored = self._products_with(pool, mean_row(design.matrix, pool))
            self._origin, self._products = design.anchored
        else:
            self._origin, self._products = self._products_with(pool, self.centre)
        self._mean = mean_row(self._products, train)[self._columns]
        self._mean -= self._mean.mean()

    @property
    def approximation(self) -> str:
        words = f"Nyström's method on {len(self.anchors):,} of its {len(self.train):,} faces"
        return words if len(self.anchors) < len(self.train) else ""

    def _products_with(self, pool: Indices, origin: Floats) -> tuple[Floats, Floats]:
        """Return `origin`, which only keeps the rounding small, and (faces, pool) products."""
        matrix = self.design.matrix
        shift = origin.astype(np.float32)
        gain = np.float32(1) if self.scale is None else (1 / self.scale).astype(np.float32)
        basis = np.vstack([(band - shift) * gain for band in bands(matrix, pool)], dtype=np.float32)
        parts = track(bands(matrix), "Comparing faces with the anchors", -(-len(matrix) // BAND))
        products = [((band - shift) * gain).astype(np.float32) @ basis.T for band in parts]
        return origin, np.vstack(products)

    def between(self, rows: Indices) -> Floats:
        """Return the (rows, anchors) inner products, of centred faces with the basis."""
        block: Floats = self._products[np.ix_(rows, self._columns)]
        block -= block.mean(axis=1, keepdims=True, dtype=float)
        block -= self._mean
        return block

    def primal(self, dual: Floats) -> tuple[Floats, Floats]:
        dual = dual - dual.mean(axis=0)
        pairs = zip(bands(self.design.matrix, self._faces), bands(dual), strict=True)
        weights = np.asarray(sum((faces - self._origin).T @ duals for faces, duals in pairs))
        if self.scale is not None:
            weights /= np.square(self.scale)[:, None]
        return weights, -self._origin @ weights - self._mean @ dual


def anchored_spectrum(products: Floats, anchors: Indices) -> Spectrum:
    """Return the eigenpairs of `C W⁻¹ C'`. Pivoting drops anchors that add nothing to the span."""
    among = products[anchors].astype(float)
    among -= among.mean(axis=0)
    floor = 1e-4 * np.trace(among) / len(among)  # above the rounding of float32
    if floor <= 0:
        return Spectrum(np.zeros(0), np.zeros((len(products), 0)), np.zeros((len(anchors), 0)))
    factor, pivots, rank, _ = scipy.linalg.lapack.dpstrf(among, floor, lower=True)
    factor = factor[:rank, :rank].astype(np.float32)
    used = pivots[:rank] - 1
    columns = products.take(used, axis=1).astype(np.float32, copy=False).T
    options = {"lower": True, "check_finite": False, "overwrite_b": True}
    scores = scipy.linalg.solve_triangular(factor, columns, **options).T
    values, axes = scipy.linalg.eigh(scores.T @ scores, driver="evd", check_finite=False)
    keep = np.flatnonzero(values > 1e-6 * values[-1])[::-1]
    values = values[keep]
    axes = axes[:, keep] / np.sqrt(values)
    duals = np.zeros((len(anchors), len(values)))
    duals[used] = scipy.linalg.solve_triangular(factor, axes * values, trans="T", **options)
    return Spectrum(values.astype(float), (scores @ axes).astype(float), duals)

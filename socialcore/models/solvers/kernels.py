"""Feature matrices seen through their Gram matrix.

With far more features than faces, every fit here needs only the faces' inner products. They are
computed once; centring them on a split's training faces is then exact and cheap:

    <x - m, z - m> = <x, z> - mean_i <x, x_i> - mean_i <z, x_i> + mean_ij <x_i, x_j>
"""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy.linalg

from socialcore.common.arrays import Floats, Indices

# Past this many faces, the paper's PCA is iterative and ridge uses anchors, both in float32.
EXACT_FACES = 6000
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
        """(k, traits) to weights on the kernel's columns."""
        return (self.vectors if self.on_anchors is None else self.on_anchors) @ loadings


class Design:
    """A (faces, features) matrix. With `standardise`, each split scales its columns anew."""

    def __init__(self, matrix: Floats, standardise: bool = False) -> None:
        self.matrix = matrix
        self.standardise = standardise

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
        bands = [slice(start, start + _ROWS) for start in range(0, faces, _ROWS)]
        for block in self.blocks(centre, scale):
            for index, rows in enumerate(bands):
                for others in bands[: index + 1]:
                    gram[rows, others] += block[rows] @ block[others].T
        for index, rows in enumerate(bands):
            for others in bands[:index]:
                gram[others, rows] = gram[rows, others].T
        return gram


class Kernel:
    """A design centred, and perhaps scaled, on the training faces alone."""

    scale: Floats | None = None
    anchors: Indices | None = None
    """Positions in `train` of the faces that its columns stand for, where that is not all."""

    def __init__(self, design: Design, train: Indices) -> None:
        self.design, self.train = design, train
        if design.standardise:
            spread = design.matrix[train].std(axis=0, dtype=float)
            self.scale = usable_spread(spread, self.centre)
            self._gram = design.gram_about(self.centre, self.scale)
        else:
            self._gram = design.gram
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
        among = np.isin(np.arange(len(self.design.matrix)), self.train)[:, None]
        return np.asarray(self.design.matrix.mean(axis=0, dtype=float, where=among))

    def between(self, rows: Indices) -> Floats:
        """(rows, training faces) centred inner products."""
        block: Floats = self._gram[np.ix_(rows, self.train)]
        block -= self._with_mean[rows, None]
        block -= self._with_mean[self.train] - self._with_mean[self.train].mean()
        return block

    def decompose(self, components: int) -> Spectrum:
        return decompose(self.between(self.train), components, self.design.working_dtype)

    def primal(self, dual: Floats) -> tuple[Floats, Floats]:
        """(features, traits) weights and (traits,) offsets: `matrix @ weights + offsets`."""
        shape = (len(self.design.matrix), dual.shape[1])
        spread: Floats = np.zeros(shape, self.design.working_dtype)
        spread[self.train] = dual
        weights = np.vstack([b.T @ spread for b in self.design.blocks(self.centre, self.scale)])
        if self.scale is not None:
            weights = weights / self.scale[:, None]
        return weights, -self.centre @ weights


def usable_spread(spread: Floats, centre: Floats) -> Floats:
    """Each column's spread, or infinity if it is constant, so that division leaves zeros."""
    return np.where(spread > 1e-7 * np.abs(centre) + 1e-12, spread, np.inf)


def decompose(gram: Floats, components: int, precision: type = np.float64) -> Spectrum:
    """Up to `components` leading eigenpairs, less those lost in the rounding of `precision`."""
    if len(gram) > EXACT_FACES:
        values, vectors = _leading(gram, components)
    else:
        values, vectors = np.linalg.eigh(gram.T)  # unlike SciPy's, it lets other threads run
    values, vectors = values[::-1][:components], vectors[:, ::-1][:, :components]
    kept = np.sum(values > max(values[0], 0) * (1e-7 if precision == np.float32 else 1e-11))
    return Spectrum(values[:kept].astype(float), np.ascontiguousarray(vectors[:, :kept], float))


def _leading(gram: Floats, components: int, passes: int = 6) -> tuple[Floats, Floats]:
    """Subspace iteration (Halko, Martinsson and Tropp 2011), smallest first."""
    shape = (len(gram), min(len(gram), components + 100))
    basis = np.random.default_rng(0).standard_normal(shape, dtype=np.float32)
    for _ in range(passes):
        basis = scipy.linalg.qr(gram @ basis, mode="economic", check_finite=False)[0]
    values, rotation = np.linalg.eigh((basis.T @ (gram @ basis)).astype(float))
    return values, basis @ rotation

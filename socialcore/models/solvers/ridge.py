"""Ridge without PCA, with each trait's penalty chosen by leave-one-out.

Leave-one-out needs no refitting. Ridge with an intercept fits `H y`, where
`H = 11'/n + U diag(s) U'`, `U` holds the centred Gram matrix's eigenvectors and `s` each one's
shrinkage. Refitting without the faces `g` leaves them the residual `(I - H_gg)^-1 (y - H y)_g`;
for one face, its residual divided by `1 - H_ii`.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from socialcore.common.arrays import Floats, Indices
from socialcore.models.solvers.fit import Fit
from socialcore.models.solvers.kernels import (
    EXACT_FACES,
    Design,
    Kernel,
    Spectrum,
    anchored_spectrum,
    decompose,
    kernel_of,
)

# Keeps a face that the fit passes through exactly from dividing by zero.
FLOOR = 1e-10
# Relative to the mean squared length of a centred feature vector, so any units will do.
RELATIVE_PENALTIES = np.logspace(-3, 3, 19)
_LEADING_COMPONENTS = 2000  # stand in for all of them in a whole Gram matrix past EXACT_FACES


class RidgeSolution(NamedTuple):
    dual: Floats
    """(faces or anchors, traits)"""
    left_out: Floats
    """(faces, traits) predictions of each face by the model fitted without its person."""
    penalty: Floats
    """(traits,)"""


def fit_ridge(
    designs: Sequence[Design],
    rows: Indices,
    ratings: Floats,
    people: Indices,
    validation: Indices | None = None,
) -> Fit:
    """Return the ridge on one design."""
    (design,) = designs
    kernel = kernel_of(design, rows)
    means = ratings.mean(axis=0)
    gram = kernel.between(rows)
    solution = solve_ridge(gram, ratings - means, blocks_of(people), kernel.anchors)
    return Fit([kernel], [solution.dual], means, {"penalty": solution.penalty})


def solve_ridge(
    gram: Floats, ratings: Floats, blocks: list[Indices], anchors: Indices | None = None
) -> RidgeSolution:
    """Return the ridge of centred (faces, traits) `ratings` on a centred `gram`."""
    penalties = RELATIVE_PENALTIES * mean_length(gram, anchors)
    return solve_spectrum(spectrum_of(gram, anchors), ratings, blocks, penalties)


def spectrum_of(gram: Floats, anchors: Indices | None = None) -> Spectrum:
    """Return the eigenpairs of a centred Gram matrix, whose columns may be the anchors alone."""
    if anchors is not None:
        return anchored_spectrum(gram, anchors)
    return decompose(gram, len(gram) if len(gram) <= EXACT_FACES else _LEADING_COMPONENTS)


def solve_spectrum(
    spectrum: Spectrum, ratings: Floats, blocks: list[Indices], penalties: Floats
) -> RidgeSolution:
    """Return each trait's ridge under the best of these penalties."""
    values, vectors, _ = spectrum
    loadings = vectors.T @ ratings
    shrinkage = values / (values + penalties[:, None])
    shrunk = shrinkage.T[:, :, None] * loadings[:, None]
    fitted = np.tensordot(vectors, shrunk, axes=1).transpose(1, 0, 2)
    residuals = left_out(ratings - fitted, vectors, shrinkage, blocks)
    best = np.einsum("pft,pft->pt", residuals, residuals).argmin(axis=0)
    dual = spectrum.dual(loadings / (values[:, None] + penalties[best]))
    return RidgeSolution(
        dual, ratings - residuals[best, :, np.arange(len(best))].T, penalties[best]
    )


def mean_length(gram: Floats, anchors: Indices | None = None) -> float:
    """Return the mean squared length of a centred feature vector, kept above 0."""
    square = gram if anchors is None else gram[anchors]
    return max(float(np.trace(square)) / len(square), 1e-30)


def summed_kernel(
    designs: Sequence[Design], rows: Indices, weights: Sequence[float]
) -> tuple[list[Kernel], list[float], Floats]:
    """Return each design's kernel, its factor, and their sum on `rows`, of mean diagonal 1."""
    kernels = [kernel_of(design, rows) for design in designs]
    grams = [kernel.between(rows) for kernel in kernels]
    lengths = [mean_length(gram, kernels[0].anchors) for gram in grams]
    shares = (np.divide(weights, sum(weights)) / lengths).tolist()
    return kernels, shares, np.sum([s * g for s, g in zip(shares, grams, strict=True)], axis=0)


def blocks_of(people: Indices) -> list[Indices]:
    """Return each person's faces' positions: one (people, faces) array for each number of faces."""
    order = np.argsort(people, kind="stable")
    _, starts, sizes = np.unique(people[order], return_index=True, return_counts=True)
    return [order[starts[sizes == size, None] + np.arange(size)] for size in np.unique(sizes)]


def left_out(
    residuals: Floats, vectors: Floats, shrinkage: Floats, blocks: list[Indices]
) -> Floats:
    """Return the (penalties, faces, traits) residuals with each person left out.

    `vectors` is (faces, k). `shrinkage` is (penalties, k), or (penalties, 1) if alike for all k.
    """
    result = np.empty_like(residuals)
    for block in blocks:
        size = block.shape[1]
        if size == 1:
            faces = block[:, 0]
            each = np.broadcast_to(shrinkage, (len(shrinkage), vectors.shape[1]))
            room = np.maximum(1 - 1 / len(vectors) - each @ vectors[faces].T ** 2, FLOOR)
            result[:, faces] = residuals[:, faces] / room[..., None]
            continue
        person = vectors[block]
        if shrinkage.shape[1] == 1:
            hat = shrinkage[..., None, None] * (person @ person.mT)
        else:
            hat = np.stack([(person * row) @ person.mT for row in shrinkage])
        room = (1 + FLOOR) * np.eye(size) - 1 / len(vectors) - hat
        result[:, block] = np.linalg.inv(room) @ residuals[:, block]
    return result

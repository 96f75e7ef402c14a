"""A Gaussian process that starts from known scores, for studies of a few dozen faces.

The standardised rating is `slope × c + f + noise`. `c` is the counterpart's standardised score,
and `f` has a covariance that sums a kernel on the image and a linear kernel on all the known
scores. At this size, weights fitted to the kernels would be noise, so they are fixed. What is left
open is a short list of hypotheses, which are averaged by how likely they make the training ratings.
The result is linear in the features.
"""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from socialcore.common.arrays import Floats, Indices
from socialcore.models.solvers.fit import Fit, Prior
from socialcore.models.solvers.kernels import Design, Spectrum
from socialcore.models.solvers.ridge import spectrum_of, summed_kernel


class _Hypothesis(NamedTuple):
    image: float
    scores: float
    """The variance that each kernel brings, in a rating of variance 1."""
    slopes: tuple[float, ...]


# The counterpart may run either way, so a reversed scale changes nothing. Or it may be no help.
_WITH_COUNTERPART = _Hypothesis(0.2, 0.1, (0.6, -0.6))
_WITHOUT = _Hypothesis(0.2, 0.4, (0.0,))
_SLOPE_VARIANCE = 0.02
_NOISES = (0.25, 0.75)


def fit_informed(
    designs: Sequence[Design],
    rows: Indices,
    ratings: Floats,
    people: Indices,
    validation: Indices | None = None,
    *,
    prior: Prior,
) -> Fit:
    (y, means, spread), (known, centre, scale) = map(_standardise, (ratings, prior.scores[rows]))
    kernels, shares, image = summed_kernel(designs, rows, prior.shares)
    pick, named = prior.counterpart_matrix, prior.counterparts >= 0
    counterpart, anchors = known @ pick, kernels[0].anchors
    basis = known if anchors is None else known[anchors] - known[anchors].mean(axis=0)
    rated = known.shape[1] - prior.derived
    basis = np.where(np.arange(known.shape[1]) < rated, basis, 0)

    evidence, image_duals, slopes, noises = [], [], [], []
    for hypothesis in (_WITH_COUNTERPART, _WITHOUT) if named.any() else (_WITHOUT,):
        by_score, uses = hypothesis.scores / rated, hypothesis is _WITH_COUNTERPART
        spectrum = spectrum_of(hypothesis.image * image + by_score * known @ basis.T, anchors)
        uncertain = counterpart if uses else np.zeros_like(counterpart)
        for slope, noise in product(hypothesis.slopes, _NOISES):
            dual, gain, likelihood = _solve(spectrum, noise, y - slope * counterpart, uncertain)
            evidence.append(np.where(named, likelihood, -np.inf) if uses else likelihood)
            image_duals.append(hypothesis.image * dual)
            slopes.append(by_score * basis.T @ dual + pick * (slope + gain))
            noises.append(noise)
    weights = softmax(evidence, axis=0)
    dual, slope = (np.einsum("ht,hxt->xt", weights, each) for each in (image_duals, slopes))
    choices = {"slope": (slope * pick).sum(axis=0), "noise": noises @ weights}
    slope = slope * spread / scale[:, None]
    duals = [share * dual * spread for share in shares]
    return Fit(kernels, duals, means - centre @ slope, choices, prior=(prior, slope))


def _standardise(values: Floats) -> tuple[Floats, Floats, Floats]:
    mean, spread = values.mean(axis=0), np.maximum(values.std(axis=0), 1e-12)
    return (values - mean) / spread, mean, spread


def _solve(spectrum: Spectrum, noise: float, y: Floats, c: Floats) -> tuple[Floats, Floats, Floats]:
    """For each column, with the covariance `C = K + noise I + v c c'`: the dual `C⁻¹ y`, the slope
    `v c' C⁻¹ y`, and the log likelihood up to a constant. `v c c'` enters by Sherman-Morrison."""
    values, vectors, _ = spectrum
    shrinkage, along_y, along_c = (values / (values + noise))[:, None], vectors.T @ y, vectors.T @ c
    on_y = (y - vectors @ (shrinkage * along_y)) / noise
    on_c = (c - vectors @ (shrinkage * along_c)) / noise
    widening = 1 + _SLOPE_VARIANCE * (c * on_c).sum(axis=0)
    gain = _SLOPE_VARIANCE * (c * on_y).sum(axis=0) / widening
    dual = spectrum.dual((along_y - gain * along_c) / (values + noise)[:, None])
    # Centring has used one degree of freedom.
    volume = np.log1p(values / noise).sum() + (len(y) - 1) * np.log(noise) + np.log(widening)
    return dual, gain, -((y * (on_y - gain * on_c)).sum(axis=0) + volume) / 2

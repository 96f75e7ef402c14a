"""Ridge plus a text direction: what a trait's words mean to an image and text network.

Alone, a text direction predicts ratings poorly. But it was learned from real photographs, and errs
differently from a ridge on generated faces, so a little of it carries the ridge over to them.
"""

from collections.abc import Sequence

import numpy as np

from socialcore.common.arrays import Floats, Indices
from socialcore.models.solvers.fit import Fit, Prior
from socialcore.models.solvers.kernels import Design
from socialcore.models.solvers.ridge import blocks_of, solve_spectrum, spectrum_of, summed_kernel

_PENALTY = np.array([0.5])


def fit_text_ridge(
    designs: Sequence[Design],
    rows: Indices,
    ratings: Floats,
    people: Indices,
    validation: Indices | None = None,
    *,
    prior: Prior,
    lean: float = 0.2,
) -> Fit:
    """Fit ridge, add `lean` SDs of the prior's text scores, and rescale on left-out faces."""
    kernels, shares, gram = summed_kernel(designs, rows, prior.shares)
    means = ratings.mean(axis=0)
    text = prior.scores[rows]
    spectrum = spectrum_of(gram, kernels[0].anchors)
    ridge = solve_spectrum(spectrum, ratings - means, blocks_of(people), _PENALTY)
    slopes = lean * prior.counterpart_matrix * ratings.std(axis=0) / text.std(axis=0)[:, None]
    left_out = ridge.left_out + (text - text.mean(axis=0)) @ slopes
    gain = (left_out * (ratings - means)).sum(axis=0) / np.square(left_out).sum(axis=0)
    duals = [share * gain * ridge.dual for share in shares]
    slopes = gain * slopes
    intercepts = means - text.mean(axis=0) @ slopes
    return Fit(kernels, duals, intercepts, {"gain": gain}, prior=(prior, slopes))

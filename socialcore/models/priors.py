"""The method `informed`, for studies of a few dozen faces, and the prior that it starts from.

The prior is a ready model's scores, and the method a Gaussian process. The standardised rating is
`slope × c + f + noise`. `c` is the counterpart's standardised score, and `f` has a covariance that
sums a kernel on the image and a linear kernel on all the known scores. At this size, weights fitted
to the kernels would be noise, so they are fixed. What is left open is a short list of hypotheses,
which are averaged by how likely they make the training ratings. The result is linear in the
features.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from socialcore.common.arrays import Floats, Indices
from socialcore.common.errors import SocialcoreError
from socialcore.common.recipe import Recipe
from socialcore.models.file import read_model
from socialcore.models.model import FittedModel
from socialcore.models.shipped import SHIPPED
from socialcore.models.solvers.fit import Fit, Prior, spread_of
from socialcore.models.solvers.kernels import Design, Spectrum
from socialcore.models.solvers.ridge import spectrum_of, summed_kernel


class _Hypothesis(NamedTuple):
    variance: float
    """What the kernel on the known scores brings, in a rating of variance 1."""
    slopes: tuple[float, ...]


# The counterpart may run either way, so a reversed scale changes nothing. Or it may be no help.
_WITH_COUNTERPART = _Hypothesis(0.1, (0.6, -0.6))
_WITHOUT = _Hypothesis(0.4, (0.0,))
_IMAGE_VARIANCE = 0.2
_SLOPE_VARIANCE = 0.02
_NOISES = (0.25, 0.75)


@cache
def shipped_model(name: str) -> FittedModel:
    return read_model(SHIPPED[name].model)


def check_features(model: FittedModel, recipes: Mapping[str, Recipe]) -> None:
    """Stop unless these are the model's recipes, but for padding or a network in a folder."""
    for block in model.blocks:
        recipe = recipes[block.name]
        is_in_folder = "network" in (recipe.sha256 or {})
        free = ["pad", "network", "revision", "sha256"] if is_in_folder else ["pad"]
        if replace(recipe, **{key: getattr(block.recipe, key) for key in free}) != block.recipe:
            raise SocialcoreError(
                f"The ready model and `informed` need the built-in feature set {block.name!r}, "
                "which the config has changed. Give your own version another name."
            )


def model_prior(
    model: FittedModel,
    designs: Sequence[Design],
    traits: Sequence[str],
    counterparts: Mapping[str, str],
) -> Prior:
    """Return the model's scores of the faces, whose `designs` are those of its blocks."""
    chosen = model.select([*model.traits, *counterparts.values()])
    columns = [chosen.summary(counterparts[t]).column if t in counterparts else -1 for t in traits]
    weights = [block.weights for block in chosen.blocks]
    shares = kernel_shares(block.recipe for block in chosen.blocks)
    derived = len(chosen.traits) - len(model.traits)
    return Prior.on(designs, weights, np.array(columns), shares, derived)


def kernel_shares(recipes: Iterable[Recipe]) -> list[float]:
    """Return each feature set's weight in the kernel on the images."""
    return [10 if recipe.kind == "network" else 1 for recipe in recipes]


def fit_informed(
    designs: Sequence[Design],
    rows: Indices,
    ratings: Floats,
    people: Indices,
    validation: Indices | None = None,
    *,
    prior: Prior,
) -> Fit:
    """Return the average of the hypotheses' fits, each weighted by its evidence."""
    y, means, spread = _standardise(ratings)
    known, centre, scale = _standardise(prior.scores[rows])
    kernels, shares, image = summed_kernel(designs, rows, prior.shares)
    pick = prior.counterpart_matrix
    named = prior.counterparts >= 0
    counterpart = known @ pick
    anchors = kernels[0].anchors
    basis = known if anchors is None else known[anchors] - known[anchors].mean(axis=0)
    rated = known.shape[1] - prior.derived
    basis = np.where(np.arange(known.shape[1]) < rated, basis, 0)

    fits = []
    for hypothesis in (_WITH_COUNTERPART, _WITHOUT) if named.any() else (_WITHOUT,):
        by_score = hypothesis.variance / rated
        needs_counterpart = hypothesis is _WITH_COUNTERPART
        uncertain = needs_counterpart * counterpart
        spectrum = spectrum_of(_IMAGE_VARIANCE * image + by_score * known @ basis.T, anchors)
        for slope, noise in product(hypothesis.slopes, _NOISES):
            dual, gain, likelihood = _solve(spectrum, noise, y - slope * counterpart, uncertain)
            likelihood = np.where(needs_counterpart & ~named, -np.inf, likelihood)
            on_scores = by_score * basis.T @ dual + pick * (slope + gain)
            fits.append((likelihood, _IMAGE_VARIANCE * dual, on_scores, noise))
    evidence, image_duals, slopes, noises = zip(*fits, strict=True)
    weights = softmax(evidence, axis=0)
    dual = np.einsum("ht,hxt->xt", weights, image_duals)
    slope = np.einsum("ht,hxt->xt", weights, slopes)
    choices = {"slope": (slope * pick).sum(axis=0), "noise": noises @ weights}
    slope = slope * spread / scale[:, None]
    duals = [share * dual * spread for share in shares]
    return Fit(kernels, duals, means - centre @ slope, choices, prior=(prior, slope))


def _standardise(values: Floats) -> tuple[Floats, Floats, Floats]:
    mean = values.mean(axis=0)
    spread = spread_of(values)
    return (values - mean) / spread, mean, spread


def _solve(spectrum: Spectrum, noise: float, y: Floats, c: Floats) -> tuple[Floats, Floats, Floats]:
    """Return each column's dual `C⁻¹ y`, slope `v c' C⁻¹ y` and log likelihood up to a constant.

    The covariance is `C = K + noise I + v c c'`, whose last term enters by Sherman-Morrison.
    """
    values, vectors, _ = spectrum
    shrinkage = (values / (values + noise))[:, None]
    along_y = vectors.T @ y
    along_c = vectors.T @ c
    on_y = (y - vectors @ (shrinkage * along_y)) / noise
    on_c = (c - vectors @ (shrinkage * along_c)) / noise
    widening = 1 + _SLOPE_VARIANCE * (c * on_c).sum(axis=0)
    gain = _SLOPE_VARIANCE * (c * on_y).sum(axis=0) / widening
    dual = spectrum.dual((along_y - gain * along_c) / (values + noise)[:, None])
    # Centring has used one degree of freedom.
    volume = np.log1p(values / noise).sum() + (len(y) - 1) * np.log(noise) + np.log(widening)
    return dual, gain, -((y * (on_y - gain * on_c)).sum(axis=0) + volume) / 2

"""From a solver and a study's arrays to a model with its held-out scores."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from socialcore.common.arrays import Floats, Indices
from socialcore.common.messages import log
from socialcore.common.recipe import Recipe
from socialcore.common.settings import EvaluationSettings
from socialcore.features.matrix import bands, mean_row
from socialcore.models import metrics
from socialcore.models import metrics as intervals
from socialcore.models.evaluation import Problem, predict_folds, score_splits
from socialcore.models.heads import Curves
from socialcore.models.model import PERCENTILES, FeatureBlock, FittedModel, TraitSummary
from socialcore.models.solvers.fit import Solver

_STRAIGHT = np.linspace(-1e6, 1e6, 10)  # the curve of a trait with too few faces to bend


class Outcome(NamedTuple):
    model: FittedModel
    predictions: pd.DataFrame
    """Faces × traits, out of fold."""
    scores: pd.DataFrame


def score_table(
    rated: pd.DataFrame, predicted: Floats, folds: Indices, splits: Mapping[str, Floats] | None
) -> pd.DataFrame:
    """A fit's rows of metrics.csv, indexed by trait. `splits` is None for a fit without them."""
    rows = []
    for index, (_, column) in enumerate(rated.items()):
        known = np.isfinite(column.to_numpy() + predicted[:, index])
        y, guess = column.to_numpy()[known], predicted[known, index]
        row = {"faces": len(y), "repeats": len(splits["pearson"]) if splits else 0}
        repeated = {name: pd.Series(s[:, index]) for name, s in (splits or {}).items()}
        for name in metrics.METRICS:
            scores = repeated.get(name, pd.Series(dtype=float))
            row |= {name: scores.mean(), f"{name}_sd": scores.std()}
        rows.append(
            row
            | {
                "cv_pearson": float(metrics.pearson(y, guess)),
                "cv_r2": float(metrics.r2(y, guess)),
                "interval_coverage": intervals.coverage(y - guess, folds[known]),
            }
        )
    return pd.DataFrame(rows, index=pd.Index(rated.columns, name="trait"))


def summarise(
    rated: pd.DataFrame, predicted: Floats, scores: pd.DataFrame, choices: list[dict[str, float]]
) -> list[TraitSummary]:
    return [
        TraitSummary(
            name=str(trait),
            column=index,
            mean=float(column.mean()),
            sd=float(column.std()),
            percentiles=[float(f"{v:.6g}") for v in np.nanpercentile(column, PERCENTILES)],
            half_width=intervals.half_width(column.to_numpy() - predicted[:, index]),
            scores={key: float(f"{v:.8g}") for key, v in scores.loc[trait].dropna().items()},
            choices=choices[index],
        )
        for index, (trait, column) in enumerate(rated.items())
    ]


def feature_block(name: str, recipe: Recipe, matrix: Floats, weights: Floats) -> FeatureBlock:
    centre = mean_row(matrix)
    distances = [np.linalg.norm(row - centre) for band in bands(matrix) for row in band]
    reach = float(f"{np.percentile(distances, 99):.6g}")
    return FeatureBlock(name, recipe, weights.astype(np.float32), centre, reach)


def fit_and_score(
    study: dict[str, Any],
    problem: Problem,
    solver: Solver,
    recipes: Mapping[str, Recipe],
    rated: pd.DataFrame,
    folds: Indices,
    evaluation: EvaluationSettings,
) -> Outcome:
    """The fit is called by the problem's label. `rated` names the problem's faces and traits."""
    repeated = score_splits(problem, solver, evaluation.repeats, evaluation.seed)
    predicted = predict_folds(problem, solver, folds)
    scores = score_table(rated, predicted, folds, repeated)
    count = problem.ratings.shape[1]
    weights = [np.zeros((design.matrix.shape[1], count)) for design in problem.designs]
    knots = np.tile(_STRAIGHT[:, None], count)
    intercepts, curves, bent, sharing = np.zeros(count), Curves(knots, knots.copy()), False, []
    choices: list[dict[str, float]] = [{} for _ in range(count)]
    labels = {f"weight_{index}": f"weight_{features}" for index, features in enumerate(recipes)}
    for rows, traits in problem.parts():
        fit = problem.fit(solver, rows, traits)
        if approximation := fit.kernels[0].approximation:
            study = study | {"approximation": approximation}
        parts, intercepts[traits] = fit.primal()
        for whole, part in zip(weights, parts, strict=True):
            whole[:, traits] = part
        if fit.curves:
            curves.knots[:, traits], curves.heights[:, traits] = vars(fit.curves).values()
            bent = True
        if fit.sharing:
            sharing.append((traits, fit.sharing))
        for index, trait in enumerate(traits):
            chosen = fit.choices.items()
            choices[trait] = {labels.get(k, k): float(f"{v[index]:.6g}") for k, v in chosen}
    if "approximation" in study:
        log.warning(
            f"{problem.label} is approximate: it uses {study['approximation']}. All their ratings "
            "are fitted, and its scores are those of this approximate fit."
        )
    blocks = [
        feature_block(features, recipe, design.matrix, w)
        for (features, recipe), design, w in zip(
            recipes.items(), problem.designs, weights, strict=True
        )
    ]
    summaries, bends = summarise(rated, predicted, scores, choices), curves if bent else None
    model = FittedModel(problem.label, study, summaries, blocks, intercepts, bends, sharing)
    return Outcome(model, pd.DataFrame(predicted, rated.index, rated.columns), scores)

"""Fitting and scoring a study's models."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from socialcore.analysis.resampling import number_people
from socialcore.config.evaluation import EvaluationSettings
from socialcore.files import read_json
from socialcore.models.build import fit_all_faces, score_table
from socialcore.regression import splits
from socialcore.regression.evaluation import predict_folds, score_splits
from socialcore.regression.fit import Method
from socialcore.regression.fusion import fit_fusion
from socialcore.regression.paper import fit_paper
from socialcore.regression.ridge import fit_ridge
from socialcore.steps.fit_files import FitFiles, load_problem, read_folds
from socialcore.tables import read_by_face, read_table, write_table

_METHODS: dict[str, Method] = {"paper": fit_paper, "ridge": fit_ridge, "fusion": fit_fusion}
_SHARES = (1 / 16, 1 / 8, 1 / 4, 1 / 2)
_FEWEST_PEOPLE = 8


def assign_folds(faces: Path, evaluation: EvaluationSettings, folds: Path) -> None:
    """Folds are dealt to all rated images, so that leaving one out moves no other."""
    table = read_table(faces)
    table = table[~table["status"].isin(["no image", "no rating"])]
    table["fold"] = splits.assign_folds(number_people(table["identity"]), evaluation.seed)
    write_table(folds, table.loc[table["status"] == "ok", ["face", "fold"]])


def fit_models(
    *,
    name: str,
    method: str,
    study: Path,
    faces: Path,
    ratings: Path,
    folds: Path,
    features: list[Path],
    evaluation: EvaluationSettings,
    **outputs: Path,
) -> None:
    problem, rated, recipes = load_problem(faces, ratings, features, name)
    solver = partial(fit_fusion, share=True) if name == "fusion-accurate" else _METHODS[method]
    fold = read_folds(folds)
    repeated = score_splits(problem, solver, evaluation.repeats, evaluation.seed)
    predicted = predict_folds(problem, solver, fold)
    held_out = (rated, predicted, score_table(rated, predicted, fold, repeated))
    model = fit_all_faces(name, read_json(study), problem, solver, recipes, held_out)
    FitFiles(**outputs).write(model, method, held_out)


def trace_learning_curve(
    name: str,
    faces: Path,
    ratings: Path,
    folds: Path,
    features: list[Path],
    predictions: Path,
    curve: Path,
) -> None:
    """The ten-fold r of `fusion` when it is fitted on a share of each fold's training faces."""
    problem, rated, _ = load_problem(faces, ratings, features, "Learning curve")
    fold = read_folds(folds)
    fewest = min(len(np.unique(problem.people[rows])) for rows, _ in problem.parts())
    shares = [share for share in _SHARES if 0.9 * share * fewest >= _FEWEST_PEOPLE]
    points = {share: predict_folds(problem, fit_fusion, fold, share) for share in shares}
    points[1] = read_by_face(predictions).to_numpy()
    tables = []
    for share, predicted in points.items():
        scores = score_table(rated, predicted, fold, None)
        size = round(0.9 * share * len(rated))
        columns = {"features": name, "training_faces": size, "pearson": scores["cv_pearson"]}
        tables.append(pd.DataFrame(columns).reset_index())
    write_table(curve, pd.concat(tables)[["features", "trait", "training_faces", "pearson"]])

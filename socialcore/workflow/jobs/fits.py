"""Fitting and scoring a study's models."""

import pandas as pd

from socialcore.common.errors import SocialcoreError
from socialcore.common.files import slugs, write_json
from socialcore.common.settings import AnalysisSettings, EvaluationSettings
from socialcore.common.tables import read_table, write_table
from socialcore.models.file import read_model, write_model
from socialcore.models.methods import READY_ROW, preferred
from socialcore.studies.analysis.champions import choose_champions
from socialcore.studies.analysis.planning import learning_curve
from socialcore.studies.analysis.pooling import compare_pooling
from socialcore.studies.analysis.resampling import Bootstrap
from socialcore.studies.champion import ALL_TRAITS
from socialcore.studies.fit_files import list_out_of_date, write_fit
from socialcore.studies.fitting import Task, fit_sample
from socialcore.studies.folder import StudyFolder
from socialcore.studies.informed import choose_prior, obstacle, ready_scores


def choose_fits(folder: StudyFolder, task: Task) -> None:
    write_json(folder.ready_choice, choose_prior(folder, str(task.prior)))


def predict_ready(folder: StudyFolder, task: Task) -> None:
    if reason := obstacle(folder, str(task.prior)):
        raise SocialcoreError(reason)
    write_table(folder.predictions(READY_ROW), ready_scores(folder, str(task.prior)).reset_index())


def assign_folds(folder: StudyFolder, evaluation: EvaluationSettings) -> None:
    write_table(folder.folds, folder.deal_folds(evaluation.seed).reset_index(name="fold"))


def fit_models(folder: StudyFolder, task: Task, evaluation: EvaluationSettings) -> None:
    write_fit(folder, fit_sample(folder, task, folder.fold, evaluation))


def export_model(folder: StudyFolder, fit: str, trait: str) -> None:
    model = read_model(folder.model(fit))
    traits = {slug: name for name, slug in slugs(model.traits).items()}
    if trait not in traits:
        raise SocialcoreError(f"No trait has {trait}.npz. Choose from {', '.join(traits)}.")
    write_model(folder.trait_model(fit, trait), model.select([traits[trait]]))


def gather_metrics(folder: StudyFolder, fits: list[str], settings: AnalysisSettings) -> None:
    write_table(folder.metrics, pd.concat(read_table(folder.scores(fit)) for fit in fits))
    predictions, bootstrap = (
        {fit: folder.predicted(fit) for fit in fits},
        Bootstrap(folder.people, settings),
    )
    chosen = choose_champions(folder.rated, predictions, preferred(fits), bootstrap)
    table = pd.DataFrame({"trait": [*folder.rated, ALL_TRAITS], "features": chosen})
    write_table(folder.champions, table)
    list_out_of_date(folder)


def trace_learning_curve(folder: StudyFolder, task: Task, settings: AnalysisSettings) -> None:
    (problem, solver, *_), whole = task.load(folder), folder.predicted(task.fit)
    curve = learning_curve(problem, solver, folder.fold, whole, Bootstrap(folder.people, settings))
    write_table(folder.analysis("learning_curve"), curve)


def compare_pooled(folder: StudyFolder, task: Task, settings: AnalysisSettings) -> None:
    (problem, solver, *_), pooled = task.load(folder), folder.predicted(task.fit)
    table = compare_pooling(problem, solver, folder.fold, folder.members, pooled, settings)
    write_table(folder.analysis("pooling"), table)

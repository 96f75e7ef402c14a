"""Fitting and scoring a study's models."""

import pkgutil
from typing import Any

import pandas as pd
from pydantic import BaseModel

from socialcore.analysis.champions import choose_champions
from socialcore.analysis.learning import learning_curve
from socialcore.analysis.pooling import compare_pooling
from socialcore.analysis.resampling import Bootstrap
from socialcore.config.analysis import AnalysisSettings, EvaluationSettings
from socialcore.config.recipe import Recipe
from socialcore.errors import SocialcoreError
from socialcore.files import write_json
from socialcore.fits.build import fit_and_score
from socialcore.fits.methods import READY_ROW, preferred
from socialcore.models.file import read_model
from socialcore.models.wording import describe_counterparts
from socialcore.progress import say
from socialcore.regression.evaluation import Problem
from socialcore.regression.fit import Solver
from socialcore.results.champion import ALL_TRAITS
from socialcore.results.fit_files import list_out_of_date, load_problem, write_fit, write_trait
from socialcore.results.folder import StudyFolder
from socialcore.results.informed import counterparts_in, obstacle, ready_scores, start_from
from socialcore.results.slugs import slugs
from socialcore.tables import read_table, write_table


class Task(BaseModel):
    fit: str
    solver: str
    features: list[str]
    prior: str | None

    def load(
        self, folder: StudyFolder
    ) -> tuple[Problem, Solver, dict[str, Recipe], dict[str, Any]]:
        """The last is what the model records of the study."""
        problem, recipes = load_problem(folder, self.features, self.fit)
        problem, about = start_from(folder, problem, self.prior) if self.prior else (problem, {})
        return problem, pkgutil.resolve_name(self.solver), recipes, folder.about | about


def choose_fits(folder: StudyFolder, task: Task) -> None:
    ready = str(task.prior)
    names = {} if (reason := obstacle(folder, ready)) else counterparts_in(folder, ready)
    say(note := reason or describe_counterparts(folder.study.traits, names))
    write_json(folder.ready_choice, {"usable": not reason, "note": note, "counterparts": names})


def predict_ready(folder: StudyFolder, task: Task) -> None:
    if reason := obstacle(folder, str(task.prior)):
        raise SocialcoreError(reason)
    write_table(folder.predictions(READY_ROW), ready_scores(folder, str(task.prior)).reset_index())


def assign_folds(folder: StudyFolder, evaluation: EvaluationSettings) -> None:
    write_table(folder.folds, folder.deal_folds(evaluation.seed).reset_index(name="fold"))


def fit_models(folder: StudyFolder, task: Task, evaluation: EvaluationSettings) -> None:
    problem, solver, recipes, about = task.load(folder)
    write_fit(
        folder,
        fit_and_score(about, problem, solver, recipes, folder.rated, folder.fold, evaluation),
    )


def export_model(folder: StudyFolder, fit: str, trait: str) -> None:
    model = read_model(folder.model(fit))
    traits = {slug: name for name, slug in slugs(model.traits).items()}
    if trait not in traits:
        raise SocialcoreError(f"No trait has {trait}.npz. Choose from {', '.join(traits)}.")
    write_trait(folder, model, traits[trait], trait)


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

"""The one path from a study's sample to a model, for the workflow and the Python API alike."""

import pkgutil
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from pydantic import BaseModel

from socialcore.common.arrays import Indices
from socialcore.common.errors import SocialcoreError
from socialcore.common.recipe import Recipe
from socialcore.common.settings import EvaluationSettings
from socialcore.models.build import Outcome, fit_and_score
from socialcore.models.evaluation import Problem
from socialcore.models.model import FittedModel, mark_photos
from socialcore.models.solvers.fit import Solver
from socialcore.models.solvers.kernels import Design
from socialcore.studies.analysis.pooling import require_one_direction
from socialcore.studies.identity import MIN_PEOPLE
from socialcore.studies.informed import start_from
from socialcore.studies.sample import Sample


class Task(BaseModel):
    """One fit to make: its name, and what its method's record says of it."""

    fit: str
    solver: str
    features: list[str]
    prior: str | None

    def load(self, sample: Sample) -> tuple[Problem, Solver, dict[str, Recipe], dict[str, Any]]:
        """The arrays, the solver, the recipes, and what the model records of the study."""
        problem, recipes = load_problem(sample, self.features, self.fit)
        problem, about = start_from(sample, problem, self.prior) if self.prior else (problem, {})
        return problem, pkgutil.resolve_name(self.solver), recipes, sample.about | about


def fit_sample(
    sample: Sample, task: Task, folds: Indices, evaluation: EvaluationSettings
) -> Outcome:
    """The model of all the sample's faces, with its held-out predictions and scores."""
    problem, solver, recipes, about = task.load(sample)
    if sample.study.pool:
        traits = list(sample.rated)
        require_one_direction(problem, solver, sample.members, traits, sample.study.reverse)
    return fit_and_score(about, problem, solver, recipes, sample.rated, folds, evaluation)


def load_problem(
    sample: Sample, features: Sequence[str], label: str
) -> tuple[Problem, dict[str, Recipe]]:
    """The arrays to fit, and each feature set's recipe."""
    for trait, column in sample.rated.items():
        if (count := len(np.unique(sample.people[column.notna()]))) < MIN_PEOPLE:
            raise SocialcoreError(
                f"Only {count} people with a usable image are rated on {trait!r}: too few to fit. "
                "See faces.csv, or leave the trait out with the study's `traits`."
            )
    matrices = {name: sample.features_of(name) for name in features}
    designs = [Design(m.matrix, m.recipe.standardise) for m in matrices.values()]
    recipes = {name: matrix.recipe for name, matrix in matrices.items()}
    sources = pd.factorize(sample.members)[0] if sample.study.pool else None
    return Problem(designs, sample.rated.to_numpy(), sample.people, label, sources=sources), recipes


def with_photos(model: FittedModel, sample: Sample) -> FittedModel:
    """The model with a record of its training photos, by which `check` leaves them out."""
    used = (row for row in sample.planned["rows"] if row["face"] in sample.used.index)
    photos = mark_photos(row["sha256"] for row in used)
    return replace(model, photos=photos, thumbprints=list(sample.persons.get("thumbprint", [])))

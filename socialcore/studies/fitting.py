"""The one path from a study's sample to a model, for the workflow and the Python API alike."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from socialcore.common.errors import SocialcoreError
from socialcore.common.settings import EvaluationSettings
from socialcore.common.tables import write_table
from socialcore.features.matrix import FeatureMatrix
from socialcore.models.build import Outcome, fit_and_score
from socialcore.models.evaluation import Problem
from socialcore.models.file import write_model
from socialcore.models.methods import solver_of
from socialcore.models.model import FittedModel, mark_photos
from socialcore.models.solvers.kernels import Design
from socialcore.studies.analysis.pooling import require_one_direction
from socialcore.studies.identity import MIN_PEOPLE
from socialcore.studies.info import checksums_of
from socialcore.studies.informed import describe_prior, start_from
from socialcore.studies.sample import Sample

Matrices = Mapping[str, FeatureMatrix]
"""The feature matrices of a sample's faces, by their feature sets' names."""


def fit_sample(
    sample: Sample, fit: str, matrices: Matrices, prior: str | None, evaluation: EvaluationSettings
) -> Outcome:
    """Return the model of all the sample's faces, with its held-out predictions and scores.

    `prior` names the shipped model that the fit starts from, if it does.
    """
    problem = make_problem(sample, fit, matrices, prior)
    solver = solver_of(fit)
    if sample.info.pool:
        traits = list(sample.rated)
        require_one_direction(problem, solver, sample.members, traits, sample.info.reverse)
    about = sample.about | ({"prior": describe_prior(sample, prior)} if prior else {})
    recipes = {name: stored.recipe for name, stored in matrices.items()}
    outcome = fit_and_score(about, problem, solver, recipes, sample.rated, sample.folds, evaluation)
    return outcome._replace(model=with_photos(outcome.model, sample))


def make_problem(sample: Sample, fit: str, matrices: Matrices, prior: str | None = None) -> Problem:
    """Return the arrays to fit."""
    for trait, column in sample.rated.items():
        if (count := len(np.unique(sample.people[column.notna()]))) < MIN_PEOPLE:
            raise SocialcoreError(
                f"Only {count} people with a usable image are rated on {trait!r}: too few to fit. "
                "See faces.csv, or leave the trait out with the study's `traits`."
            )
    designs = []
    for name, stored in matrices.items():
        if stored.faces != list(sample.rated.index):
            raise SocialcoreError(
                f"features/{name}.npz holds the features of other faces. Delete it, and run the "
                "workflow again."
            )
        designs.append(Design(stored.matrix, stored.recipe.standardise))
    sources = pd.factorize(sample.members)[0] if sample.info.pool else None
    problem = Problem(designs, sample.rated.to_numpy(), sample.people, fit, sources=sources)
    return start_from(sample, problem, prior, matrices) if prior else problem


def with_photos(model: FittedModel, sample: Sample) -> FittedModel:
    """Return the model with a record of its training photos, by which `check` leaves them out."""
    checksums = checksums_of(sample.plan, sample.persons.index)
    photos = mark_photos(checksum for each in checksums for checksum in each)
    return replace(
        model,
        photos=photos,
        thumbprints=list(sample.persons["thumbprint"]),
        fingerprints=list(sample.persons["fingerprint"]),
    )


def write_fit(outcome: Outcome, files: Any) -> None:
    """Write a fit to these files: `model`, `predictions`, `standardised` and `scores`."""
    model, predictions, standardised, scores = outcome
    write_model(files.model, model)
    write_table(files.predictions, predictions.reset_index())
    write_table(files.standardised, standardised.reset_index())
    table = scores.reset_index().assign(simulated=model.study["simulated"])
    table.insert(0, "features", model.fit)
    write_table(files.scores, table)

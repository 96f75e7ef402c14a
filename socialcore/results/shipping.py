"""Fitting a shipped model on OMI's results folder, by its fixed recipe."""

import pkgutil

import numpy as np

from socialcore.config.analysis import EvaluationSettings
from socialcore.config.recipe import Recipe
from socialcore.features.resolve import resolve
from socialcore.fits.build import fit_and_score
from socialcore.fits.priors import words_prior
from socialcore.models.model import FittedModel
from socialcore.models.shipped import SHIPPED
from socialcore.models.wording import is_protected
from socialcore.regression.evaluation import Problem
from socialcore.regression.kernels import Design
from socialcore.regression.splits import assign_folds
from socialcore.results.folder import StudyFolder
from socialcore.results.images import StudyImages


def fit_shipped(folder: StudyFolder, name: str, device: str) -> FittedModel:
    """Without the guesses at protected characteristics, and scored on the published folds."""
    shipped, images = SHIPPED[name], StudyImages(folder)
    rated = folder.rated[[trait for trait in folder.rated if not is_protected(trait)]]
    recipes = {key: resolve(Recipe.from_json(entry)) for key, entry in shipped.feature_sets.items()}
    designs = [
        Design(images.matrix(f"{name}-{key}", recipe, device, rated.index), recipe.standardise)
        for key, recipe in recipes.items()
    ]
    prior = words_prior(next(iter(recipes.values())), designs, list(rated))
    problem = Problem(designs, rated.to_numpy(), np.arange(len(rated)), name, prior)
    solver, folds = pkgutil.resolve_name(shipped.solver), assign_folds(problem.people)
    about = folder.study.for_models
    return fit_and_score(about, problem, solver, recipes, rated, folds, EvaluationSettings()).model

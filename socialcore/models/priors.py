"""What a method starts from: the ready model's scores, or for that model itself, words."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from socialcore.common.errors import SocialcoreError
from socialcore.common.recipe import Recipe
from socialcore.models.derived import text_directions
from socialcore.models.file import read_model
from socialcore.models.model import FittedModel
from socialcore.models.shipped import SHIPPED
from socialcore.models.solvers.fit import Prior
from socialcore.models.solvers.kernels import Design
from socialcore.models.vocabulary import WORDS


@cache
def shipped_model(name: str) -> FittedModel:
    return read_model(SHIPPED[name].model)


def check_features(model: FittedModel, recipes: Mapping[str, Recipe]) -> None:
    """Stop unless these are the model's recipes, but for padding or a network in a folder."""
    for block in model.blocks:
        own = replace(recipes[block.name], pad=block.recipe.pad)
        place = {key: getattr(block.recipe, key) for key in ("network", "revision", "sha256")}
        if (replace(own, **place) if "network" in (own.sha256 or {}) else own) != block.recipe:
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
    weights, recipes = [b.weights for b in chosen.blocks], [b.recipe for b in chosen.blocks]
    derived = len(chosen.traits) - len(model.traits)
    return Prior.on(designs, weights, np.array(columns), _shares(recipes), derived)


def words_prior(
    recipes: Sequence[Recipe], designs: Sequence[Design], traits: Sequence[str]
) -> Prior:
    """Return each trait's text score: the sum of the towers' standardised ones.

    A tower's embedding of the face is the last part of its design.
    """
    weights = [np.zeros((design.matrix.shape[1], len(WORDS))) for design in designs]
    for recipe, design, own in zip(recipes, designs, weights, strict=True):
        if recipe.kind == "network":
            directions = text_directions(recipe, list(WORDS.values()))
            own[-len(directions) :] = directions
            own /= (design.matrix[:, -len(directions) :] @ directions).std(axis=0)
    columns = [list(WORDS).index(trait) if trait in WORDS else -1 for trait in traits]
    return Prior.on(designs, weights, np.array(columns), _shares(recipes))


def _shares(recipes: Sequence[Recipe]) -> list[float]:
    return [10 if recipe.kind == "network" else 1 for recipe in recipes]

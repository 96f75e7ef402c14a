"""The ready models' words for each trait, and what a text tower makes of them.

The words are model-labelled: written down from their meanings, and fitted to no ratings.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from socialcore.common.arrays import Floats
from socialcore.common.recipe import Recipe
from socialcore.models.derived import text_directions
from socialcore.models.model import Lexicon
from socialcore.models.priors import kernel_shares
from socialcore.models.solvers.fit import Prior
from socialcore.models.solvers.kernels import Design

# For each rated trait, words for much of it and for little of it. Traits that can simply be seen,
# such as age, and those that depend on the rater have none.
WORDS = {
    "attractive": (
        "attractive, beautiful, good-looking, gorgeous",
        "unattractive, ugly, plain-looking, homely",
    ),
    "dominant": ("dominant, assertive, powerful, intimidating", "submissive, timid, weak, meek"),
    "smart": (
        "smart, intelligent, educated, competent",
        "stupid, unintelligent, uneducated, incompetent",
    ),
    "trustworthy": ("trustworthy, honest, kind, sincere", "untrustworthy, dishonest, mean, shifty"),
    "alert": ("alert, awake", "tired, sleepy"),
    "cute": ("cute, adorable", "stern, harsh"),
    "dorky": ("dorky, nerdy", "cool, stylish"),
    "electable": ("statesmanlike, professional", "amateurish, unprofessional"),
    "memorable": ("memorable, striking", "forgettable, bland"),
    "outgoing": ("outgoing, sociable", "shy, introverted"),
    "privileged": ("privileged, wealthy", "underprivileged, poor"),
    "smug": ("smug, arrogant", "humble, modest"),
    "well-groomed": ("well-groomed, neat", "unkempt, scruffy"),
}
# The same for each derived trait.
DERIVED_WORDS = {
    "approachable": ("approachable", "unapproachable"),
    "calm": ("calm, gentle", "aggressive, hostile"),
    "caring": ("caring, kind", "uncaring, cold-hearted"),
    "common": ("ordinary", "unusual"),
    "competent": ("competent", "incompetent"),
    "confident": ("confident", "insecure, timid"),
    "emotStable": ("level-headed", "unstable"),
    "emotional": ("expressive", "unemotional"),
    "friendly": ("friendly", "unfriendly"),
    "humble": ("humble, modest", "smug, arrogant"),
    "intelligent": ("intelligent, smart", "unintelligent, stupid"),
    "interesting": ("interesting, striking", "boring, bland"),
    "kind": ("kind, gentle", "mean, harsh"),
    "likeable": ("likeable", "unlikeable"),
    "normal": ("normal", "weird"),
    "responsible": ("responsible", "irresponsible"),
    "sociable": ("outgoing, friendly", "shy, unfriendly"),
    "threatening": ("threatening, hostile", "harmless, gentle"),
    "warm": ("warm-hearted, friendly", "cold-hearted, unfriendly"),
}
_PENALTY = 3


def words_prior(
    recipes: Sequence[Recipe], designs: Sequence[Design], traits: Sequence[str]
) -> Prior:
    """Return each trait's text score: the sum of the towers' standardised ones.

    A tower's embedding of the face is the last part of its design.
    """
    weights = [np.zeros((design.matrix.shape[1], len(WORDS))) for design in designs]
    for recipe, design, on_features in zip(recipes, designs, weights, strict=True):
        if recipe.kind == "network":
            directions = text_directions(recipe, list(WORDS.values()))
            text_scores = design.matrix[:, -len(directions) :] @ directions
            on_features[-len(directions) :] = directions
            on_features /= text_scores.std(axis=0)
    columns = [list(WORDS).index(trait) if trait in WORDS else -1 for trait in traits]
    return Prior.on(designs, weights, np.array(columns), kernel_shares(recipes))


def learn_lexicon(embeddings: Floats, ratings: Floats, adults: Floats) -> Lexicon:
    """Return the lexicon of OMI's faces' embeddings and ratings, and of real adults' values."""
    z = (ratings - ratings.mean(axis=0)) / ratings.std(axis=0)
    on_ratings = np.linalg.solve(z.T @ z + _PENALTY * np.eye(z.shape[1]), z.T @ embeddings).T
    factors = (adults - adults.mean(axis=0)) / np.sqrt(len(adults) - 1)
    return Lexicon(on_ratings, adults.mean(axis=0), factors, np.zeros(adults.shape[1]))


def reduce_lexicon(lexicon: Lexicon, count: int) -> Lexicon:
    """Return the lexicon with its leading factors alone, from which no one face can be told."""
    rated = lexicon.on_ratings.shape[1]
    halves = np.split(lexicon.factors, [rated], axis=1)
    balanced = np.hstack([half / np.linalg.norm(half) for half in halves])
    factors = np.linalg.svd(balanced, full_matrices=False)[0][:, :count].T @ lexicon.factors
    lost = np.square(lexicon.factors).sum(axis=0) - np.square(factors).sum(axis=0)
    return replace(lexicon, factors=factors, rest=lexicon.rest + lost)

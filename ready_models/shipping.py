"""Making a shipped model, by its fixed recipe, from OMI and from real adults."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from ready_models.builds import BUILDS
from ready_models.compact import write_compact
from ready_models.dress import dress
from ready_models.text_ridge import fit_text_ridge
from ready_models.words import DERIVED_WORDS, learn_lexicon, reduce_lexicon, words_prior
from ready_models.yardstick import real_adults, with_intervals
from socialcore.common.arrays import Floats
from socialcore.common.progress import batched, track
from socialcore.common.recipe import Recipe
from socialcore.common.settings import EvaluationSettings
from socialcore.features.extractors import make_extractor
from socialcore.features.resolve import resolve
from socialcore.models.build import fit_and_score
from socialcore.models.derived import Terms, terms_of, with_terms
from socialcore.models.evaluation import Problem
from socialcore.models.model import FittedModel
from socialcore.models.solvers.kernels import Design
from socialcore.models.splits import assign_folds
from socialcore.models.vocabulary import DERIVED, OPPOSITES, mix_of
from socialcore.models.wording import is_protected
from socialcore.studies.images import StudyImages, make_plan
from socialcore.studies.info import StudyInfo
from socialcore.studies.sample import Sample

_FACTORS = 16  # of real adults' embeddings, which a model keeps


def fit_shipped(sample: Sample, images: StudyImages, name: str, device: str) -> FittedModel:
    """Fit the rated traits but the protected ones, and score them on OMI's published folds."""
    build = BUILDS[name]
    rated = sample.rated[[trait for trait in sample.rated if not is_protected(trait)]]
    recipes = {key: resolve(Recipe.from_json(entry)) for key, entry in build.feature_sets.items()}
    every = build.dress_every
    dressed = list(range(0, len(rated), every)) if every else []
    designs = []
    for key, recipe in recipes.items():
        rows = [images.matrix(f"{name}-{key}", recipe, device, rated.index)]
        faces = zip(
            track(dressed, "Dressed faces"), images.faces(rated.index[dressed]), strict=True
        )
        stimuli = (dress(face, np.random.default_rng(row)) for row, face in faces)
        rows += make_extractor(recipe, device)(batched(stimuli, 8))
        designs.append(Design(np.vstack(rows), recipe.standardise))
    people = np.array([*range(len(rated)), *dressed])
    prior = words_prior(list(recipes.values()), designs, list(rated))
    is_dressed = np.arange(len(people)) >= len(rated)
    rated = rated.iloc[people]
    problem = Problem(designs, rated.to_numpy(), people, name, prior, unscored=is_dressed)
    solver = partial(fit_text_ridge, lean=build.lean)
    about = sample.info.for_models
    folds = assign_folds(people)
    model = fit_and_score(about, problem, solver, recipes, rated, folds, EvaluationSettings()).model
    if not every:
        return model
    weights, shift = _rounded([block.weights for block in model.blocks], model)
    blocks = [replace(b, weights=w) for b, w in zip(model.blocks, weights, strict=True)]
    return replace(model, blocks=blocks, intercepts=model.intercepts + shift)


def _rounded(weights: Sequence[Floats], model: FittedModel) -> tuple[list[Floats], Floats]:
    """Round each block's weights to a fifth of their size, so that the file compresses.

    Over thousands of features the errors cancel, but for a shift, which is returned to be added.
    """
    rounded = []
    shift = np.zeros(weights[0].shape[1])
    for exact, block in zip(weights, model.blocks, strict=True):
        used = exact[exact.any(axis=1)]
        step = 2 ** np.floor(np.log2(used.std(axis=0) / 4)) if len(used) else 1
        rounded.append((exact / step).round() * step + 0.0)  # which has no negative zeros
        shift += block.centre @ (exact - rounded[-1]).astype(float)
    return rounded, shift


def write_shipped(
    path: Path, model: FittedModel, sample: Sample, images: StudyImages, data: Path, device: str
) -> None:
    """Write a model with its derived traits, all measured against the real studies in `data`."""
    files = real_adults(data)
    matches = pd.DataFrame({"face": files, "file": files, "status": "ok"})
    plan = make_plan(StudyInfo("", "", images=str(data)), matches, len(files))
    real = StudyImages(plan, images.store.cache)
    adults = [real.matrix(block.name, block.recipe, device, files) for block in model.blocks]
    towers = [block for block in model.blocks if block.recipe.kind == "network"]
    ids = sample.rated.index[: BUILDS[model.fit].lexicon_faces]
    omi = [images.matrix(f"{model.fit}-{b.name}", b.recipe, device, ids) for b in towers]
    model = model.among(scores := model.predict(adults), "real adults (the London Set)")
    standardised = (scores - scores.mean(axis=0)) / scores.std(axis=0, ddof=1)
    values = np.hstack([standardised, _embeddings(adults[: len(towers)])])
    ratings = sample.rated.loc[ids, model.traits].to_numpy()
    lexicon = learn_lexicon(_embeddings(omi), ratings, values)

    mixes = [np.array([mix_of(name).get(t, 0.0) for t in model.traits]) for name in DERIVED]
    words = [DERIVED_WORDS[name] for name in DERIVED]
    terms = terms_of(model, lexicon, words, mixes)
    text, shift = _rounded(terms.text, model)
    stored, mixing = with_terms(model, Terms(terms.mixes, text, terms.intercepts + shift))
    names = [*model.traits, *DERIVED]
    partners = [names.index(partner) for partner in OPPOSITES.values()]
    mixing = np.hstack([mixing, -mixing[:, partners]])
    intercepts = np.concatenate([stored.intercepts, 100 - stored.intercepts[partners]])
    blank = replace(model.summaries[0], scores={}, choices={}, source="derived")
    derived = [replace(blank, name=n, column=i) for i, n in enumerate([*names, *OPPOSITES])]
    count = len(model.summaries)
    stored = replace(stored, summaries=[*model.summaries, *derived[count:]], intercepts=intercepts)

    scores = stored.mixed(mixing).predict(adults)
    stored = stored.among(scores, model.study["among"])
    stored = with_intervals(stored, pd.DataFrame(scores, files, stored.traits), data)
    rated = stored.summaries[:count]
    others = stored.summaries[count:]
    finished = replace(
        stored, summaries=rated, derived=others, lexicon=reduce_lexicon(lexicon, _FACTORS)
    )
    write_compact(path, finished, mixing)


def _embeddings(towers: Sequence[Floats]) -> Floats:
    """Return each tower's embedding of the face, which is the last twelfth of its features."""
    return np.hstack([matrix[:, -matrix.shape[1] // 12 :] for matrix in towers])

"""A study beside the ready model: whether that can be used, and what it gives a fit."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from socialcore.common.errors import SocialcoreError
from socialcore.common.messages import log
from socialcore.common.recipe import Recipe
from socialcore.features.matrix import FeatureMatrix
from socialcore.models.evaluation import Problem
from socialcore.models.methods import READY_ROW
from socialcore.models.priors import check_features, model_prior, shipped_model
from socialcore.models.wording import describe_counterparts
from socialcore.studies.identity import MIN_PEOPLE
from socialcore.studies.sample import Sample
from socialcore.studies.traits import counterparts


def choose_prior(sample: Sample, ready: str, recipes: Mapping[str, Recipe]) -> dict[str, Any]:
    """Return whether a fit can start from the ready model (`usable`), from which of its traits
    (`counterparts`), and a `note` on that. `recipes` are the config's for that model's features.
    """
    try:
        _require_usable(sample, ready, recipes)
    except SocialcoreError as reason:
        log.warning(str(reason))
        return {"usable": False, "note": str(reason), "counterparts": {}}
    names = _counterparts(sample, ready)
    note = describe_counterparts(sample.info.traits, names)
    log.info(note)
    return {"usable": True, "note": note, "counterparts": names, "name": ready}


def start_from(
    sample: Sample, problem: Problem, ready: str, matrices: Mapping[str, FeatureMatrix]
) -> Problem:
    """Return the problem with the ready model's scores as its prior."""
    _require_usable(sample, ready, {name: stored.recipe for name, stored in matrices.items()})
    names = _counterparts(sample, ready)
    prior = model_prior(shipped_model(ready), problem.designs, list(sample.rated), names)
    return replace(problem, prior=prior, unscored=sample.in_omi)


def describe_prior(sample: Sample, ready: str) -> dict[str, Any]:
    """Return what a model records of the ready model that it started from."""
    about = {key: shipped_model(ready).study[key] for key in ("title", "citation", "licence")}
    return about | {"name": ready, "counterparts": _counterparts(sample, ready)}


def ready_scores(sample: Sample, ready: str, matrices: Mapping[str, FeatureMatrix]) -> pd.DataFrame:
    """Return the ready model's scores of the study's faces, left empty for OMI's photos."""
    _require_usable(sample, ready, {name: stored.recipe for name, stored in matrices.items()})
    model = shipped_model(ready)
    model = model.select([*model.traits, *_counterparts(sample, ready).values()])
    scores = model.predict([matrices[block.name].matrix for block in model.blocks])
    scores[sample.in_omi] = np.nan
    return pd.DataFrame(model.within_scale(scores), sample.rated.index, model.traits)


def as_predictions(
    scores: pd.DataFrame, rated: pd.DataFrame, names: Mapping[str, str]
) -> dict[str, pd.DataFrame]:
    """Return the ready model's scores as one more fit's predictions, if it has any counterpart."""
    table = pd.DataFrame({trait: scores[name] for trait, name in names.items()})
    return {READY_ROW: table.reindex_like(rated).astype(float)} if names else {}


def _counterparts(sample: Sample, ready: str) -> dict[str, str]:
    """Return the ready model's name for each of the study's traits that it has."""
    return counterparts(sample.info.traits, shipped_model(ready).all_traits, sample.info.like)


def _require_usable(sample: Sample, ready: str, recipes: Mapping[str, Recipe]) -> None:
    """Raise if neither the ready model nor a fit that starts from it can be scored on the study."""
    check_features(shipped_model(ready), recipes)
    for trait, column in sample.rated.items():
        new = len(np.unique(sample.people[column.notna() & ~sample.in_omi]))
        if sample.in_omi.any() and new < MIN_PEOPLE:
            rest = (
                "these are all" if sample.in_omi.all() else f"all but {new} people of {trait!r} are"
            )
            raise SocialcoreError(
                "The fit `informed` and the ready model's row are left out, since their scores "
                f"would be too good. The ready model {ready} was fitted on the ratings of OMI's "
                f"photos, and {rest} OMI's."
            )

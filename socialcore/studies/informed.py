"""A study beside the ready model: whether that can be used, and what it gives a fit."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from socialcore.common.errors import SocialcoreError
from socialcore.common.messages import log
from socialcore.models.evaluation import Problem
from socialcore.models.priors import check_features, model_prior, shipped_model
from socialcore.models.wording import describe_counterparts
from socialcore.studies.identity import MIN_PEOPLE
from socialcore.studies.sample import Sample
from socialcore.studies.traits import counterparts


def counterparts_in(sample: Sample, ready: str) -> dict[str, str]:
    """The ready model's name for each of the study's traits that it has."""
    return counterparts(sample.study.traits, shipped_model(ready).all_traits, sample.study.like)


def obstacle(sample: Sample, ready: str) -> str | None:
    """Why neither the ready model nor a fit that starts from it can be scored on this study."""
    model = shipped_model(ready)
    try:
        check_features(model, {block.name: sample.recipe_of(block.name) for block in model.blocks})
    except SocialcoreError as error:
        return str(error)
    for trait, column in sample.rated.items():
        new = len(np.unique(sample.people[column.notna() & ~sample.in_omi]))
        if sample.in_omi.any() and new < MIN_PEOPLE:
            rest = (
                "these are all" if sample.in_omi.all() else f"all but {new} people of {trait!r} are"
            )
            return (
                "`informed` and the ready model's row are left out, since their scores would be "
                "too good: the ready model was fitted on the ratings of OMI's photos, and "
                f"{rest} OMI's."
            )
    return None


def choose_prior(sample: Sample, ready: str) -> dict[str, Any]:
    """Whether a fit can start from the ready model (`usable`), from which traits, and a note."""
    names = {} if (reason := obstacle(sample, ready)) else counterparts_in(sample, ready)
    log.warning(note := reason or describe_counterparts(sample.study.traits, names))
    return {"usable": not reason, "note": note, "counterparts": names}


def start_from(sample: Sample, problem: Problem, ready: str) -> tuple[Problem, dict[str, Any]]:
    """The problem with its prior, and what the model records of that."""
    if reason := obstacle(sample, ready):
        raise SocialcoreError(reason)
    model, names = shipped_model(ready), counterparts_in(sample, ready)
    prior = model_prior(model, problem.designs, list(sample.rated), names)
    about = {key: model.study[key] for key in ("title", "citation", "licence")}
    about |= {"name": ready, "counterparts": names}
    return replace(problem, prior=prior, unscored=sample.in_omi), {"prior": about}


def ready_scores(sample: Sample, ready: str) -> pd.DataFrame:
    """The ready model's scores of the study's faces, left empty for OMI's photos."""
    model = shipped_model(ready)
    model = model.select([*model.traits, *counterparts_in(sample, ready).values()])
    scores = model.predict([sample.matrix_of(block.name) for block in model.blocks])
    scores[sample.in_omi] = np.nan
    return pd.DataFrame(scores.clip(*model.study["scale"]), sample.used.index, model.traits)


def as_predictions(
    scores: pd.DataFrame, rated: pd.DataFrame, names: Mapping[str, str]
) -> pd.DataFrame:
    """The ready model's scores under the study's names for its traits."""
    return (
        pd.DataFrame({trait: scores[name] for trait, name in names.items()})
        .reindex_like(rated)
        .astype(float)
    )

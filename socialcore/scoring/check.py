"""How well a model agrees with one's own raters, without the workflow."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from socialcore.analysis.resampling import Bootstrap
from socialcore.analysis.transfer import agreement
from socialcore.arrays import Floats, Mask
from socialcore.config.project import project_config
from socialcore.config.recipe import Recipe
from socialcore.errors import SocialcoreError
from socialcore.faces.thumbprints import are_copies
from socialcore.models.model import mark_photos
from socialcore.progress import say
from socialcore.ratings.names import listing
from socialcore.ratings.read import RatingSource
from socialcore.results.folder import study_of
from socialcore.results.identities import in_omi, in_study, morph_links
from socialcore.results.in_memory import cached_images
from socialcore.scoring.scorer import Scorer
from socialcore.scoring.sources import load_model
from socialcore.studies.lookalikes import find_people
from socialcore.studies.people import number_people
from socialcore.studies.study import given_study, load_study
from socialcore.studies.traits import counterparts

COLUMNS = ["trait", "model_trait", "faces", "pearson", "pearson_low", "pearson_high"]
FEWEST_FACES = 5


def check(
    images: str | Path, ratings: RatingSource, model: str | Path | Scorer = "ready", **keys: Any
) -> pd.DataFrame:
    """Measure how well a model agrees with your raters, on faces that it was not fitted on.

    Parameters
    ----------
    images : path
        The folder of the rated photos.
    ratings : path, DataFrame or Ratings
        The ratings, in any layout that `read_ratings` knows.
    model : str, path or Scorer
        What `load_model` takes or returns.
    **keys
        A study's keys in the config. `like` pairs your traits with the model's.

    Returns
    -------
    DataFrame
        For each trait that the model has too: `trait`, `model_trait`, `faces`, and `pearson` with
        its 95% interval `pearson_low` and `pearson_high`.

    Examples
    --------
    >>> socialcore.check("faces/", "ratings.csv", like={"Trust_mean": "trustworthy"})
    """
    settings, read = given_study(images, ratings, keys)
    study, config = load_study("mine", settings, read, FEWEST_FACES), project_config()
    for note in study.info.notes:
        say(note)
    scorer = model if isinstance(model, Scorer) else load_model(model, config.device)
    names = _pair_traits(study.info.traits, scorer.traits, study.info.like)
    results = config.results if Path(config.results).expanduser().is_dir() else None
    with cached_images(study.info, study.matches, results) as cached:
        statuses = cached.statuses()
        ids = pd.Index([face for face, status in statuses.items() if status == "ok"])
        _say_left_out("no usable face", [face for face in cached.images if face not in ids])
        _require(len(ids), f"have both a rating and a usable image in {images}")
        descriptor = Recipe("dlib_descriptor")
        descriptors = cached.matrix(descriptor.kind, descriptor, scorer.device, ids)
        checksums = [row["sha256"] for row in cached.rows if row["face"] in ids]
        seen = _seen(scorer, checksums, descriptors)
        seen |= are_copies(cached.thumbprints(ids), scorer.model.thumbprints)
        _say_left_out("the model was fitted on them, so they would flatter it", list(ids[seen]))
        _require(len(ids := ids[~seen]), "are new to the model")
        morphs = morph_links(cached, ids, descriptors[~seen]) if study.info.morphs else ()
        blocks = scorer.model.blocks
        features = [cached.matrix(b.name, b.recipe, scorer.device, ids) for b in blocks]
    scale = scorer.model.study["scale"] or (-np.inf, np.inf)
    scores = pd.DataFrame(scorer.model.predict(features).clip(*scale), ids, scorer.traits)

    named = number_people(study.matches.set_index("face")["identity"][ids])
    lookalikes = study.info.lookalikes and not scorer.model.study["simulated"]
    people = find_people(named, descriptors[~seen], lookalikes, morphs)
    bootstrap, rows = Bootstrap(people, config.analysis), []
    for trait, name in names.items():
        measured = agreement(study.means.loc[ids, trait], scores[name].to_numpy(), bootstrap)
        rows.append([trait, name, *(measured[key] for key in ("faces", "pearson", "low", "high"))])
    return pd.DataFrame(rows, columns=COLUMNS)


def _pair_traits(traits: list[str], known: list[str], like: Mapping[str, str]) -> dict[str, str]:
    names = counterparts(traits, known, like)
    cure = f"Pair them as in --like '{traits[-1]}={known[0]}'. The model has {', '.join(known)}."
    if not names:
        raise SocialcoreError(f"The model has none of the traits {listing(traits)}. {cure}")
    if others := [trait for trait in traits if trait not in names]:
        say(f"The model has no counterpart to {listing(others)}. Name one with --like.")
    return names


def _seen(scorer: Scorer, checksums: Sequence[str], descriptors: Floats) -> Mask:
    """Which faces the model was fitted on. Its results folder also knows their other photos."""
    model, folder = scorer.model, scorer.file and study_of(scorer.file)
    seen = np.isin(mark_photos(checksums), [] if model.photos is None else model.photos)
    if model.study["source"] == "omi" or "prior" in model.study:
        seen |= in_omi(descriptors)
    if folder and folder.info.exists() and folder.features("dlib_descriptor").exists():
        seen |= in_study(descriptors, folder)
    elif model.study["source"] != "omi":
        unknown = "its training photos" if model.photos is None else "resized training photos"
        unknown = "cropped copies or other photos of its people" if model.thumbprints else unknown
        say(f"Away from its results folder, the model cannot tell {unknown}: leave those out.")
    return seen


def _say_left_out(reason: str, faces: Sequence[str]) -> None:
    if faces:
        say(f"Left out ({reason}): {len(faces):,} faces, {listing(faces)}.")


def _require(count: int, condition: str) -> None:
    if count < FEWEST_FACES:
        raise SocialcoreError(f"Only {count} faces {condition}, and a check needs {FEWEST_FACES}.")

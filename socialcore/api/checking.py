"""How well a model agrees with one's own raters, without the workflow."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from socialcore.api.models import load_model
from socialcore.common.arrays import Floats, Mask
from socialcore.common.errors import SocialcoreError
from socialcore.common.messages import listed, log
from socialcore.common.recipe import Recipe
from socialcore.common.settings import project_config
from socialcore.faces.thumbprints import are_copies
from socialcore.models.model import mark_photos
from socialcore.models.wording import unrated_notes
from socialcore.ratings.read import RatingSource, read_ratings
from socialcore.scoring.scorer import Scorer
from socialcore.studies.analysis.accuracy import agreement
from socialcore.studies.analysis.raters import study_variances
from socialcore.studies.analysis.resampling import Bootstrap
from socialcore.studies.folder import study_of
from socialcore.studies.identities import in_omi, in_study, morph_links
from socialcore.studies.identity import number_people
from socialcore.studies.in_memory import cached_images
from socialcore.studies.lookalikes import find_people
from socialcore.studies.manipulation import check_manipulation
from socialcore.studies.study import Study, given_study, load_study
from socialcore.studies.traits import counterparts

COLUMNS = [
    *("trait", "model_trait", "faces", "pearson", "pearson_low", "pearson_high"),
    *("ceiling", "shift", "slope", "coverage", "source"),
]
FEWEST_FACES = 5
_RATINGS_THAT_SHOW_A_SCALE = 200


def check(
    images: str | Path, ratings: RatingSource, model: str | Path | Scorer = "ready", **keys: Any
) -> pd.DataFrame:
    """Measure how well a model agrees with your raters, on faces that it was not fitted on.

    Given a manifest, measure instead how the ratings change from step to step of its stimuli.

    Parameters
    ----------
    images : path
        The folder of the rated photos, or the manifest of `edit`, `morph` or `transform`.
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
        its 95% interval `pearson_low` and `pearson_high`. Then the `ceiling` that your raters'
        noise sets on r; on the model's scale, the `shift` of your means from its scores, their
        `slope` on its scores, and the `coverage` of its 90% intervals; and whether the model's
        trait is rated or derived (`source`).

        For a manifest, a row for each `step` of each `edited` trait, and each rated `trait`: its
        `role`, the number of `faces`, and their mean `change` from the step `against`, with its
        95% interval `change_low` and `change_high`.

    Examples
    --------
    >>> socialcore.check("faces/", "ratings.csv", like={"Trust_mean": "trustworthy"})
    """
    if Path(images).is_file():
        like = keys.pop("like", {})
        for note in (given := read_ratings(ratings, **keys)).notes:
            log.warning(note)
        return check_manipulation(Path(images), given, like)
    settings, read = given_study(images, ratings, keys)
    study, config = load_study("mine", settings, read, FEWEST_FACES), project_config()
    for note in study.info.notes:
        log.warning(note)
    scorer = model if isinstance(model, Scorer) else load_model(model, config.device)
    in_words = [name for name in study.info.like.values() if "/" in name]
    names = _pair_traits(study.info.traits, [*scorer.model.all_traits, *in_words], study.info.like)
    scorer = scorer.select(wanted := list(dict.fromkeys(names.values())))
    for note in unrated_notes(scorer.model):
        log.warning(note)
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
    scores = pd.DataFrame(scorer.model.predict(features).clip(*scale), ids, wanted)

    named = number_people(study.matches.set_index("face")["identity"][ids])
    lookalikes = study.info.lookalikes and not scorer.model.study["simulated"]
    people = find_people(named, descriptors[~seen], lookalikes, morphs)
    bootstrap, rows = Bootstrap(people, config.analysis), []
    rated = study.means.loc[ids, list(names)]
    variances = study_variances(study.trials, study.norms, rated, study.info.adjusted_for_leniency)
    rescaled = _on_the_models_scale(rated, study, scorer.model.study["scale"])
    for trait, name in names.items():
        summary = scorer.model.summaries[wanted.index(name)]
        measured = agreement(rated[trait], scores[name].to_numpy(), bootstrap)
        means = rated[trait] if name == "age" else rescaled[trait]  # which is in years
        errors = (means - scores[name]).dropna()
        rows.append(
            [
                *(trait, summary.name),
                *(measured[key] for key in ("faces", "pearson", "low", "high")),
                np.sqrt(variances[trait].reliability) if trait in variances else np.nan,
                errors.mean(),
                means.cov(scores[name]) / scores[name][errors.index].var(),
                (errors.abs() <= summary.half_width).mean(),
                summary.source,
            ]
        )
    return pd.DataFrame(rows, columns=COLUMNS)


def _on_the_models_scale(
    rated: pd.DataFrame, study: Study, target: Sequence[float] | None
) -> pd.DataFrame:
    """The means, stretched from the study's scale to the model's. NaN if the study's is unknown."""
    if target is None:
        return rated
    scale = study.info.scale
    ranges = study.trials.groupby("trait", observed=True)["rating"].agg(["min", "max", "size"])
    ranges = ranges[ranges.index.isin(rated.columns)]
    ends = ranges[["min", "max"]].round().drop_duplicates()
    if scale is None and len(ends) == 1 and ranges["size"].sum() >= _RATINGS_THAT_SHOW_A_SCALE:
        scale = tuple(ends.iloc[0])
        log.warning(
            f"The scale is taken to be {scale[0]:g} to {scale[1]:g}. If it is not, give --scale."
        )
    if scale is None:
        log.warning(
            "Give the ratings' --scale, to get the shift, the slope and the coverage as well."
        )
        return rated * np.nan
    return target[0] + (rated - scale[0]) * (target[1] - target[0]) / (scale[1] - scale[0])


def _pair_traits(traits: list[str], known: list[str], like: Mapping[str, str]) -> dict[str, str]:
    names = counterparts(traits, known, like)
    cure = f"Pair them as in --like '{traits[-1]}={known[0]}'. The model has {', '.join(known)}."
    if not names:
        raise SocialcoreError(f"The model has none of the traits {listed(traits)}. {cure}")
    if renamed := [f"{trait} with {name}" for trait, name in names.items() if trait != name]:
        log.warning(f"Compared by name, which --like overrules: {', '.join(renamed)}.")
    if others := [trait for trait in traits if trait not in names]:
        log.warning(f"The model has no counterpart to {listed(others)}. Name one with --like.")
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
        log.warning(
            f"Away from its results folder, the model cannot tell {unknown}: leave those out."
        )
    return seen


def _say_left_out(reason: str, faces: Sequence[str]) -> None:
    if faces:
        log.warning(f"Left out ({reason}): {len(faces):,} faces, {listed(faces)}.")


def _require(count: int, condition: str) -> None:
    if count < FEWEST_FACES:
        raise SocialcoreError(f"Only {count} faces {condition}, and a check needs {FEWEST_FACES}.")

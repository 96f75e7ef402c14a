"""How well a model agrees with the raters of a study that it was not fitted on."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from socialcore.common.arrays import Floats, Indices, Mask
from socialcore.common.errors import SocialcoreError
from socialcore.common.messages import listed, log
from socialcore.common.recipe import Recipe
from socialcore.common.settings import AnalysisSettings
from socialcore.common.tables import as_covariates
from socialcore.faces.find import NOT_HUMAN
from socialcore.faces.thumbprints import are_copies
from socialcore.models.evaluation import HeldOut
from socialcore.models.model import FittedModel, mark_photos
from socialcore.models.wording import unrated_notes
from socialcore.scoring.scorer import Scorer
from socialcore.studies.analysis.accuracy import agreement
from socialcore.studies.analysis.audit import audit_groups
from socialcore.studies.analysis.raters import study_variances
from socialcore.studies.analysis.resampling import Bootstrap, with_limits
from socialcore.studies.fingerprints import are_known
from socialcore.studies.grouping import in_omi, known_people
from socialcore.studies.images import StudyImages
from socialcore.studies.info import Plan, Study, checksums_of
from socialcore.studies.lookalikes import are_among, find_people
from socialcore.studies.morphs import morph_links
from socialcore.studies.results import known_faces
from socialcore.studies.sample import Sample
from socialcore.studies.traits import counterparts

FEWEST_FACES = 5
_RATINGS_THAT_SHOW_A_SCALE = 200
_MOST_MISSED = 0.25  # of a set of altered copies


def check_model(
    scorer: Scorer, study: Study, images: StudyImages, settings: AnalysisSettings, by_group: bool
) -> pd.DataFrame:
    """Return the table of `socialcore.check`: each trait that both have, then its groups."""
    for block in scorer.model.blocks:
        block.recipe.require_photos()
    info = study.info
    in_words = [name for name in info.like.values() if "/" in name]
    names = _pair_traits(info.traits, [*scorer.model.all_traits, *in_words], info.like)
    wanted = list(dict.fromkeys(names.values()))
    scorer = scorer.select(wanted)
    model = scorer.model
    for note in unrated_notes(model):
        log.warning(note)
    ids, people = _new_faces(scorer, study, images)
    features = [images.matrix(b.name, b.recipe, scorer.device, ids) for b in model.blocks]
    scores = pd.DataFrame(model.within_scale(model.predict(features)), ids, wanted)
    drawn = ids[list(map(scorer.is_no_human, images.faces(ids), *features))]
    _say_left_out(NOT_HUMAN, list(drawn))
    scores.loc[drawn] = np.nan

    bootstrap = Bootstrap(people, settings)
    rated = study.means.loc[ids, list(names)]
    variances = study_variances(study.trials, study.norms, rated, info.adjusted_for_leniency)
    rescaled = _on_the_models_scale(rated, study, model.study["scale"])
    rows = []
    for trait, name in names.items():
        summary = model.summaries[wanted.index(name)]
        measured = agreement(rated[trait], scores[name].to_numpy(), bootstrap)
        means = rated[trait] if name == "age" else rescaled[trait]  # which is in years
        errors = (means - scores[name]).dropna()
        rows.append(
            {
                "trait": trait,
                "model_trait": summary.name,
                "faces": measured["faces"],
                "pearson": measured["pearson"],
                "pearson_low": measured["low"],
                "pearson_high": measured["high"],
                "ceiling": np.sqrt(variances[trait].reliability) if trait in variances else np.nan,
                "shift": errors.mean(),
                "slope": means.cov(scores[name]) / scores[name][errors.index].var(),
                "coverage": (errors.abs() <= summary.half_width).mean(),
                "source": summary.source,
            }
        )
    table = pd.DataFrame(rows)
    if not by_group:
        return table
    groups = _compare_groups(study, rated, scores[list(names.values())].to_numpy(), bootstrap)
    groups = groups.merge(table[["trait", "model_trait", "source"]])
    return pd.concat([table, groups]).set_index(["covariate", "group"]).reset_index()


def _compare_groups(
    study: Study, rated: pd.DataFrame, scores: Floats, bootstrap: Bootstrap
) -> pd.DataFrame:
    """Return the audit of the study's groups. `scores` are (faces, traits), as `rated` is.

    The model and the raters have different scales, so each side is in its own standard deviations
    over the faces that both have.
    """
    covariates = as_covariates(study.groups).set_index("face").reindex(rated.index)
    if covariates.isna().all(axis=None):
        raise SocialcoreError("`groups` gives no group, such as a sex, for any checked face.")
    rated = rated.mask(np.isnan(scores))
    scores = np.where(rated.isna(), np.nan, scores)
    scores = scores / np.nanstd(scores, axis=0, ddof=1)
    audit = audit_groups(rated / rated.std(), HeldOut(scores, scores), covariates, bootstrap)
    log.info(
        "Each gap is a group's value minus that of the other faces, in standard deviations. The "
        "gaps are raters' impressions and the model's errors, never facts about groups of people."
    )
    return audit.drop(columns=with_limits("rmse"))


def measure_transfer(
    models: Sequence[FittedModel],
    target: Sample,
    matrices: Mapping[str, Floats],
    overlap: Mask,
    traits: Mapping[str, str],
) -> pd.DataFrame:
    """Return each model's agreement with another study's raters, a row a trait.

    `matrices` are of the target's faces, of which those in `overlap` are left out. `traits` pairs
    the models' names with the target's; by default, equal ones.
    """
    rated = target.rated
    traits = traits or {trait: trait for trait in models[0].traits if trait in rated}
    if not traits or set(traits.values()) - set(rated):
        raise SocialcoreError(
            f"`transfer.{target.info.name}` must map this study's traits to some of "
            f"{', '.join(rated)}, as in {{{models[0].traits[0]}: {rated.columns[0]}}}."
        )
    bootstrap = Bootstrap(target.people, AnalysisSettings())
    rows: list[dict[str, Any]] = []
    for model in (whole.select(list(traits)) for whole in models):
        predicted = model.predict([matrices[block.name] for block in model.blocks])
        seen = overlap | (target.in_omi & ("prior" in model.study))
        seen |= _in_record(model, target.plan, rated.index)
        predicted[seen] = np.nan
        for (trait, theirs), guess in zip(traits.items(), predicted.T, strict=True):
            names = {"features": model.fit, "trait": trait, "rated_as": theirs}
            left_out = {"left_out": int(rated[theirs][seen].count())}
            rows.append(names | agreement(rated[theirs], guess, bootstrap) | left_out)
    table = pd.DataFrame(rows)
    if most := table["left_out"].max():
        log.warning(
            f"{most:,} faces of {target.info.name} are left out, because the models were fitted "
            "on those photos or on the same people."
        )
    return table


def _new_faces(scorer: Scorer, study: Study, images: StudyImages) -> tuple[pd.Index, Indices]:
    """Return the usable faces that the model was not fitted on, and each one's person."""
    ids = pd.Index([face for face, status in images.statuses().items() if status == "ok"])
    _say_left_out("no usable face", [face for face in images.images if face not in ids])
    _require(len(ids), f"have both a rating and a usable image in {study.info.images}")
    descriptors = images.matrix("dlib_descriptor", Recipe("dlib_descriptor"), scorer.device, ids)
    seen = _seen(scorer, images, ids, descriptors)
    _say_left_out("the model was fitted on them, so they would flatter it", list(ids[seen]))
    ids = ids[~seen]
    _require(len(ids), "are new to the model")
    morphs = morph_links(images, ids, descriptors[~seen]) if study.info.morphs else ()
    named = known_people(study.info, study.matches.set_index("face")["identity"][ids], images)
    lookalikes = study.info.lookalikes and not scorer.model.study["simulated"]
    return ids, find_people(named, descriptors[~seen], lookalikes, morphs)


def _on_the_models_scale(
    rated: pd.DataFrame, study: Study, target: Sequence[float] | None
) -> pd.DataFrame:
    """Return the means, stretched from the study's scale to the model's. NaN if it is unknown."""
    if target is None:
        return rated
    scale = study.info.scale
    ranges = study.trials.groupby("trait")["rating"].agg(["min", "max", "size"])
    ranges = ranges[ranges.index.isin(rated.columns)]
    ends = ranges[["min", "max"]].round().drop_duplicates()
    if scale is None and len(ends) == 1 and ranges["size"].sum() >= _RATINGS_THAT_SHOW_A_SCALE:
        scale = tuple(ends.iloc[0])
        log.warning(
            f"The scale is taken to be {scale[0]:g} to {scale[1]:g}. If it is not, give `scale`."
        )
    if scale is None:
        log.warning(
            "The columns shift, slope and coverage are empty, because the ratings' scale is "
            "unknown. To fill them, give the ratings' `scale`."
        )
        return rated * np.nan
    return target[0] + (rated - scale[0]) * (target[1] - target[0]) / (scale[1] - scale[0])


def _pair_traits(traits: list[str], known: list[str], like: Mapping[str, str]) -> dict[str, str]:
    names = counterparts(traits, known, like)
    cure = f"Pair them as in `like={ {traits[-1]: known[0]} }`. The model has {', '.join(known)}."
    if not names:
        raise SocialcoreError(f"The model has none of the traits {listed(traits)}. {cure}")
    if renamed := [f"{trait} with {name}" for trait, name in names.items() if trait != name]:
        log.warning(
            f"These traits are compared because their names are alike: {', '.join(renamed)}. To "
            "pair them otherwise, use `like`."
        )
    if others := [trait for trait in traits if trait not in names]:
        log.warning(f"The model has no counterpart to {listed(others)}. Name one with `like`.")
    return names


def _seen(scorer: Scorer, images: StudyImages, ids: pd.Index, descriptors: Floats) -> Mask:
    """Return which faces the model was fitted on. Its results folder knows their other photos."""
    model = scorer.model
    seen = _in_record(model, images.plan, ids)
    seen |= are_copies(images.thumbprints(ids), model.thumbprints)
    if model.study["source"] == "omi" or "prior" in model.study:
        seen |= in_omi(descriptors)
    if scorer.file and (known := known_faces(scorer.file)):
        seen |= are_among(descriptors, *known)
    elif model.study["source"] != "omi":
        unknown = "other photos of its people" if model.fingerprints else "all copies of its photos"
        log.warning(
            f"Away from its results folder, the model cannot tell {unknown} from new faces. Leave "
            "any such photos out, or its accuracy will look too good."
        )
    if model.fingerprints:
        seen[~seen] = _altered_copies(images, ids[~seen], model.fingerprints)
    return seen


def _altered_copies(images: StudyImages, ids: pd.Index, fingerprints: Sequence[str]) -> Mask:
    """Return which faces have a known fingerprint. Stop if the rest may be mere misses."""
    copies = are_known(images.faces(ids), fingerprints)
    if 0 < (rest := (~copies).sum()) <= _MOST_MISSED * len(ids):
        raise SocialcoreError(
            f"{copies.sum():,} faces are altered copies of the model's training photos. Only "
            f"{rest:,} seem new to the model, and may be copies that were missed: "
            f"{listed(list(ids[~copies]))}. If they are new, check them in a folder of their own."
        )
    return copies


def _in_record(model: FittedModel, plan: Plan, ids: pd.Index) -> Mask:
    """Return which pictures are training photos, or share a source with one."""
    known = set([] if model.photos is None else model.photos)
    return np.array([not known.isdisjoint(mark_photos(each)) for each in checksums_of(plan, ids)])


def _say_left_out(reason: str, faces: Sequence[str]) -> None:
    if faces:
        log.warning(f"Left out ({reason}): {len(faces):,} faces, {listed(faces)}.")


def _require(count: int, condition: str) -> None:
    if count < FEWEST_FACES:
        raise SocialcoreError(f"Only {count} faces {condition}, and a check needs {FEWEST_FACES}.")

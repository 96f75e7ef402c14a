"""A study, checked: its faces, their images, and the traits that can be fitted."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from socialcore.common.errors import SocialcoreError
from socialcore.common.files import list_images, skipped_note
from socialcore.common.messages import listed
from socialcore.common.study_settings import StudySettings, TableSettings
from socialcore.ratings import names
from socialcore.ratings.read import Ratings, RatingSource, read_ratings
from socialcore.studies.companions import describe_raters, read_groups, read_trials, study_templates
from socialcore.studies.identity import MIN_FACES, MIN_PEOPLE, people_in
from socialcore.studies.info import StudyInfo
from socialcore.studies.locate import is_manifest
from socialcore.studies.matching import ImageIndex, coverage_notes, match_images
from socialcore.studies.public import resolve
from socialcore.studies.traits import apply_like

_STUDY_KEYS_OF_A_READING = ("scale", "identity", "adjust_leniency")


@dataclass(frozen=True)
class Study:
    info: StudyInfo
    matches: pd.DataFrame
    """`face`, `file`, `status`, `identity`: every image and rated id, in natural order."""
    means: pd.DataFrame
    """(rated faces, traits), indexed by face."""
    trials: pd.DataFrame
    groups: pd.DataFrame
    dropped_raters: dict[str, str]
    norms: pd.DataFrame
    """`face`, `trait`, `sd`, `n`, for traits that may lack single ratings."""
    raters: pd.DataFrame
    """`rater`, then the columns that `rater_groups` names."""


def given_study(
    images: str | Path, ratings: RatingSource, keys: Mapping[str, Any]
) -> tuple[StudySettings, Ratings | None]:
    """The settings of a study that is given in Python, and its ratings unless they are a file."""
    if "pool" in keys:
        raise SocialcoreError("Studies are pooled in the workflow alone.")
    if isinstance(ratings, str | Path):
        return StudySettings.from_keys({**keys, "images": images, "ratings": ratings}), None
    settings = StudySettings.from_keys({**keys, "images": images, "ratings": images})
    reading = {key: value for key, value in keys.items() if key in TableSettings.model_fields}
    read = read_ratings(ratings, **reading)
    kept = {key: read.keys[key] for key in _STUDY_KEYS_OF_A_READING if key in read.keys}
    return StudySettings.from_keys(kept | settings.model_dump(exclude_unset=True)), read


def load_study(
    name: str, settings: StudySettings, ratings: Ratings | None = None, fewest: int = MIN_FACES
) -> Study:
    """Match the ratings to the images, and keep the traits that have the `fewest` faces or more.

    `ratings` stand in for the settings' file, where they have been read already.
    """
    images, path, settings = resolve(settings)
    if settings.trials and (settings.needs_raters or settings.rater_groups):  # means from trials
        path, swapped = settings.trials, {"sheet": settings.trials_sheet, "trials": None}
        ratings, settings = None, settings.model_copy(update=swapped)
    source = ratings.source if ratings else str(path)
    ratings = ratings or read_ratings(path, settings)
    files = [image.relative_to(images).as_posix() for image in list_images(images)]
    matches = _matches(ratings, files, settings)
    notes = ratings.notes + _match_notes(matches) + list(filter(None, [skipped_note(images)]))
    _require_matches(matches, source, images, fewest)
    groups = read_groups(settings, matches, notes)
    matches["identity"] = _identities(matches, ratings, groups, settings.identity)
    means = ratings.means.loc[[face for face in matches["face"] if face in ratings.means.index]]
    means = means[_fittable(means, matches, notes, source, fewest)]
    names_of = apply_like(list(ratings.means), settings.like)
    trials = read_trials(source, settings, ratings, means)
    templates, landmarks = study_templates(settings.landmarks, images, matches, notes)
    info = StudyInfo(
        name,
        settings.title or name,
        **settings.model_dump(include={"source", "simulated", "citation", "licence", "scale"}),
        images=str(images),
        traits=list(means.columns),
        has_identities=bool(settings.identity),
        adjusted_for_leniency=settings.adjust_leniency,
        notes=notes,
        like={t: name for t, name in names_of.items() if t in means and name != t},
        lookalikes=not settings.simulated if settings.lookalikes is None else settings.lookalikes,
        morphs=settings.lookalikes is not False and settings.source != "demo",
        reading=ratings.reading.in_brief(),
        templates=templates,
        landmarks=landmarks,
        choice_reliability={t: r for t, r in ratings.reliability.items() if t in means},
    )
    norms = ratings.spreads.astype({"face": "str", "trait": "str"})
    norms = norms[norms["trait"].isin(info.traits)]
    raters = describe_raters(ratings)
    return Study(info, matches, means, trials, groups, ratings.dropped_raters, norms, raters)


def _matches(ratings: Ratings, files: list[str], settings: StudySettings) -> pd.DataFrame:
    spellings = {face: ratings.spellings[face] for face in ratings.means.index}
    found = match_images(spellings, files, settings.images)
    rows = {
        face: [found.get(face, ""), "ok" if face in found else "no image"] for face in spellings
    }
    for file in sorted(set(files) - set(found.values())):
        rows[f"./{file}" if file in rows else file] = [file, "no rating"]
    for face in _excluded(settings.exclude, {face: row[0] for face, row in rows.items()}):
        rows[face][1] = "excluded"
    ordered = [[face, *rows[face]] for face in sorted(rows, key=names.natural)]
    return pd.DataFrame(ordered, columns=["face", "file", "status"])


def _excluded(wanted: list[str], files: dict[str, str]) -> list[str]:
    by_id = {names.fold(face): face for face in files}
    by_file = {file: face for face, file in files.items() if file}
    index = ImageIndex(by_file if wanted else [])
    faces = []
    for name in wanted:
        found = [by_file[file] for file in index.find(name)]
        found = [by_id[names.fold(name)]] if names.fold(name) in by_id else found
        if len(found) != 1:
            raise SocialcoreError(
                f"`exclude` lists '{name}', which is not the id of one face. Ids look like "
                f"{listed(files, 3)}; put quotes around those with leading zeros."
            )
        faces += found
    return faces


def _match_notes(matches: pd.DataFrame) -> list[str]:
    unmatched, unrated, excluded, matched = (
        list(matches["face"][matches["status"] == status])
        for status in ("no image", "no rating", "excluded", "ok")
    )
    notes = coverage_notes(unmatched, unrated, len(matched) + len(excluded))
    if excluded:
        notes.append(f"Faces excluded in the config: {len(excluded):,} ({listed(excluded)}).")
    return notes


def _require_matches(matches: pd.DataFrame, ratings: str, images: Path, fewest: int) -> None:
    count = (matches["status"] == "ok").sum()
    if count >= fewest:
        return
    hint = " Ids are text, so 001 is not 1." if (matches["status"] == "no image").any() else ""
    raise SocialcoreError(
        f"Too few faces have both a rating in {ratings} and an image in {images}: {count}, where "
        f"at least {fewest} are needed. "
        + " ".join(_match_notes(matches))
        + f"{hint} {skipped_note(images)}".rstrip()
    )


def _identities(
    matches: pd.DataFrame, ratings: Ratings, groups: pd.DataFrame, identity: str | None
) -> pd.Series:
    """Who is in each image: by a column of the ratings or groups, a manifest or a pattern."""
    if not identity:
        return pd.Series("", index=matches.index)
    columns = [c for c in groups.columns[1:] if names.squash(c) == names.squash(identity)]
    known = ratings.identities or (
        groups.set_index("face")[columns[0]].to_dict() if columns else {}
    )
    if known:
        found = matches["face"].map(known).fillna("")
        found = found.map(names.one_spelling(sorted(found)))
        problem = f"has nothing in the column '{identity}'. Fill it in"
    else:
        found = pd.Series(people_in(list(matches["file"]), identity), matches.index)
        if is_manifest(identity):  # an image that it does not list is a person of its own
            return found.mask(found == "", matches["file"])
        problem = (
            f"has no identity: '{identity}' is neither a column nor a pattern that fits its file "
            r"name. Use a column's name, or a pattern such as '^(\d+)_'"
        )
    lacking = matches[(matches["status"] == "ok") & (found == "")]
    if len(lacking):
        face, file = lacking.iloc[0][["face", "file"]]
        raise SocialcoreError(f"Face '{face}' ({file}) {problem}.")
    return found


def _fittable(
    means: pd.DataFrame, matches: pd.DataFrame, notes: list[str], source: str, fewest: int
) -> list[str]:
    usable = matches[matches["status"] == "ok"].set_index("face")
    named = (usable["identity"] != "").any()
    traits, reasons = [], []
    for trait in means.columns:
        rated = means.loc[usable.index, trait].dropna()
        unit, count, needed = "faces", len(rated), fewest
        if named and count >= fewest:
            count = usable["identity"][rated.index].nunique()
            unit, needed = "identities", min(fewest, MIN_PEOPLE)
        if count < needed:
            reasons.append(
                f"'{trait}' is left out: too few {unit} have an image and a rating of it "
                f"({count}, where a model needs {needed})."
            )
        elif rated.max() - rated.min() <= 1e-9 * rated.abs().max():
            reasons.append(
                f"'{trait}' is left out: it is constant ({rated.iloc[0]:g} for every face), so "
                "there is nothing to predict."
            )
        else:
            traits.append(trait)
            if len(rated) < len(usable):
                notes.append(f"'{trait}' is fitted on the {len(rated):,} faces that have it.")
    if not traits:
        raise SocialcoreError(f"{source} has no trait that can be fitted. " + " ".join(reasons[:5]))
    notes += reasons
    return traits

"""The files that go with a study's ratings: covariates, templates, the trials behind means."""

from collections import Counter
from pathlib import Path

import pandas as pd

from socialcore.common.errors import SocialcoreError
from socialcore.common.messages import listed
from socialcore.common.study_settings import StudySettings, TableSettings
from socialcore.faces.tem_files import KINDS, read_template
from socialcore.ratings import names, vocabulary
from socialcore.ratings.answers import relabel
from socialcore.ratings.cells import MISSING, numeral
from socialcore.ratings.read import Ratings, read_ratings
from socialcore.ratings.sheets import read_table
from socialcore.studies.matching import ImageIndex
from socialcore.studies.templates import match_templates


def read_groups(settings: StudySettings, matches: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """`face`, then the covariates as text, for the study's faces that the table lists."""
    if settings.groups is None:
        return pd.DataFrame({"face": []}, dtype=str)
    table = read_table(settings.groups, TableSettings(encoding=settings.encoding))
    filled = [column for column in range(len(table.header)) if table.distinct(column)]
    key = next(iter(table.named(*vocabulary.FACE, "id") + filled))
    by_id = {names.fold(face): face for face in matches["face"]}
    by_file = dict(zip(matches["file"], matches["face"], strict=True))
    index = ImageIndex(filter(None, by_file))
    columns = {
        table.header[c]: c for c in filled if c != key and table.header[c] not in ("", "face")
    }
    rows: dict[str, list[str]] = {}
    for row in range(len(table)):
        cells = table.row(row)
        found = [by_file[file] for file in index.find(names.as_path(cells[key]))]
        face = by_id.get(names.fold(cells[key])) or (found[0] if len(found) == 1 else None)
        if face in rows:
            raise SocialcoreError(f"{table.where(row, key)}: '{face}' is listed twice. Keep one.")
        if face:
            rows[face] = [_covariate(cells[column]) for column in columns.values()]
    if not rows:
        raise SocialcoreError(
            f"{table.source}: no id in column '{table.header[key]}' is one of the study's faces "
            f"({listed(matches['face'], 3)}). Put their ids in a column named `face`."
        )
    if absent := [face for face in matches["face"][matches["status"] == "ok"] if face not in rows]:
        notes.append(f"Faces missing from `groups`: {len(absent):,} ({listed(absent)}).")
    ordered = [[face, *rows[face]] for face in matches["face"] if face in rows]
    return pd.DataFrame(ordered, columns=["face", *columns])


def describe_raters(ratings: Ratings) -> pd.DataFrame:
    """`rater`, then the covariates of `rater_groups` as text."""
    covariates = ratings.raters.drop(columns="rater", errors="ignore")
    return covariates.fillna("").map(_covariate).reset_index()


def _covariate(text: str) -> str:
    if names.fold(text) in MISSING - {"none"}:
        return ""
    return text.replace(",", ".") if numeral(text) == text else text


def study_templates(
    folder: Path | None, images: Path, matches: pd.DataFrame, notes: list[str]
) -> tuple[dict[str, str], str | None]:
    """The template of each image in use that has one, and their kinds in words."""
    if folder is None:
        return {}, None
    found = match_templates(folder.absolute(), [images / file for file in matches["file"] if file])
    used = matches["file"][matches["status"] == "ok"]
    templates = {file: found[images / file] for file in used if images / file in found}
    kinds = Counter(KINDS[len(read_template(file))] for file in templates.values())
    words = " and ".join(f"{kind} for {n:,} of {len(used):,} faces" for kind, n in kinds.items())
    rest = " The other faces have dlib's." if len(templates) < len(used) else ""
    notes.append(f"Landmarks come from {words or 'no template'}.{rest}")
    return {file: str(template) for file, template in templates.items()}, words or None


def read_trials(
    source: str, settings: StudySettings, ratings: Ratings, means: pd.DataFrame
) -> pd.DataFrame:
    """The trials of the faces and traits in `means`, sorted."""
    trials = ratings.trials
    if settings.trials:
        shared = settings.model_dump(include={"encoding", "missing", "scale", "trait", "words"})
        trials = read_ratings(
            settings.trials, TableSettings(**shared, sheet=settings.trials_sheet)
        ).trials
    trials = trials.assign(
        face=_among(trials["face"], list(means.index)),
        trait=_among(trials["trait"], list(means.columns)),
        rater=_among(trials["rater"], sorted(trials["rater"].dropna().unique(), key=names.natural)),
    ).dropna(subset=["face", "trait"])
    if settings.trials and trials.empty:
        raise SocialcoreError(
            f"{settings.trials} holds no single ratings of the faces and traits in {source}."
        )
    return trials.sort_values(["face", "trait", "rater", "repeat", "rating"], ignore_index=True)


def _among(labels: pd.Series, known: list[str]) -> pd.Categorical:
    """The labels as `known` spells and orders them, null where it lacks them."""
    spelling = {names.fold(label): label for label in known} | {label: label for label in known}
    renamed = relabel(labels, lambda label: spelling.get(label) or spelling.get(names.fold(label)))
    return renamed.set_categories(pd.Index(known, dtype=str))

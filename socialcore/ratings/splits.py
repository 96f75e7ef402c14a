"""Checking for a column that splits each face's ratings into different questions or photos."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from socialcore.common.messages import listed
from socialcore.ratings import names, vocabulary
from socialcore.ratings.agreement import (
    chance_of_agreement,
    groups,
    is_constant_within,
    orders_faces_anew,
)
from socialcore.ratings.answers import LOOK
from socialcore.ratings.cells import is_blank
from socialcore.ratings.question import BLANK, Choice, Question, accepting
from socialcore.ratings.table import FILE, PATH, ROW, Table
from socialcore.ratings.wide import BY_PATTERN, grids

_HEADERS = "(headers)"
_MOST_LEVELS = 50
_MOST_ANSWERS = 30_000  # whole faces up to this many show a table's design well enough


def check_splits(table: Table, answers: pd.DataFrame) -> None:
    """Stop where ratings of different things would be averaged, and note what else is."""
    faces = answers["face"].cat.codes.astype(np.int32)
    answers = answers[faces < max(4, _MOST_ANSWERS * (faces.max() + 1) / len(answers))]
    if answers["rater"].isna().all():  # then each row is a rater, unless the rows are means
        answers = answers.assign(rater=answers["row"] * ((answers["rating"] % 1 > 0).mean() < 0.5))
    answers = answers.assign(cell=groups(answers["face"], answers["trait"]))
    answers["pair"] = groups(answers["cell"], answers["rater"])
    for title, levels in _spare_columns(table, answers):
        rows = answers.assign(level=levels).dropna(subset="level")
        labels = list(rows["level"].unique())
        splits_faces = (rows.groupby("cell")["level"].nunique() > 1).mean() >= 0.25
        if len(labels) in (2, 3) and _has_warm_up(rows):
            raise _question(table, title, labels, answers)
        if splits_faces and len(labels) <= _MOST_LEVELS:
            is_design = _is_design(rows)
            if _differ(rows, title, is_design) or _is_named(table, rows, title, is_design):
                raise _question(table, title, labels, answers)
            if is_design:
                over = f"up to {len(labels)} looks" if title == LOOK else _in_words(title, labels)
                table.notes.append(f"A rater's answers on a face are averaged over {over}.")


def _has_warm_up(rows: pd.DataFrame) -> bool:
    """Return whether the rarest level is a first look at faces that the rater sees again."""
    is_rare = rows["level"] == rows["level"].value_counts().index[-1]
    is_seen_again = rows.duplicated("pair", keep="last")
    return bool(8 <= is_rare.sum() < len(rows) / 4 and is_seen_again[is_rare].mean() > 0.9)


def _is_design(rows: pd.DataFrame) -> bool:
    """Return whether raters answer on a face once at each level, as with a block or a pose."""
    pairs = rows.groupby("pair")["level"].agg(["size", "nunique"])
    repeated, split = (pairs > 1).sum()
    is_crossed = split >= max(0.9 * repeated, len(pairs) / 4)
    return bool(is_crossed and rows["level"].nunique() <= pairs["size"].max())


def _spare_columns(table: Table, answers: pd.DataFrame) -> Iterator[tuple[str, object]]:
    """Yield each column without a role, with its value for each answer."""
    roles = table.roles()
    ignored = table.given.columns.ignore
    taken = {*ignored, *table.named(*ignored), *answers["column"].cat.categories, PATH, ROW}
    for title in table.cells:
        if title not in taken and roles.get(title) in (None, "ignore"):
            cells = table[title][answers["row"]]
            if cells.nunique() <= _MOST_LEVELS + 1:
                labels = (
                    text for text in cells.unique() if not is_blank(text) and text[0] not in "<[{"
                )
                yield title, cells.map(names.one_spelling([*labels, ""])).to_numpy()
    if table.settings.layout == "rater_columns" and not table.settings.headers:
        yield _HEADERS, answers["column"].map(names.shape)
    if not (LOOK in ignored or table.columns.repeat or table.settings.layout == "choices"):
        yield LOOK, answers.groupby("pair").cumcount() + 1


def _differ(rows: pd.DataFrame, title: str, is_design: bool) -> bool:
    """Return whether the faces come in another order at some levels than at others.

    Repeats and groups of raters differ a little by nature, and so must differ much more.
    """
    if vocabulary.is_personal(title) or is_constant_within(rows["level"], rows["rating"]):
        return False
    is_strict = is_design and not (vocabulary.counts_repeats(title) or title == FILE)
    if is_strict and _shifts(rows):
        return True
    limits = (1 / 8, 0.01) if is_strict else (1 / 2, 1e-3 if is_design else 1e-4)
    means = rows.groupby(["trait", "face", "rater", "level"], as_index=False)["rating"].mean()
    return any(orders_faces_anew(part, *limits) for _, part in list(means.groupby("trait"))[:5])


def _shifts(rows: pd.DataFrame) -> bool:
    """Return whether a rater's answers on a face are clearly higher at some levels."""
    changes = rows["rating"] - rows.groupby("pair")["rating"].transform("mean")
    is_large = changes.groupby(rows["level"]).transform("mean").std() > rows["rating"].std() / 8
    return is_large and chance_of_agreement(rows.assign(face=rows["level"], rating=changes)) < 1e-3


def _is_named(table: Table, rows: pd.DataFrame, title: str, is_design: bool) -> bool:
    """Return whether a column's name or values say that it splits traits or photos.

    Until the user has named the columns, any design but one of repeats needs asking about.
    """
    given = table.given
    is_declared = given.columns.face or given.layout or table.settings.layout == "choices"
    if vocabulary.names_traits(title) or vocabulary.are_impressions(
        map(str, rows["level"].unique())
    ):
        return is_design or (rows["trait"].nunique() == 1 and not given.trait)
    if vocabulary.names_pictures(title):
        return is_design or not is_declared
    is_repeat = vocabulary.counts_repeats(title) or vocabulary.counts_blocks(title)
    return is_design and not (is_repeat or is_declared)


def _in_words(title: str, labels: list[str]) -> str:
    special = {
        FILE: "the files",
        LOOK: "a rater's several answers on a face",
        _HEADERS: "the columns of raters",
    }
    shown = listed((label or "blank" for label in labels), 4)
    return f"{special.get(title, f'column {title!r}')} ({shown})"


def _question(table: Table, title: str, labels: list[str], answers: pd.DataFrame) -> Question:
    choices = [Choice("It names the trait", {"columns": {"trait": title}})]
    if title == _HEADERS:
        form = Choice("Their headers have a form, such as {trait}_{rater}", {"headers": BLANK})
        choices = [*grids(list(answers["column"].unique()), "rater"), form, BY_PATTERN]
    elif title != LOOK:
        face = [*table.columns.faces, title]
        choices += [
            Choice("It says which photo of the face was shown", {"columns": {"face": face}})
        ] * (len(face) > 1)
        choices += [
            Choice(f"Read only '{label[:30]}'", {"select": {title: label}}) for label in labels[:4]
        ]
    average = "They are repeats of one question: average them"
    last = (
        accepting("groups", average)
        if title == _HEADERS
        else Choice(average, {"columns": {"ignore": [title]}})
    )
    return Question(
        f"{table.source}: {_in_words(title, labels)} may stand for different traits or "
        "photos, for practice, or for a reversed scale. Such ratings should not be averaged "
        "together, and a reversed scale has to be turned round in the file. Which is it?",
        [*choices, last],
    )

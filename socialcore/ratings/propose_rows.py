"""Guessing which rows are no ratings: practice, catch trials, summaries, facts and other events."""

from collections import defaultdict

import numpy as np
import pandas as pd

from socialcore.common.arrays import Indices
from socialcore.common.study_settings import TableSettings
from socialcore.ratings import names, vocabulary
from socialcore.ratings.answers import named_columns
from socialcore.ratings.cells import MISSING, as_numbers
from socialcore.ratings.doubt import Keys
from socialcore.ratings.platforms import Platform
from socialcore.ratings.table import Table

_MOST_LABELS = 20_000
_STATISTICS = ("mean", "median", "sum", "std", "sem", "count", "min", "max")
_CATCH_FLAGS = ("iscatch", "catchtrial")


def rows_to_skip(
    table: Table, platform: Platform, settings: TableSettings, given: TableSettings
) -> Keys:
    """Return the key `skip`. Where the user has named the columns, only values can fill it."""
    columns, roles = settings.columns, named_columns(table, settings)
    face, rater = (_place(table, name) for name in ([*columns.faces, ""][0], columns.rater))
    is_declared = bool(given.columns.face and (given.columns.rating or given.traits))
    is_declared &= bool(given.columns.rater or given.layout)
    is_declared |= given.layout in ("face_columns", "rater_columns")
    wanted = {names.fold(trait) for trait in given.traits or []}
    wanted |= {names.bare(check) for check in settings.screening.attention}
    found = defaultdict(list)
    for column, header in enumerate(table.header):
        role, labels = roles.get(column), table.distinct(column)
        if role not in (None, "face", "trait") or (header in table.added and not role):
            continue
        is_flag = vocabulary.is_practice(header) or names.squash(header) in _CATCH_FLAGS
        found[column] = [
            label
            for label in (labels if len(labels) < _MOST_LABELS else [])
            if names.fold(label) not in wanted and names.bare(label) not in wanted
            if _marks_other_task(label) or (is_flag and label.lower() in ("true", "yes", "1"))
            if _is_other_task(table, column, label, settings, is_declared or role == "trait")
        ]
    label = next(column for column in (face, rater, 0) if column is not None)
    if roles.get(label) != "trait":
        by_name = label == face and not given.columns.face
        found[label] += _summaries(table, label, by_name)
        found[label] += _facts(table, label, bool(given.columns.face or given.columns.rater))
    if face is not None:
        blank, faces = table.codes[:, face] == 0, table.distinct(face)
        is_foot = blank.sum() <= min(3, len(table) - 3) and blank[len(table) - blank.sum() :].all()
        is_foot = is_foot and not (rater is not None and table.codes[blank, rater].any())
        found[face] += [text for text in faces if platform.is_log and text.lower() in MISSING]
        found[face] += [""] if blank.any() and (platform.is_log or is_foot) else []
    return {table.titles[c]: list(dict.fromkeys(labels)) for c, labels in found.items() if labels}


def _marks_other_task(label: str) -> bool:
    name = names.bare(label) if len(label) < 200 and not label[-1].isdigit() else label[:30]
    return name[:1].isalpha() and (vocabulary.is_practice(name) or vocabulary.is_check(name))


def _is_other_task(
    table: Table, column: int, label: str, settings: TableSettings, needs_proof: bool
) -> bool:
    """Tell whether the rows with a label such as `practice` stand apart from the other trials."""
    columns, header = settings.columns, table.header[column]
    rows, raters = table.passing(column, label.__eq__), _codes(table, columns.rater)
    is_task = vocabulary.names_task(header) or vocabulary.is_practice(header)
    if rows.all() or names.squash(header) in ("split", "set", "partition"):
        return False
    is_face = table.titles[column] in columns.faces
    is_partial = bool(raters.any() and np.isin(raters[rows], raters[~rows]).any())
    if not needs_proof:
        return is_task or is_face or is_partial or "catch" in header.lower()
    faces, said = _codes(table, [*columns.faces, ""][0]), _codes(table, columns.rating)[rows]
    if table.titles[column] == columns.trait and vocabulary.is_check(label):
        return len(set(faces[rows])) <= len(set(faces)) / 2 and bool(columns.face)
    is_alike = len(said) >= 8 and said.any() and np.bincount(said).max() >= 0.8 * len(said)
    comes_first = rows[~pd.Series(raters).duplicated()].mean() >= 0.8 and is_partial
    comes_first = comes_first and np.isin(faces[rows], faces[~rows]).any()
    return bool((is_alike and vocabulary.is_check(names.bare(label))) or (is_task and comes_first))


def _place(table: Table, name: str | None) -> int | None:
    return next(iter(table.find(name or "")), None)


def _codes(table: Table, name: str | None) -> Indices:
    column = _place(table, name)
    return np.zeros(len(table), dtype=np.int32) if column is None else table.codes[:, column]


def _summaries(table: Table, column: int, by_name: bool) -> list[str]:
    """Return the labels of rows that hold the mean, SD or another statistic of the other rows."""
    named = list(filter(vocabulary.is_summary, table.distinct(column)[-_MOST_LABELS:]))
    is_small = len(table) < _MOST_LABELS and len(table.header) > 3
    if not (named or is_small):
        return []
    values, labels = as_numbers(table, range(len(table.header))), pd.Series(table.cells(column))
    fractions, found = values % 1 > 0, named if by_name else []
    others = ~labels.isin(named)
    for row, label in labels.drop_duplicates(keep=False)[lambda own: own.isin(named)].items():
        is_new = fractions.loc[row].any() and not fractions[others].any(axis=None)
        if others.sum() > 1 and (is_new or _is_statistic(values.loc[row], values[others], 0.0051)):
            found = [*found, label]
    # Under whole ratings, the last rows need no telling label.
    first = int((fractions.mean(axis=1) > 1 / 3).argmax()) if is_small else 0
    for start in range(first, max(2, len(table) - len(_STATISTICS) - 1), -1):
        foot = (row for _, row in values[start:].dropna(how="all").iterrows())
        are_known = all(_is_statistic(row, values[:start], 0.051) for row in foot)
        if are_known and not labels[start:].isin(labels[:start]).any():
            return [*found, *labels[start:]]
    return found


def _facts(table: Table, column: int, needs_proof: bool) -> list[str]:
    """Return the labels, such as `sex`, of a wide table's rows that describe its columns."""
    labels = table.cells(column) if len(table) < _MOST_LABELS else []
    facts = [own for own in {*labels[:8], *labels[-8:]} if vocabulary.is_fact(own.split("(")[0])]
    facts = [label for label in sorted(facts) if labels.count(label) == 1]
    if not facts or not (needs_proof or any(map(vocabulary.is_impression, {*labels} - {*facts}))):
        return facts
    values = as_numbers(table, range(len(table.header))).set_axis(labels)
    rows, others = values.loc[facts], values.drop(facts)
    are_codes = (rows.nunique(axis=1) <= 2) & (others.nunique(axis=1).median() > 4)
    return list(rows.index[are_codes | (rows.median(axis=1) > 2 * others.max().median())])


def _is_statistic(row: pd.Series, others: pd.DataFrame, rounding: float) -> bool:
    """Tell whether one statistic of the other rows gives most of this row's numbers."""
    own = others.loc[:, row.notna()]
    known = (getattr(own, name)() for name in _STATISTICS)
    return any(((statistic - row.dropna()).abs() <= rounding).mean() > 0.75 for statistic in known)

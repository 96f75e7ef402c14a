"""Tables that researchers lay out themselves: means, trials, and matrices of raters by faces."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from socialcore.arrays import Mask
from socialcore.config.study import TableSettings
from socialcore.errors import SocialcoreError
from socialcore.studies import names
from socialcore.studies.answers import Answers, gather
from socialcore.studies.cells import has_numbers, numeral
from socialcore.studies.roles import Roles, find_roles, free_columns
from socialcore.studies.screening import check_table
from socialcore.studies.selection import only_ratings
from socialcore.studies.table import Table, categorical

_RATER_DETAILS = ("age", "sex", "gender", "race", "ethnicity", "education", "country", "sexpref")


def read_plain(table: Table, settings: TableSettings) -> Answers:
    roles = find_roles(table, settings)
    label = roles.rater if roles.face is None else roles.face
    table = table.without(table.passing(label or 0, names.is_summary), "totals or means")
    answered = (
        roles.rating if roles.rating is not None else next(iter(table.named(*names.RATING)), None)
    )
    failures, checks = check_table(table, _raters(table, roles), answered, settings)
    table = only_ratings(table.without(checks, "attention checks"), settings)
    raters = _raters(table, roles)
    if roles.face is None:
        answers = _face_columns(table, roles, raters, settings)
    else:
        answers = _face_rows(table, roles, roles.face, raters, settings)
        answers.identities = _identities(table, roles.face, roles.identity)
    answers.notes[:0], answers.failures = table.notes, failures
    return answers


def _raters(table: Table, roles: Roles) -> pd.Categorical | None:
    if roles.rater is None and roles.face is None:
        return categorical([f"row {line}" for line in table.lines])
    return None if roles.rater is None else table.labels(roles.rater)


def _face_columns(
    table: Table, roles: Roles, raters: pd.Categorical | None, settings: TableSettings
) -> Answers:
    """A row a rater and a column a face, as in the London set."""
    details = table.named(*_RATER_DETAILS)
    columns = [
        column
        for column in free_columns(table, roles, settings)
        if names.is_image(name := table.header[column])
        or not (names.is_detail(name) or names.is_summary(name) or column in details)
    ]
    columns = [column for column in columns if has_numbers(table, column)]
    faces = [table.header[column] for column in columns]
    trait = ["rating"] * len(columns) if roles.trait is None else table.labels(roles.trait)
    rows = gather(table, columns, settings, face=faces, trait=trait, rater=raters)
    return Answers(rows, notes=_unused(table, roles, columns))


def _face_rows(
    table: Table, roles: Roles, face: int, raters: pd.Categorical | None, settings: TableSettings
) -> Answers:
    faces, repeat = table.labels(face), _repeats(table, roles.repeat)
    trait = None if roles.trait is None else table.labels(roles.trait)
    if columns := _rater_columns(table, roles, settings):
        headers = [table.header[column] for column in columns]
        named = ["rating"] * len(columns) if trait is None else trait
        rows = gather(table, columns, settings, face=faces, trait=named, rater=headers)
        return Answers(rows, notes=_unused(table, roles, columns))
    columns = [roles.rating] if roles.rating is not None else _traits(table, roles, settings)
    headers = [table.header[column] for column in columns]
    headers = ["rating" if names.fold(header) == "rating" else header for header in headers]
    named = headers if trait is None else trait
    rows = gather(table, columns, settings, face=faces, trait=named, rater=raters, repeat=repeat)
    if settings.layout:
        are_means = settings.layout == "means"
    elif raters is None and roles.repeat is None:
        single = len(columns) == 1 and names.squash(headers[0]) in names.RATING
        counts = rows.groupby(["face", "trait"], observed=True).size()
        are_means = not (single or trait is not None) or not (counts > 1).mean() > 0.5
    else:
        are_means = False
    if trait is None and not are_means and len(columns) == 1 and not settings.trait:
        _refuse_hidden_traits(table, roles, columns[0], settings)
    return Answers(rows, are_means, _unused(table, roles, columns))


def _repeats(table: Table, column: int | None) -> Mask | None:
    if column is None:
        return None
    return table.passing(column, lambda text: names.fold(text) in ("repeat", *names.YES))


def _rater_columns(table: Table, roles: Roles, settings: TableSettings) -> list[int]:
    """The columns of a table with a row a face and a column a rater; none for other tables."""
    free = [c for c in free_columns(table, roles, settings) if has_numbers(table, c)]
    numbered = [column for column in free if names.is_numbered_rater(table.header[column])]
    others = [
        column
        for column in free
        if column not in numbered
        and not (names.is_detail(table.header[column]) or names.is_summary(table.header[column]))
    ]
    if settings.layout == "rater_columns":
        return sorted(numbered + others)
    unasked = settings.layout is None and settings.traits is None and roles.rater is None
    return numbered if unasked and len(numbered) > max(1, len(others)) else []


def _traits(table: Table, roles: Roles, settings: TableSettings) -> list[int]:
    """The columns that each hold a trait."""
    if settings.traits and not settings.trait:
        return [table.column(name) for name in settings.traits]
    numeric = [c for c in free_columns(table, roles, settings) if has_numbers(table, c)]
    columns = [
        column
        for column in numeric
        if not names.is_detail(table.header[column]) and not _describes(table, column, roles)
    ]
    seen: dict[str, int] = {}
    for column in columns:
        if seen.setdefault(names.fold(table.header[column]), column) != column:
            raise SocialcoreError(
                f"{table.source} has two columns named '{table.header[column]}'. Rename one."
            )
    if not columns:
        raise SocialcoreError(
            f"{table.source} has no column of numeric ratings among "
            f"{names.listing(filter(None, table.header), 30)}. Name the columns under `traits`."
        )
    return columns


def _describes(table: Table, column: int, roles: Roles) -> bool:
    """Whether a column never varies within a rater or within a face, as an age does not."""
    if roles.rater is None or roles.face is None:
        return False
    values, name = table.codes[:, column], names.squash(table.header[column])
    given = np.isin(values, [code for code in pd.unique(values) if numeral(table.texts[code])])
    if name in names.RATING or (len(pd.unique(values[given])) < 2 and name not in _RATER_DETAILS):
        return False
    for owner in (roles.rater, roles.face):
        kinds = pd.Series(values[given]).groupby(table.codes[given, owner]).nunique()
        evidence = given.sum() - len(kinds)
        if kinds.max() == 1 and evidence >= (1 if name in _RATER_DETAILS else 15):
            return True
    return False


def _refuse_hidden_traits(table: Table, roles: Roles, rating: int, settings: TableSettings) -> None:
    """One column of ratings may mix several traits, named in a column with an unknown header."""
    keys = [column for column in (roles.face, roles.rater) if column is not None]
    for column in free_columns(table, roles, settings):
        kinds = table.distinct(column)
        if column == rating or not 1 < len(kinds) <= 100 or has_numbers(table, column):
            continue
        if names.squash(table.header[column]).endswith(_RATER_DETAILS):
            continue
        cells = pd.DataFrame(table.codes[:, [*keys, column]])
        within_face = cells.groupby(0)[len(keys)].nunique()
        name = table.header[column]
        if (within_face > 1).mean() > 0.5 and not re.match(
            r"(?i)rater|partic|subj|note|comm", name
        ):
            raise SocialcoreError(
                f"{table.source}: column '{name}' ({names.listing(kinds, 4)}) may name different "
                "traits. Set `columns: trait` to it, or set `trait` if all rows rate one trait."
            )


def _unused(table: Table, roles: Roles, used: Sequence[int]) -> list[str]:
    taken = {*used, *roles.taken}
    unused = [
        name or f"column {column + 1}"
        for column, name in enumerate(table.header)
        if column not in taken and (name or table.codes[:, column].any())
    ]
    return [f"Columns not read as ratings: {names.listing(unused, 20)}."] if unused else []


def _identities(table: Table, face: int, column: int | None) -> dict[str, str]:
    if column is None:
        return {}
    pairs = pd.DataFrame({"face": table.labels(face), "identity": table.labels(column)})
    pairs = pairs.dropna().drop_duplicates()
    if (twice := pairs["face"].duplicated()).any():
        raise SocialcoreError(
            f"{table.where(twice.idxmax(), column)}: face '{pairs['face'][twice].iloc[0]}' has "
            "another identity in an earlier row. Give each face one."
        )
    return dict(zip(pairs["face"], pairs["identity"], strict=True))

"""Telling the columns that hold traits from those that describe a rater, face or trial."""

import re

import numpy as np
import pandas as pd

from socialcore.ratings import keywords, names
from socialcore.ratings.cells import numeral
from socialcore.ratings.roles import Roles
from socialcore.ratings.table import Table

# Further rows that must agree before a column that never varies is taken for a detail.
_EVIDENCE = 15
_MEAN = re.compile(r"\b(mean|avg|average|m)\b")
_SD = re.compile(r"\b(sd|std|stdev|stddev)\b")
_COUNT = re.compile(r"\b(n|nu|num|count|n ?raters|n ?ratings|number ?of ?(raters|ratings))\b")


def trait_columns(table: Table, numeric: list[int], roles: Roles) -> list[int]:
    """Those of the columns of numbers that each hold a trait."""
    labels = table.named(*names.FACE, *names.RATER)
    labels += table.named("height") if table.named("width") else []  # the image's
    columns = [
        column
        for column in numeric
        if column not in labels and not names.is_detail(table.header[column])
        if not _describes(table, column, roles)
    ]
    return [column for column in columns if not keywords.is_aside(table.header[column])] or columns


def _describes(table: Table, column: int, roles: Roles) -> bool:
    """Whether a column never varies within a rater or within a face, as an age does not."""
    values, name = table.codes[:, column], names.squash(table.header[column])
    if roles.rater is None:
        return name in ("sex", "gender") and len(table.distinct(column)) <= 2
    given = np.isin(values, [code for code in pd.unique(values) if numeral(table.texts[code])])
    if name in names.RATING or (len(pd.unique(values[given])) < 2 and name not in names.PERSONAL):
        return False
    for owner in ((roles.rater,), roles.face):
        kinds = pd.Series(values[given]).groupby(table.labels(*owner).codes[given]).nunique()
        evidence = given.sum() - len(kinds)
        if kinds.max() == 1 and evidence >= (1 if name in names.PERSONAL else _EVIDENCE):
            return True
    return False


def rater_columns(table: Table, numeric: list[int], is_asked: bool) -> list[int]:
    """The columns of a table with a row a face and a column a rater; none for other tables."""
    numbered = [column for column in numeric if names.is_numbered_rater(table.header[column])]
    others = [
        column
        for column in numeric
        if column not in numbered
        and not (names.is_detail(table.header[column]) or names.is_summary(table.header[column]))
    ]
    if is_asked:
        return sorted(numbered + others)
    return numbered if len(numbered) > max(1, len(others)) else []


def spread_columns(table: Table, mean: int, is_alone: bool) -> tuple[int, int] | None:
    """The SD and count beside a column of means: `kind_sd`, with `kind_n` or the table's `n`."""
    stem = _MEAN.sub("", names.words(table.header[mean])).split()

    def find(kind: re.Pattern[str], may_be_shared: bool) -> int | None:
        words = map(names.words, table.header)
        found = {c: kind.sub("", w).split() for c, w in enumerate(words) if kind.search(w)}
        own = [column for column, rest in found.items() if rest == stem]
        shared = [column for column, rest in found.items() if may_be_shared and not rest]
        return next(iter(own + shared), None)

    sd, count = find(_SD, is_alone), find(_COUNT, True)
    return None if sd is None or count is None else (sd, count)

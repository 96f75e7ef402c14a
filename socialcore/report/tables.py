"""A table as the page shows it. One too wide for its place becomes a list of cards, a row each."""

import re
from functools import cache
from typing import NamedTuple

import pandas as pd

from socialcore.report.words import MISSING, number

WIDTHS = (330, 365, 480, 600, 700, 820, 950, 9999)
"""The pixels that a table may need. The style sheet has a rule for each."""
_PADDING = 12  # pixels
_PROSE = 156  # pixels for a column of sentences
_BOLD = 1.15  # times as wide as plain text
_LONGEST_WORD = 20
_FIGURES = re.compile(r"[\d\s.,%∞≤−–\[\]*+-]*")
_BREAK = re.compile(r" (?![^\[]*\])")  # an interval stays on one line


class Table(NamedTuple):
    columns: list[str]
    kinds: list[str]
    rows: list[list[tuple[str, str]]]
    """Each cell's text, and then its interval if it has one."""
    width: int


def lay_out(table: pd.DataFrame) -> Table:
    """The table as text, with the first of WIDTHS that it fits in."""
    names = list(map(str, table.columns))
    columns = [[_cell(value) for value in column.tolist()] for _, column in table.items()]
    kinds = list(map(_kind, columns))
    needed = sum(map(_width, names, columns, kinds))
    rows = [list(map(_parts, row, kinds)) for row in zip(*columns, strict=True)]
    return Table(names, kinds, rows, next((w for w in WIDTHS if w >= needed), WIDTHS[-1]))


def _parts(cell: str, kind: str) -> tuple[str, str]:
    value, _, limits = cell.partition(" [") if kind == "number" else (cell, "", "")
    return value, limits and f"[{limits}"


def _width(name: str, column: list[str], kind: str) -> float:
    cells = _PROSE if kind == "prose" else max(map(_longest_word, set(column)), default=0)
    return _PADDING + max(cells, _BOLD * _longest_word(name))


def _longest_word(text: str) -> float:
    """The width of the longest word in pixels, in the widest of the usual system fonts."""
    return max(sum(map(_advance, word)) for word in _BREAK.split(text))


@cache
def _advance(character: str) -> float:
    if character in "fijlrt.,:()[] -*":
        return 5.2
    if character in "mwMW%" or ord(character) > 0x2E7F:
        return 13
    return 10.9 if character.isupper() or character in "−≤∞+=<>" else 8.3


def _kind(column: list[str]) -> str:
    if all(map(_FIGURES.fullmatch, column)):
        return "number"
    words = (word for cell in column for word in cell.split())
    long = max(map(len, column)) > 32 or any(len(word) > _LONGEST_WORD for word in words)
    return "prose" if long else "text"


def _cell(value: object) -> str:
    if pd.isna(value):
        return MISSING
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int | float):
        return number(value, 0 if isinstance(value, int) else 3)
    return str(value)

"""A sheet of text under a header, which knows where each cell came from."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, count, islice

import numpy as np
import pandas as pd

from socialcore.arrays import Indices, Mask
from socialcore.errors import SocialcoreError
from socialcore.studies import limits, names

HEAD_ROWS = 60
Row = Sequence[str]


@dataclass(frozen=True)
class Table:
    """Each distinct text is held once, so work on cells is done once for each distinct text."""

    source: str
    header: list[str]
    texts: list[str]  # texts[0] is the empty cell
    codes: Indices  # (rows, columns), into texts
    lines: Indices  # (rows,), as a spreadsheet numbers them
    delimiter: str = ""

    def __len__(self) -> int:
        return len(self.lines)

    def named(self, *spellings: str) -> list[int]:
        """The columns with one of these headers, whatever their case and punctuation."""
        keys = [names.squash(name) for name in self.header]
        wanted = dict.fromkeys(map(names.squash, spellings))
        return [i for name in wanted for i, key in enumerate(keys) if key == name]

    def column(self, name: str) -> int:
        """The one column that the user called `name`."""
        found = [i for i, header in enumerate(self.header) if header == name] or self.named(name)
        if len(found) != 1:
            raise SocialcoreError(
                f"{self.source} has {'several columns' if found else 'no column'} named "
                f"'{name}'. Its columns are {names.listing(self.header, 30)}."
            )
        return found[0]

    def distinct(self, column: int) -> list[str]:
        """The texts in a column, without the empty one."""
        return [self.texts[code] for code in pd.unique(self.codes[:, column]) if code]

    def labels(self, column: int) -> pd.Categorical:
        """A column's texts, null where a cell is empty."""
        codes, used = pd.factorize(self.codes[:, column])
        return categorical([self.texts[code] or None for code in used])[codes]

    def row(self, row: int) -> list[str]:
        return [self.texts[code] for code in self.codes[row]]

    def keep(self, rows: Mask) -> "Table":
        return self if rows.all() else replace(self, codes=self.codes[rows], lines=self.lines[rows])

    def where(self, row: int, column: int) -> str:
        return f"{self.source}, row {self.lines[row]}, column '{self.header[column] or column + 1}'"


def categorical(labels: Sequence[str | None]) -> pd.Categorical:
    """Categories in order of first appearance."""
    codes, distinct = pd.factorize(np.array(labels, dtype=object))
    return pd.Categorical.from_codes(codes, pd.Index(distinct, dtype=str))


def tidy(cell: str) -> str:
    return cell.strip().strip("\ufeff\u200b").strip()


def from_rows(
    source: str, rows: Iterable[Row], expected: Iterable[str] = (), delimiter: str = ""
) -> Table:
    """Find the header under any title rows, and keep the rows below it that hold something.

    `expected` are headers that the user named, which mark the header row as known ones do.
    """
    rows = iter(rows)
    head = [[tidy(cell) for cell in row] for row in islice(rows, HEAD_ROWS)]
    start = find_header(head, expected)
    if start is None:
        raise SocialcoreError(f"{source} holds no table: it needs a header and rows of ratings.")
    header, first = head[start], start + 1
    if _is_label_line(header):
        header, first = ["face", "rating"], start
    texts, codes = _encode(source, chain([header], head[first:], rows), len(header), first)
    # Files that were joined end to end repeat their header.
    kept = codes.any(axis=1) & (codes != codes[0]).any(axis=1)
    lines = np.arange(first, first + len(codes))
    table = Table(source, list(header), texts, codes, lines, delimiter).keep(kept)
    if not len(table):
        raise SocialcoreError(f"{source} has a header but no rows under it.")
    return table


def find_header(head: Sequence[Row], expected: Iterable[str] = ()) -> int | None:
    """The fullest row with a known header in it, or else the first that is nearly full."""
    known = names.KNOWN | {names.squash(name) for name in expected}
    filled = [sum(map(bool, row)) for row in head]
    if max(filled, default=0) < 2:
        return None
    full = next(i for i, row in enumerate(head) if filled[i] + (row[:1] == [""]) >= max(filled) > 0)
    marked = [
        i
        for i, row in enumerate(head[: full + 2])
        if filled[i] >= 2 and any(names.squash(cell) in known for cell in row)
    ]
    # A row of codes may stand above the labels, as in Chicago's workbook.
    return max(marked, key=lambda i: filled[i]) if marked else full


def _is_label_line(row: Row) -> bool:
    """Whether this is `image.jpg 3.2`, the first line of a list with no header."""
    return len(row) == 2 and names.is_image(row[0]) and row[1][:1] in set("-0123456789")


def _encode(source: str, rows: Iterable[Row], width: int, first: int) -> tuple[list[str], Indices]:
    seen: dict[str, int] = defaultdict(count(1).__next__, {"": 0})
    codes, code_of = array("i"), seen.__getitem__
    most = min(limits.MAX_RATINGS, limits.MAX_CELLS // width)
    for number, row in enumerate(rows):
        if len(row) != width:
            row = _fit(row, width, f"{source}, row {first + number}")
        if number > most:
            limits.refuse_above(most, number, f"rows of {width} columns", source)
        codes.extend(map(code_of, row))
    merged, texts = pd.factorize(np.array([tidy(text) for text in seen], dtype=object))
    return list(texts), merged.astype(np.int32)[np.frombuffer(codes, np.int32)].reshape(-1, width)


def _fit(row: Row, width: int, where: str) -> Row:
    if any(map(tidy, row[width:])):
        raise SocialcoreError(
            f"{where} has {len(row)} cells under a header of {width}. Give every column a name, "
            "and put quotes around cells that contain the separator, such as decimal commas."
        )
    return [*row[:width], *[""] * (width - len(row))]

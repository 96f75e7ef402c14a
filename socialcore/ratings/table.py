"""A sheet of text under a header, which knows where each cell came from."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, count, islice

import numpy as np
import pandas as pd

from socialcore.arrays import Indices, Mask
from socialcore.errors import SocialcoreError
from socialcore.ratings import limits, names

HEAD_ROWS = 60
FILE = "(source file)"
Row = Sequence[str]


class Empty(SocialcoreError):
    """A file without rows, such as that of a participant who left at once."""


@dataclass(frozen=True)
class Table:
    """Each distinct text is held once, so work on cells is done once for each distinct text."""

    source: str
    header: list[str]
    texts: list[str]  # texts[0] is the empty cell
    codes: Indices  # (rows, columns), into texts
    lines: Indices  # (rows,), as a spreadsheet numbers them
    delimiter: str = ""
    origins: Indices | None = None  # (rows,), each row's file, in a table made of several
    notes: tuple[str, ...] = ()
    left_out: tuple[tuple[int, str], ...] = ()  # numbers of rows, each with its reason
    aliases: tuple[str, ...] = ()  # each column's other name, where the export gives one
    derived: frozenset[int] = frozenset()  # columns that were added, or replaced by added ones
    roles: Mapping[str, int] = field(default_factory=dict)  # of the columns added for a role

    def __len__(self) -> int:
        return len(self.lines)

    def named(self, *spellings: str) -> list[int]:
        """The columns with one of these headers, whatever their case and punctuation."""
        keys = [names.squash(name) for name in self.header]
        wanted = dict.fromkeys(map(names.squash, spellings))
        return [i for name in wanted for i, key in enumerate(keys) if key == name]

    def column(self, name: str) -> int:
        """The one column that the user called `name`. `Q1#2` is the second one named `Q1`."""
        if "#" in name and name in self.unique_header:
            return self.unique_header.index(name)
        found = [i for i, header in enumerate(self.header) if header == name] or self.named(name)
        if len(found) != 1:
            raise SocialcoreError(
                f"{self.source} has {'several columns' if found else 'no column'} named "
                f"'{name}'. Its columns are {names.listing(self.header, 30)}."
            )
        return found[0]

    @cached_property
    def unique_header(self) -> list[str]:
        seen: Counter[str] = Counter()
        unique = []
        for name in self.header:
            seen[name] += 1
            unique.append(name if seen[name] == 1 else f"{name}#{seen[name]}")
        return unique

    def name(self, column: int) -> str:
        return self.unique_header[column] if self.header[column] else f"column {column + 1}"

    def cells(self, column: int) -> list[str]:
        return [self.texts[code] for code in self.codes[:, column].tolist()]

    def distinct(self, column: int) -> list[str]:
        """The texts in a column, without the empty one."""
        return [self.texts[code] for code in pd.unique(self.codes[:, column]) if code]

    def labels(self, column: int, *more: int) -> pd.Categorical:
        """A column's texts, null where a cell is empty, and joined by `_` to those of `more`."""
        if more:
            used, codes = np.unique(self.codes[:, [column, *more]], axis=0, return_inverse=True)
            parts = ([names.without_suffix(self.texts[code]) for code in row] for row in used)
            joined = ["_".join(filter(None, own)) if own[0] else None for own in parts]
            return categorical(joined)[codes.ravel()]
        codes, used = pd.factorize(self.codes[:, column])
        return categorical([self.texts[code] or None for code in used])[codes]

    def row(self, row: int) -> list[str]:
        return [self.texts[code] for code in self.codes[row]]

    def keep(self, rows: Mask | Indices) -> "Table":
        origins = None if self.origins is None else self.origins[rows]
        return replace(self, codes=self.codes[rows], lines=self.lines[rows], origins=origins)

    def without(self, rows: Mask, reason: str) -> "Table":
        """Leave rows out, and note how many."""
        if not rows.any():
            return self
        return replace(
            self.keep(~rows), left_out=(*self.left_out, (int(rows.sum()), reason))
        ).noting(f"Rows left out as {reason}: {rows.sum():,}.")

    def noting(self, note: str) -> "Table":
        return replace(self, notes=(*self.notes, note))

    def adding(self, name: str, cells: Sequence[str], role: str = "") -> "Table":
        """With one more column."""
        codes, texts = pd.factorize(np.array([*self.texts, *cells], dtype=object))
        added = codes[len(self.texts) :].astype(np.int32)
        return replace(
            self,
            header=[*self.header, name],
            texts=list(texts),
            codes=np.column_stack([self.codes, added]),
            derived=self.derived | {len(self.header)},
            roles={**self.roles, role: len(self.header)} if role else self.roles,
        )

    def deriving(self, role: str, cells: Sequence[str], sources: Sequence[int]) -> "Table":
        """With a column for a role, which stands in for the columns that it was made from."""
        made_from = ", ".join(dict.fromkeys(self.header[column] for column in sources))
        table = self.adding(f"({role} in {made_from})", cells, role)
        return replace(table, derived=table.derived | set(sources))

    def passing(self, column: int, test: Callable[[str], bool]) -> Mask:
        """The rows whose cell passes `test`, which is asked once for each distinct text."""
        codes = self.codes[:, column]
        return np.isin(codes, [code for code in pd.unique(codes) if test(self.texts[code])])

    def origin(self, row: int) -> str:
        return self.source if self.origins is None else str(self.origins[row])

    def where(self, row: int, column: int) -> str:
        name = self.header[column] or column + 1
        return f"{self.origin(row)}, row {self.lines[row]}, column '{name}'"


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
        raise Empty(f"{source} holds no table: it needs a header and rows of ratings.")
    header, first = head[start], start + 1
    if _is_label_line(header):
        header, first = ["face", "rating"], start
    short: list[int] = []
    fitted = _fitted(chain([header], head[first:], rows), header, source, first, short)
    texts, codes = _encode(fitted, len(header))
    # Files that were joined end to end repeat their header.
    kept = codes.any(axis=1) & (codes != codes[0]).any(axis=1)
    lines = np.arange(first, first + len(codes))
    table = Table(source, list(header), texts, codes, lines, delimiter).keep(kept)
    if not len(table):
        raise Empty(f"{source} has a header but no rows under it.")
    if delimiter and 0 < len(short) < len(table):  # MTurk leaves the last cells off every row
        note = f"{source}: row {names.listing(short)} has too few cells. Check that none is lost."
        return replace(table, notes=(note,))
    return table


def from_records(source: str, records: Sequence[tuple[str, int, Mapping[str, str]]]) -> Table:
    """One table of rows from anywhere, each given as its file, its row there, and its cells."""
    header = list(dict.fromkeys(name for *_, cells in records for name in cells))
    limits.refuse_above(limits.MAX_CELLS, len(records) * len(header), "cells", source)
    rows = ([cells.get(name, "") for name in header] for *_, cells in records)
    texts, codes = _encode(rows, len(header))
    origins = np.array([origin for origin, *_ in records], dtype=object)
    lines = np.array([line for _, line, _ in records])
    return Table(source, header, texts, codes, lines, origins=origins)


def stack(source: str, tables: Mapping[str, Table]) -> Table:
    """Several files' tables one under another, with a column that names each row's file."""
    header = {
        key: name
        for table in tables.values()
        for key, name in zip(table.unique_header, table.header, strict=True)
    }
    places, sizes = {key: i for i, key in enumerate(header)}, [len(t) for t in tables.values()]
    limits.refuse_above(limits.MAX_CELLS, sum(sizes) * len(header), "cells", source)
    codes, texts = np.zeros((sum(sizes), len(header)), dtype=np.int32), {"": 0}
    for table, end in zip(tables.values(), np.cumsum(sizes), strict=True):
        own = np.array([texts.setdefault(text, len(texts)) for text in table.texts])
        codes[end - len(table) : end, [places[k] for k in table.unique_header]] = own[table.codes]
    delimiters = {table.delimiter for table in tables.values()}
    stacked = Table(
        source,
        list(header.values()),
        list(texts),
        codes,
        np.concatenate([table.lines for table in tables.values()]),
        delimiters.pop() if len(delimiters) == 1 else "",
        np.repeat(np.array([table.source for table in tables.values()], dtype=object), sizes),
        (*(note for table in tables.values() for note in table.notes), f"Files: {len(tables):,}."),
    )
    files = np.array([name.rpartition(".")[0] for name in tables], dtype=object)
    return stacked.adding(FILE, list(np.repeat(files, sizes)))


def find_header(head: Sequence[Row], expected: Iterable[str] = ()) -> int | None:
    """The fullest row with a known header in it, or else the first that is nearly full."""
    known = names.KNOWN | {names.squash(name) for name in expected}
    filled = [sum(map(bool, row)) for row in head]
    if max(filled, default=0) < 2:
        return None
    full = next(i for i, row in enumerate(head) if filled[i] + (row[:1] == [""]) >= max(filled))
    # A row of codes may stand above the labels, as in Chicago's workbook.
    labels_below = not any(cell[:1].isdigit() for row in head[full + 1 : full + 2] for cell in row)
    keys = [{names.squash(cell) for cell in row} for row in head[: full + 1 + labels_below]]
    marked = [i for i, row in enumerate(keys) if 2 * filled[i] > max(2, *filled) and row & known]
    return max(marked, key=lambda i: (bool(keys[i] & set(names.FACE)), filled[i]), default=full)


def _is_label_line(row: Row) -> bool:
    """Whether this is `image.jpg 3.2`, the first line of a list with no header."""
    return len(row) == 2 and names.is_image(row[0]) and row[1][:1] in set("-0123456789")


def _fitted(
    rows: Iterable[Row], header: Row, source: str, first: int, short: list[int]
) -> Iterator[Row]:
    """The rows at the header's width. The numbers of those that fall short go into `short`."""
    width = len(header)
    named = max(i + 1 for i, name in enumerate(header) if name)
    most = min(limits.MAX_RATINGS, limits.MAX_CELLS // width)
    for line, row in enumerate(rows, first):
        if line - first > most:
            limits.refuse_above(most, line - first, f"rows of {width} columns", source)
        if len(row) == width:
            yield row
            continue
        if any(map(tidy, row[width:])):
            raise SocialcoreError(
                f"{source}, row {line} has {len(row)} cells under a header of {width}. Give every "
                "column a name, and quote cells that hold the separator, such as a decimal comma."
            )
        if 1 < len(row) < named and any(row):
            short.append(line)
        yield [*row[:width], *[""] * (width - len(row))]


def _encode(rows: Iterable[Row], width: int) -> tuple[list[str], Indices]:
    seen: dict[str, int] = defaultdict(count(1).__next__, {"": 0})
    codes = np.fromiter(map(seen.__getitem__, chain.from_iterable(rows)), dtype=np.int32)
    merged, texts = pd.factorize(np.array([tidy(text) for text in seen], dtype=object))
    return list(texts), merged.astype(np.int32)[codes].reshape(-1, width)

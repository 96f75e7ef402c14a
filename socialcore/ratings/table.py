"""A sheet of text under a header, which knows where each cell came from."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from socialcore.common.arrays import Indices, Mask
from socialcore.common.errors import SocialcoreError
from socialcore.common.messages import listed
from socialcore.ratings import limits, names
from socialcore.ratings.doubt import Keys

FILE = "(source file)"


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
    value_labels: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # by header, code
    added: frozenset[str] = frozenset()  # the columns that the file does not have
    keys: Keys = field(default_factory=dict)  # what was guessed in opening the file

    def __len__(self) -> int:
        return len(self.lines)

    @cached_property
    def titles(self) -> list[str]:
        """Each column's name in the settings. `Q1#2` is the second `Q1`, and `#1` has no header."""
        seen: Counter[str] = Counter()
        unique = []
        for name in self.header:
            seen[name] += 1
            unique.append(name if name and seen[name] == 1 else f"{name}#{seen[name]}")
        return unique

    @property
    def original(self) -> list[int]:
        """The columns that the file itself has."""
        return [column for column, name in enumerate(self.header) if name not in self.added]

    def headers(self, columns: Iterable[int]) -> dict[int, str]:
        """Return the header of each of these columns."""
        return {column: self.header[column] for column in columns}

    def options(self, role: str, columns: Iterable[int]) -> list[Keys]:
        """Return, for each of these columns, the keys that give it this role."""
        return [{"columns": {role: self.titles[column]}} for column in columns]

    def named(self, *spellings: str) -> list[int]:
        """Return the columns with one of these headers, whatever their case and punctuation."""
        keys = ["" if name in self.added else names.squash(name) for name in self.header]
        wanted = dict.fromkeys(map(names.squash, spellings))
        return [i for name in wanted for i, key in enumerate(keys) if key == name and name]

    def find(self, name: str) -> list[int]:
        """Return the column with exactly this name, or else those that are spelt like it."""
        return [self.titles.index(name)] if name in self.titles else self.named(name)

    def column(self, name: str) -> int:
        if len(found := self.find(name)) != 1:
            raise SocialcoreError(
                f"{self.source} has {'several columns' if found else 'no column'} named "
                f"'{name}'. Its columns are {listed(self.header, 30)}."
            )
        return found[0]

    def cells(self, column: int) -> list[str]:
        return [self.texts[code] for code in self.codes[:, column].tolist()]

    def distinct(self, column: int) -> list[str]:
        """Return the texts in a column, without the empty one."""
        return [self.texts[code] for code in pd.unique(self.codes[:, column]) if code]

    def codebook(self, column: int) -> Mapping[str, str]:
        """Return a column's value labels by their codes, as SPSS and Stata save them."""
        return self.value_labels.get(self.header[column], {})

    def labels(self, column: int, *more: int) -> pd.Categorical:
        """Return a column's value labels or texts, joined by `_` to those of `more` columns."""
        if more:
            parts = pd.DataFrame({c: self.labels(c) for c in (column, *more)}).astype(object)
            codes, rows = pd.factorize(pd.MultiIndex.from_frame(parts.fillna("")))
            joined = [r[0] and "_".join(map(names.without_suffix, filter(None, r))) for r in rows]
            return categorical([own or None for own in joined])[codes]
        codes, used = pd.factorize(self.codes[:, column])
        labels = self.codebook(column)
        return categorical([labels.get(self.texts[c], self.texts[c]) or None for c in used])[codes]

    def row(self, row: int) -> list[str]:
        return [self.texts[code] for code in self.codes[row]]

    def passing(self, column: int, test: Callable[[str], object]) -> Mask:
        """Return the rows whose cell passes `test`, which is asked once for each distinct text."""
        codes = self.codes[:, column]
        return np.isin(codes, [code for code in pd.unique(codes) if test(self.texts[code])])

    def keep(self, rows: Mask | Indices) -> "Table":
        origins = None if self.origins is None else self.origins[rows]
        return replace(self, codes=self.codes[rows], lines=self.lines[rows], origins=origins)

    def without(self, rows: Mask, reason: str) -> "Table":
        """Leave rows out, and note how many."""
        if not rows.any():
            return self
        first = f" (row {listed(self.lines[rows], 3)})" if self.origins is None else ""
        table = replace(self.keep(~rows), left_out=(*self.left_out, (int(rows.sum()), reason)))
        return table.noting(f"Rows left out as {reason}: {rows.sum():,}{first}.")

    def noting(self, note: str) -> "Table":
        return replace(self, notes=(*self.notes, note))

    def put(self, name: str, cells: Iterable[str]) -> "Table":
        """Return the table with these cells in the column of that name, or in a new one."""
        codes, texts = pd.factorize(np.array([*self.texts, *cells], dtype=object))
        header = self.header if name in self.titles else [*self.header, name]
        grid = np.pad(self.codes, ((0, 0), (0, len(header) - len(self.header))))
        grid[:, [*self.titles, name].index(name)] = codes[len(self.texts) :]
        added = self.added | {*header[len(self.header) :]}
        return replace(self, header=header, texts=list(texts), codes=grid, added=added)

    def where(self, row: int, column: int) -> str:
        origin = self.source if self.origins is None else self.origins[row]
        return f"{origin}, row {self.lines[row]}, column '{self.header[column] or column + 1}'"


def categorical(labels: Sequence[str | None]) -> pd.Categorical:
    """Return the labels as categories, in order of first appearance."""
    codes, distinct = pd.factorize(np.array(labels, dtype=object))
    return pd.Categorical.from_codes(codes, pd.Index(distinct, dtype=str))


def stack(source: str, tables: Mapping[str, Table]) -> Table:
    """Return several files' tables one under another, with a column that names each row's file."""
    header = {k: name for t in tables.values() for k, name in zip(t.titles, t.header, strict=True)}
    places, sizes = {key: i for i, key in enumerate(header)}, [len(t) for t in tables.values()]
    limits.refuse_above(limits.MAX_CELLS, sum(sizes) * len(header), "cells", source)
    codes, texts = np.zeros((sum(sizes), len(header)), dtype=np.int32), {"": 0}
    for table, end in zip(tables.values(), np.cumsum(sizes), strict=True):
        own = np.array([texts.setdefault(text, len(texts)) for text in table.texts])
        codes[end - len(table) : end, [places[k] for k in table.titles]] = own[table.codes]
    lines = np.concatenate([table.lines for table in tables.values()])
    origins = np.repeat(np.array([t.source for t in tables.values()], dtype=object), sizes)
    notes = [note for table in tables.values() for note in table.notes]
    notes += [f"Files: {len(tables):,}."] if len(tables) > 1 else []
    whole = Table(source, [*header.values()], [*texts], codes, lines, table.delimiter, origins)
    files = np.array([name.rpartition(".")[0] or name for name in tables], dtype=object)
    return replace(whole, notes=tuple(notes)).put(FILE, np.repeat(files, sizes))

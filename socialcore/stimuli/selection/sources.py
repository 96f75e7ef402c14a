"""Tables of ratings, scores, measures and groups, joined by face."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from socialcore.common.errors import SocialcoreError
from socialcore.common.messages import listed
from socialcore.common.study_settings import TableSettings
from socialcore.models.vocabulary import find_trait
from socialcore.ratings import names, vocabulary
from socialcore.ratings.cells import MISSING, Cells, numeral
from socialcore.ratings.read import read_ratings
from socialcore.ratings.rows import from_rows
from socialcore.ratings.sheets import read_table
from socialcore.ratings.table import Table
from socialcore.studies.matching import ImageIndex

AnyTable: TypeAlias = str | os.PathLike[str] | pd.DataFrame


@dataclass(frozen=True)
class Source:
    """A table with a row a face, the mean ratings in a rating file, or both."""

    name: str
    faces: list[str]
    means: pd.DataFrame
    cells: Table | None = None

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys([*self.means, *(self.cells.header if self.cells else [])]))

    def values(self, column: str, as_text: bool) -> pd.Series:
        """Return a column by face. It is numeric if most cells are, and then all must be."""
        if self.cells is None or column not in self.cells.header:
            return self.means[column]
        place = self.cells.column(column)
        texts = pd.Series(self.cells.labels(place), self.faces, dtype=object).dropna()
        texts = texts[[names.fold(text) not in MISSING - {"none"} for text in texts]]
        if as_text or 2 * sum(numeral(text) is not None for text in texts) <= len(texts):
            return texts.map(names.one_spelling(texts)).astype(object)
        return pd.Series(Cells().read(self.cells, [place])[:, 0], self.faces)


def read_source(table: AnyTable, number: int, encoding: str) -> Source:
    """Return a file or a DataFrame as a source. A DataFrame is named by its `number`."""
    if isinstance(table, pd.DataFrame):
        frame = table.reset_index(drop=table.index.name is None)
        rows = frame.astype(object).where(frame.notna(), "").map(str).to_numpy().tolist()
        cells = from_rows(f"table{number}", [list(map(str, frame.columns)), *rows])
        if source := _by_face(cells.source, cells, cells.named(*vocabulary.FACE, "id") or [0]):
            return source
        raise SocialcoreError(f"Table {number} needs a row for each face, with its id in `face`.")
    path = Path(table)
    settings = TableSettings(encoding=encoding)
    by_face = None
    named = []
    with suppress(SocialcoreError):  # the reader of ratings then says what is wrong
        cells = read_table(path, settings)
        named = cells.named(*vocabulary.FACE)
        if named or not cells.named(*vocabulary.RATER, *vocabulary.TRAIT):
            by_face = _by_face(path.stem, cells, named or cells.named("id") or [0])
    try:
        ratings = read_ratings(path, settings)
    except SocialcoreError:
        if by_face is None:
            raise
        return by_face
    means = ratings.means.rename(index=lambda face: ratings.spellings[face][0])
    # Only a table with a row for each face has other columns that describe faces.
    if by_face and set(means.index) <= set(by_face.faces):
        return Source(path.stem, by_face.faces, means, by_face.cells)
    return by_face if by_face and named else Source(path.stem, list(means.index), means)


def _by_face(name: str, cells: Table, keys: Sequence[int]) -> Source | None:
    """Return the table as a source with a row a face, or None if a face has several rows."""
    for column in cells.named("face_index"):  # the largest face stands for its photo
        cells = cells.keep(cells.passing(column, lambda text: text in ("", "0")))
    cells = cells.keep(cells.passing(keys[0], lambda t: bool(t) and not vocabulary.is_summary(t)))
    faces = [names.as_path(face) for face in cells.labels(keys[0])]
    return Source(name, faces, pd.DataFrame(), cells) if len(set(faces)) == len(faces) else None


def match_ids(faces: Sequence[str], others: Sequence[str], where: str) -> dict[str, str]:
    """Return each face's id among `others`, with or without its folders and suffix."""
    index = ImageIndex(others)
    same = set(others)
    pairs = {(f, o) for f in faces for o in ([f] if f in same else index.find(f))}
    index = ImageIndex(set(faces) - {face for face, _ in pairs})
    pairs |= {(f, o) for o in same - {other for _, other in pairs} for f in index.find(o)}
    table = pd.DataFrame(sorted(pairs), columns=["face", "other"])
    for one, several in (("face", "other"), ("other", "face")):
        for name, rows in table[table.duplicated(one, keep=False)].groupby(one):
            raise SocialcoreError(
                f"In joining {where}, '{name}' could be {listed(rows[several])}. Give "
                "full file names, or leave out the photos that are not meant."
            )
    if not pairs:
        raise SocialcoreError(
            f"No face is in {where}: it has ids such as {listed(others, 3)}, where the "
            f"trait's table has {listed(faces, 3)}. Ids are text, so 001 is not 1."
        )
    return dict(pairs)


class Joined:
    """Columns of any of the tables, for the faces of the one that holds the trait."""

    def __init__(self, sources: Sequence[Source], trait: str) -> None:
        self.sources = sources
        self.faces = self._holders(trait)[0][0].faces

    def column(self, name: str, as_text: bool = False) -> pd.Series:
        """Return a column by face. Tables that both have it must agree."""
        holders = self._holders(name)
        first, *others = (
            pd.Series(match_ids(self.faces, source.faces, source.name))
            .map(source.values(column, as_text))
            .reindex(self.faces)
            for source, column in holders
        )
        for other in others:
            if not (other.isna() | (other == first)).all():
                choices = " or ".join(f"{source.name}:{column}" for source, column in holders)
                raise SocialcoreError(f"The tables disagree on '{name}'. Name one, as {choices}.")
        return first

    def find(self, name: str) -> list[tuple[Source, str]]:
        """Return the tables that have a column, in any letter case. `table:column` names one."""
        for same in (str, names.fold):
            found = [
                (source, column)
                for source in self.sources
                for column in source.columns
                if same(name) in (same(column), same(f"{source.name}:{column}"))
            ]
            if found:
                return found
        return []

    def _holders(self, name: str) -> list[tuple[Source, str]]:
        """Return what `find` does, for any usual spelling of a trait, or refuse the name."""
        columns = [column for source in self.sources for column in source.columns]
        if found := self.find(name) or self.find(find_trait(name, columns) or name):
            return found
        known = (f"{s.name} has {listed(s.columns, 60)}" for s in self.sources)
        raise SocialcoreError(f"No table has a column '{name}': {'; '.join(known)}.")

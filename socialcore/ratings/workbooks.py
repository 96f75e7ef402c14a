"""Workbooks and statistics packages' files: choosing the sheet, and reading its cells as text."""

import io
import re
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import PurePosixPath
from typing import IO, Any, TypeAlias

import pandas as pd

from socialcore.common.errors import SocialcoreError
from socialcore.common.progress import track
from socialcore.common.study_settings import TableSettings
from socialcore.ratings import names
from socialcore.ratings.doubt import Doubt
from socialcore.ratings.rows import HEAD_ROWS, Row, find_header, from_rows
from socialcore.ratings.table import Table

# The sheet that holds the ratings in the 10k, SCUT and Chicago workbooks.
_PUBLISHED = re.compile(r"final values|all|cfd (u\.s\.|[\d.]+) norming data")
_NOT_DATA = re.compile(r"code ?book|read ?me|notes?|info|about|legend|instructions?|dictionary")
Sheets: TypeAlias = dict[str, Callable[[], Iterator[Row]]]


def read_sheet(stream: IO[bytes], source: str, settings: TableSettings) -> Table:
    with warnings.catch_warnings(action="ignore"):  # about styles and classes, which are not read
        try:
            sheets, labels = _open(stream, PurePosixPath(source).suffix.lower())
            title = _choose(sheets, source, settings.sheet)
            rows = _widened(track(sheets[title](), f"Reading {title}"))
            table = from_rows(f"{source}, sheet '{title}'" if title else source, rows, settings)
            chosen = {"sheet": title} if len(sheets) > 1 else {}
            return replace(table, value_labels=labels, keys=table.keys | chosen)
        except (SocialcoreError, ImportError):
            raise
        except Exception as error:  # each library has errors of its own for a damaged file
            raise SocialcoreError(
                f"{source} is not a readable workbook or data file ({error}). Save it again as "
                "xlsx or CSV."
            ) from error


def read_frame(frame: pd.DataFrame, source: str, settings: TableSettings) -> Table:
    """A DataFrame as a table, in which a named index is a column."""
    named = [name for name in frame.index.names if name is not None and name not in frame]
    return from_rows(source, _frame_rows(frame.reset_index(named) if named else frame), settings)


def _open(stream: IO[bytes], suffix: str) -> tuple[Sheets, dict[str, dict[str, str]]]:
    """Return the sheets, and each column's value labels."""
    if suffix in (".xlsx", ".xlsm"):
        import openpyxl

        workbook = openpyxl.load_workbook(stream, read_only=True, data_only=True)
        return {sheet.title: partial(_rows, sheet) for sheet in workbook.worksheets}, {}
    data = io.BytesIO(stream.read())
    if suffix in (".sav", ".zsav", ".dta"):
        import pyreadstat

        frame, about = (pyreadstat.read_dta if suffix == ".dta" else pyreadstat.read_sav)(data)
        return {"": partial(_frame_rows, frame)}, {
            column: {_shown(code): label for code, label in labels.items()}
            for column, labels in about.variable_value_labels.items()
        }
    if suffix in (".rds", ".rda", ".rdata"):
        import rdata

        found = {"": rdata.read_rds(data)} if suffix == ".rds" else rdata.read_rda(data)
        frames = {title: own for title, own in found.items() if isinstance(own, pd.DataFrame)}
        return {str(title): partial(_frame_rows, frame) for title, frame in frames.items()}, {}
    from python_calamine import CalamineWorkbook

    book = CalamineWorkbook.from_filelike(data)
    return {title: partial(_plain_rows, book, title) for title in book.sheet_names}, {}


def _choose(sheets: Sheets, source: str, name: str | None) -> str:
    if not sheets:
        raise SocialcoreError(f"{source} holds no sheet or data frame.")
    if name:
        found = [title for title in sheets if names.fold(title) == names.fold(name)]
    elif not (found := [title for title in sheets if _PUBLISHED.fullmatch(names.fold(title))]):
        found = [t for t, rows in sheets.items() if _holds_table(rows())] or [*sheets][:1]
        found = [title for title in found if not _NOT_DATA.fullmatch(names.fold(title))] or found
    if len(found) != 1:
        problem = f"no sheet '{name}'" if name else "several sheets that could hold the ratings"
        raise Doubt(
            f"{source} has {problem}. Set `sheet` to one of: {', '.join(sheets)}.",
            [{"sheet": title} for title in found],
        )
    return found[0]


def _holds_table(rows: Iterator[Row]) -> bool:
    head = list(islice(rows, HEAD_ROWS))
    start = find_header(head)
    return start is not None and any(re.match(r"-?\d", c) for r in head[start + 1 :] for c in r)


def _rows(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # some programs declare a wrong size
    for row in sheet.iter_rows():
        yield [_shown(cell.value, cell.number_format or "") for cell in row]


def _plain_rows(book: Any, title: str) -> Iterator[Row]:
    for row in book.get_sheet_by_name(title).to_python(skip_empty_area=False):
        yield [_shown(value) for value in row]


def _frame_rows(frame: pd.DataFrame) -> Iterator[Row]:
    if not all(str(name).isdecimal() for name in frame.index):  # R's row names
        frame = frame.reset_index(names="")
    yield [str(name) for name in frame.columns]
    for row in frame.astype(object).where(frame.notna(), None).itertuples(index=False):
        yield [_shown(value) for value in row]


def _widened(rows: Iterator[Row]) -> Iterator[Row]:
    """Give the first rows one width, since a sheet leaves out a row's trailing empty cells."""
    head = list(islice(rows, HEAD_ROWS))
    width = max((i + 1 for row in head for i, cell in enumerate(row) if cell), default=0)
    yield from ([*row, *[""] * width][:width] for row in head)
    yield from rows


def _shown(value: object, style: str = "") -> str:
    """An id typed as 001 may be stored as 1 with the format 000."""
    if isinstance(value, int | float) and not isinstance(value, bool) and value % 1 == 0:
        return str(int(value)).zfill(len(style) if set(style) == {"0"} else 0)
    return "" if value is None else str(value)

"""The CSV that socialcore writes: ids stay text, and a spreadsheet runs none of it.

Text that a spreadsheet would take for a formula is written behind an apostrophe, and
`read_table` takes that apostrophe off again.
"""

import re
from collections.abc import Callable, Collection
from pathlib import Path

import pandas as pd

from socialcore.common.files import write_text

TEXT_COLUMNS = (
    *("face", "file", "status", "identity", "features", "trait", "rater", "group"),
    *("note", "reason", "baseline", "other", "covariate", "study", "rated_as"),
)
MOST_CODES = 6
"""A covariate with more different numbers is a quantity, and not a set of names."""
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def _quote(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def unquote(cell: object) -> object:
    return cell[1:] if isinstance(cell, str) and cell[:1] == "'" and _FORMULA.match(cell) else cell


def _with_text(table: pd.DataFrame, change: Callable[[object], object]) -> pd.DataFrame:
    """Return the table with its headers changed, and the cells of each column that is no number."""
    changed = table.rename(columns=change)
    for place, kind in enumerate(table.dtypes):
        if not pd.api.types.is_numeric_dtype(kind):
            changed.isetitem(place, table.iloc[:, place].map(change))
    return changed


def to_csv(table: pd.DataFrame, header: bool = True) -> str:
    """Return the table as CSV text, without its index."""
    safe = _with_text(table, _quote)
    return str(safe.to_csv(index=False, header=header, float_format="%.10g", lineterminator="\n"))


def write_table(path: Path, table: pd.DataFrame) -> None:
    write_text(path, to_csv(table))


def read_table(path: Path, text: Collection[str] = TEXT_COLUMNS) -> pd.DataFrame:
    """Read what `write_table` wrote. Columns named in `text` are never parsed as numbers."""
    table = pd.read_csv(path, dtype=dict.fromkeys(text, str), keep_default_na=False, na_values=[""])
    return _with_text(table, unquote)


def read_covariates(path: Path) -> pd.DataFrame:
    """Read a table of ids and their covariates. See `as_covariates`."""
    return as_covariates(read_table(path, text=pd.read_csv(path, nrows=0).columns))


def as_covariates(texts: pd.DataFrame) -> pd.DataFrame:
    """Return ids and their covariates, with quantities as numbers and empty cells as NaN."""
    table = texts.mask(texts == "")
    for name, cells in table.iloc[:, 1:].drop(columns="study", errors="ignore").items():
        numbers = pd.to_numeric(cells, errors="coerce")
        if numbers.count() == cells.count():
            is_quantity = numbers.nunique() > MOST_CODES
            table[name] = numbers if is_quantity else cells.replace(r"\.0+$", "", regex=True)
    return table


def read_by_face(path: Path) -> pd.DataFrame:
    """Read a table of `face`, then one column a trait (ratings or predictions), indexed by face."""
    return read_table(path, text=["face"]).set_index("face").astype(float)

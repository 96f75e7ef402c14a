"""A rating file of any layout: to a table, to a `Reading`, to its ratings."""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from socialcore.config.study import StudySettings, TableSettings
from socialcore.errors import SocialcoreError
from socialcore.ratings.ambiguity import Doubt, Keys, config_lines, first_key, flags, merged
from socialcore.ratings.apply import Ratings, apply
from socialcore.ratings.propose import propose
from socialcore.ratings.sheets import read_tables
from socialcore.ratings.sources import one_table
from socialcore.ratings.table import Table
from socialcore.ratings.workbooks import read_frame

__all__ = ["RatingSource", "Ratings", "read_ratings"]
_MAX_TRIES, _MAX_STEPS, _MAX_SHOWN = 30, 4, 4
_TABLE_KEYS = set(TableSettings.model_fields)
RatingSource: TypeAlias = str | Path | pd.DataFrame | Ratings


def read_ratings(path: RatingSource, settings: TableSettings | None = None, **keys: Any) -> Ratings:
    """Read ratings in any layout, from a plain table to a survey platform's export.

    Parameters
    ----------
    path : path or DataFrame
        A table, a workbook, SPSS, Stata or R data, a zip, or a folder with a file a participant.
    settings : TableSettings, optional
        The keys as one object, as the workflow holds them.
    **keys
        A study's keys that say how to read it, such as `trait`, `columns`, `scale` or `missing`.
        Those that are left out are guessed.

    Returns
    -------
    Ratings

    Raises
    ------
    SocialcoreError
        Where the file can be read in several ways. The message gives the keys for each.

    Examples
    --------
    >>> ratings = socialcore.read_ratings("export.csv", scale=(1, 7))
    >>> ratings.means
    """
    keys = {
        k: v for k, v in keys.items() if k in _TABLE_KEYS or k not in StudySettings.model_fields
    }
    given = (settings or TableSettings.from_keys(keys)).model_dump(include=_TABLE_KEYS)
    if isinstance(path, Ratings):
        if other := [key for key in keys if key not in ("identity", "scale")]:
            raise SocialcoreError(f"These ratings are read already. Give `{other[0]}` as you read.")
        return path
    if not isinstance(path, str | Path | pd.DataFrame):
        raise SocialcoreError(f"Ratings are a path or a DataFrame, not a {type(path).__name__}.")
    source = "The DataFrame" if isinstance(path, pd.DataFrame) else str(path)

    @cache
    def tables(sheet: str | None) -> dict[str, Table]:
        if isinstance(path, pd.DataFrame):
            return {source: read_frame(path, source)}
        chosen = TableSettings.model_validate(given | {"sheet": sheet})
        return read_tables(Path(path).expanduser(), chosen)

    def read(more: Keys) -> Ratings:
        keys = TableSettings.model_validate(merged(given, more))
        return apply(propose(*one_table(source, tables(keys.sheet), keys), keys))

    try:
        return read({})
    except Doubt as doubt:
        raise SocialcoreError(_advice(doubt, read)) from None


def _advice(doubt: Doubt, read: Callable[[Keys], Ratings]) -> str:
    tried: list[Keys] = [{}]

    def settling(keys: Keys, steps: int) -> Iterator[tuple[Keys, Ratings]]:
        if keys in tried or len(tried) > _MAX_TRIES or not steps:
            return
        tried.append(keys)
        try:
            yield keys, read(keys)
        except Doubt as further:
            for option in further.options:
                yield from settling(merged(keys, option), steps - 1)
        except SocialcoreError:
            return

    each = 1 if len(doubt.options) > 2 else 2
    found = (way for option in doubt.options for way in islice(settling(option, _MAX_STEPS), each))
    ways = list(islice(found, _MAX_SHOWN))
    if not ways:
        return f"{doubt} {doubt.otherwise}".strip()
    settings = " or ".join(dict.fromkeys(f"`{first_key(keys)}`" for keys, _ in ways))
    advice = "" if f"Set {settings}" in str(doubt) else f" Set {settings}."
    lines = [f"{doubt}{advice} Tried on this file:"]
    for keys, ratings in ways:
        lines += [
            f"  {flags(keys)}",
            f"    gives {ratings.summary()}",
            "    in the study's config:",
        ]
        lines += [f"      {line}" for line in config_lines(keys)]
    return "\n".join(lines)

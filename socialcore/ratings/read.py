"""Reading a rating file: open it once, propose settings, obey them, and check the result."""

import shlex
from collections.abc import Callable, Iterator
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from socialcore.common.errors import SocialcoreError
from socialcore.common.study_settings import TableSettings
from socialcore.ratings import answers
from socialcore.ratings.checks import check
from socialcore.ratings.doubt import Doubt, Keys, Unsettled, arguments, config_lines, merged
from socialcore.ratings.platforms import one_table
from socialcore.ratings.propose import propose
from socialcore.ratings.result import Ratings, summed_up
from socialcore.ratings.sheets import read_tables
from socialcore.ratings.table import Table
from socialcore.ratings.workbooks import read_frame

__all__ = ["RatingSource", "Ratings", "read_ratings"]
_MAX_TRIES, _MAX_STEPS, _MAX_SHOWN = 30, 4, 4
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
    if settings is not None and (keys or not isinstance(settings, TableSettings)):
        raise SocialcoreError("Give either keywords or `settings`, which is a TableSettings.")
    settings = settings or TableSettings.from_keys(keys)
    by_user = settings.model_dump(
        mode="json", include=set(TableSettings.model_fields), exclude_defaults=True
    )
    if not isinstance(path, RatingSource):
        raise SocialcoreError(f"Ratings are a path or a DataFrame, not a {type(path).__name__}.")
    if isinstance(path, Ratings):
        if by_user:
            raise SocialcoreError(
                f"These ratings are read already. Give `{min(by_user)}` as you read."
            )
        return path
    is_frame = isinstance(path, pd.DataFrame)
    if is_frame and (unused := by_user.keys() & {"sheet", "encoding", "separator"}):
        raise SocialcoreError(f"`{min(unused)}` is for a file, and not for a DataFrame.")
    source = "The DataFrame" if is_frame else str(path)

    @cache
    def opened(**how: Any) -> dict[str, Table]:
        if isinstance(path, pd.DataFrame):
            return {source: read_frame(path, source, settings.model_copy(update=how))}
        return read_tables(Path(path).expanduser(), settings.model_copy(update=how))

    def read(more: Keys) -> Ratings:
        given = TableSettings.model_validate(merged(by_user, more))
        files = opened(sheet=given.sheet, encoding=given.encoding, header_rows=given.header_rows)
        table, platform = one_table(source, files, given)
        complete, reasons = propose(table, platform, given)
        reading = answers.read(table, complete)
        return summed_up(reading, reasons, check(reading, given, settings))

    try:
        return read({})
    except Doubt as doubt:
        first, ways = doubt, _ways(doubt, read)

    def message(spell: Callable[[Keys], str]) -> str:
        lines = [f"{first} Tried on this file, the best first:" if ways else str(first)]
        for more, summary in ways:
            lines += ["", spell(merged(by_user, more))]
            lines += [f"    gives {summary}", "    in the study's config:"]
            lines += [f"      {line}" for line in config_lines(more)]
        if name := first.check:
            lines += [
                "",
                f"If it is right as it stands, add `accept=['{name}']` (`accept: [{name}]`).",
            ]
        return "\n".join(lines)

    error = Unsettled(message(lambda way: ", ".join(f"{k}={v!r}" for k, v in way.items())))
    error.with_commands = message(
        lambda way: shlex.join(["socialcore", "ratings", source, *arguments(way)])
    )
    raise error


def _ways(doubt: Doubt, read: Callable[[Keys], Ratings]) -> list[tuple[Keys, str]]:
    """Return the keys that settle a doubt and pass every check, each with what it gives."""
    tried: list[Keys] = [{}]

    def settling(keys: Keys, steps: int) -> Iterator[tuple[Keys, str]]:
        if keys in tried or len(tried) > _MAX_TRIES or not steps:
            return
        tried.append(keys)
        try:
            yield keys, read(keys).summary()
        except Doubt as further:
            for option in further.options:
                yield from settling(merged(keys, option), steps - 1)
        except SocialcoreError:
            return

    each = 1 if len(doubt.options) > 2 else 2
    found = (way for option in doubt.options for way in islice(settling(option, _MAX_STEPS), each))
    return list(islice(found, _MAX_SHOWN))

"""A rating file of any layout: to a table, to a `Reading`, to its ratings."""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import islice
from pathlib import Path

from socialcore.config.study import TableSettings
from socialcore.errors import SocialcoreError
from socialcore.ratings.ambiguity import Doubt, Keys, config_lines, first_key, flags, merged
from socialcore.ratings.apply import Ratings, apply
from socialcore.ratings.propose import propose
from socialcore.ratings.sheets import read_tables
from socialcore.ratings.sources import one_table
from socialcore.ratings.table import Table

__all__ = ["Ratings", "read_ratings"]
_MAX_TRIES, _MAX_STEPS, _MAX_SHOWN = 30, 4, 4


def read_ratings(path: Path, settings: TableSettings | None = None) -> Ratings:
    """Where the file is in doubt, the error lists the keys that were tried on it and work."""
    given = (settings or TableSettings()).model_dump(include=set(TableSettings.model_fields))

    @cache
    def tables(sheet: str | None) -> dict[str, Table]:
        return read_tables(path, TableSettings.model_validate(given | {"sheet": sheet}))

    def read(more: Keys) -> Ratings:
        keys = TableSettings.model_validate(merged(given, more))
        return apply(propose(*one_table(str(path), tables(keys.sheet), keys), keys))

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

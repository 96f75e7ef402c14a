"""How the library speaks: through `logging` and `warnings`. Standard library only.

`log.info` tells what is going on, and `log.warning` what the user must know of their data, such
as faces that were left out. `warn` is for a result that is likely to mislead. An error or a
message names an argument as Python spells it, in backticks, and the command line translates.
"""

import logging
import os
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from socialcore.common.errors import SocialcoreWarning

log = logging.getLogger("socialcore")

ERROR_MARK = "socialcore: error: "
"""Stands before the cause of a job's failure, in its log."""
QUIET = "SOCIALCORE_QUIET"
"""Set where a run shows its jobs' messages itself, so that they stay off the terminal."""


def warn(message: str) -> None:
    """Issue a SocialcoreWarning."""
    warnings.warn(message, SocialcoreWarning, stacklevel=3)


def say(message: str) -> None:
    """Print a line on standard error, above any progress bar. It is for programs, not libraries."""
    from tqdm import tqdm

    tqdm.write(message, file=sys.stderr)


@contextmanager
def shown_messages(show: Callable[[str], None] = say) -> Iterator[None]:
    """Pass each of the library's messages and warnings to `show`, as a line of plain text."""

    class Handler(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            show(record.getMessage())

    handler = Handler()
    level = log.level
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        with warnings.catch_warnings(action="always", category=SocialcoreWarning):
            warnings.showwarning = lambda message, *_, **__: show(f"Warning: {message}")
            yield
    finally:
        log.removeHandler(handler)
        log.setLevel(level)


def listed(names: Iterable[object], most: int | None = 8) -> str:
    """Return "a, b and c". Names beyond the first `most` are counted, and not shown."""
    shown = list(map(str, names))
    if most is not None:
        rest = [f"{len(shown) - most:,} more"] if len(shown) > most else []
        shown = [name[:80] for name in shown[:most]] + rest
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def count(how_many: int, noun: str, plural: str | None = None) -> str:
    """Return "1 face" or "1,004 faces"."""
    return f"{how_many:,} {noun if how_many == 1 else plural or noun + 's'}"


def launcher() -> str:
    """Return what this user types before "socialcore", such as ./run, or else nothing."""
    return command("").removesuffix("socialcore ").strip()


def command(words: str) -> str:
    """Return a socialcore command as this user would type it."""
    return f"{os.environ.get('SOCIALCORE_COMMAND', 'socialcore')} {words}"

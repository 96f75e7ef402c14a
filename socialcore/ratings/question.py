"""What the reader asks where a file does not say enough, and the keys that answer it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any, NamedTuple, TypeAlias

from socialcore.common.errors import SocialcoreError

Keys: TypeAlias = dict[str, Any]
"""Part of a study's entry in the config."""
BLANK = "..."
"""Stands in a choice's keys for what the user must type."""


class Choice(NamedTuple):
    """One answer to a question."""

    label: str
    keys: Keys
    cells: str = ""
    """A few of the cells, if the choice is a column."""

    @property
    def needs_text(self) -> bool:
        return repr(BLANK) in str(self.keys)


@dataclass(eq=False)
class Question(SocialcoreError):
    """What is unclear about a rating file, raised as an error. Read it again with the answer.

    Attributes
    ----------
    text : str
        What is unclear.
    choices : list
        The possible answers. Each has a `label`, the `keys` that it sets, and a column's `cells`.
        One that `needs_text` has a blank for `answer` to fill in.
    takes_several : bool
        Whether several choices may be picked together.
    is_obvious : bool
        Whether the first choice follows from the file, and needs only to be confirmed.

    Examples
    --------
    >>> try:
    ...     ratings = socialcore.read_ratings("export.csv")
    ... except socialcore.Question as question:
    ...     ratings = socialcore.read_ratings("export.csv", **question.answer([0]))
    """

    text: str
    choices: Sequence[Choice]
    takes_several: bool = False
    is_obvious: bool = False

    def __str__(self) -> str:
        return self.show(lambda keys: ", ".join(f"{key}={keys[key]!r}" for key in keys))

    def show(self, spell: Callable[[Keys], str]) -> str:
        """Return the question and a table of its choices, whose keys `spell` writes out."""
        rows = [(label, cells, spell(keys)) for label, keys, cells in self.choices]
        widths = [min(max(map(len, column)), 50) for column in zip(*rows, strict=True)]
        lines = ("  ".join(["", *map(str.ljust, row, widths)]).rstrip() for row in rows)
        return "\n".join([self.text, "", *lines])

    def answer(self, picks: Iterable[int], typed: str = "", earlier: Keys | None = None) -> Keys:
        """Return the keys of the choices at these places, with `typed` in place of a blank.

        They are added to any `earlier` keys, with which the file was read.
        """
        keys = (_filled_in(self.choices[pick].keys, typed) for pick in picks)
        return merged(earlier or {}, reduce(partial(merged, adds=True), keys))


def _filled_in(keys: Any, typed: str) -> Any:
    if isinstance(keys, dict):
        return {key: _filled_in(value, typed) for key, value in keys.items()}
    return typed if keys == BLANK else keys


def accepting(check: str, label: str) -> Choice:
    """Return the choice that lets a reading pass a check as it stands."""
    return Choice(label, {"accept": [check]})


def merged(keys: Keys, more: Keys, adds: bool = False) -> Keys:
    """Return both sets of keys. `more` prevails, but lists of what to leave out add up."""
    both = keys | more
    for key in keys.keys() & more.keys():
        is_added = adds or key in ("ignore", "missing", "skip", "accept")
        if isinstance(more[key], dict):
            both[key] = merged(keys[key], more[key], is_added)
        elif is_added and key != "layout":
            both[key] = list(dict.fromkeys(as_list(keys[key]) + as_list(more[key])))
    return both


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]

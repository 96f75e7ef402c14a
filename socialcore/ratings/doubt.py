"""The error for a file that can be read in several ways, and its keys as options or config."""

from collections.abc import Iterable, Iterator
from typing import Any, TypeAlias

import yaml

from socialcore.common.errors import SocialcoreError

Keys: TypeAlias = dict[str, Any]
"""Part of a study's entry in the config."""


class Doubt(SocialcoreError):
    """`options` are guesses, the best first. The user sees only those that pass the checks."""

    def __init__(self, problem: str, options: Iterable[Keys] = ()) -> None:
        super().__init__(problem)
        self.options = list(options)
        self.check = ""  # the name under which `accept` lets it pass


class Unsettled(SocialcoreError):
    """A doubt as the user gets it, with the keys that would settle it."""

    with_commands = ""
    """The same message for a terminal, with whole commands in place of keywords."""


def merged(keys: Keys, more: Keys) -> Keys:
    """Return both sets of keys. `more` prevails, but what either leaves out stays out."""
    both = keys | more
    for key in keys.keys() & more.keys():
        if key in ("ignore", "missing"):
            both[key] = list(dict.fromkeys([*keys[key], *more[key]]))
        elif key == "skip":
            for column in keys[key].keys() | more[key].keys():
                values = [v for own in (keys, more) for v in as_list(own[key].get(column, []))]
                both[key] = both[key] | {column: list(dict.fromkeys(values))}
        elif isinstance(more[key], dict):
            both[key] = merged(keys[key], more[key])
    return both


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def config_lines(keys: Keys) -> list[str]:
    """Return the keys as YAML, a line each."""
    style: Keys = {"default_flow_style": True, "allow_unicode": True, "sort_keys": False}
    return [yaml.safe_dump({k: v}, width=10**6, **style).strip()[1:-1] for k, v in keys.items()]


def arguments(keys: Keys) -> Iterator[str]:
    """Yield the keys as options of `socialcore ratings`, without those that have no option."""
    for key, value in keys.items():
        option = "--" + {"rater_groups": "by", "pictures-column": "picture-column"}.get(key, key)
        option = option.replace("_", "-")
        if key == "columns":
            roles = {r if r == "ignore" else f"{r}-column": v for r, v in value.items()}
            yield from arguments(roles)
        elif value is True:
            yield option
        elif key == "scale":
            yield from [option, *(f"{end:g}" for end in value)]
        elif key not in ("screening", "identity", "spreads", "image-column"):
            if isinstance(value, dict):
                value = [f"{name}={v}" for name, own in value.items() for v in as_list(own)]
            yield from (part for item in as_list(value) for part in (option, str(item)))

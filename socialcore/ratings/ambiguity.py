"""The error for a rating file that can be read in several ways, and the keys that it suggests."""

import json
import re
import shlex
from collections.abc import Iterable, Iterator
from typing import Any, TypeAlias

from socialcore.errors import SocialcoreError

Keys: TypeAlias = dict[str, Any]
"""Part of a study's entry in the config."""

_BARE = re.compile(r"[^\W\d][\w./-]*( [\w./-]+)*")
_YAML_WORDS = ("y", "n", "yes", "no", "on", "off", "true", "false", "null")


class Doubt(SocialcoreError):
    """`options` are guesses. The user sees only those that were then tried, and worked."""

    def __init__(self, problem: str, options: Iterable[Keys] = (), otherwise: str = "") -> None:
        super().__init__(problem)
        self.options, self.otherwise = list(options), otherwise


def merged(keys: Keys, more: Keys) -> Keys:
    both = keys | more
    for key in keys.keys() & more.keys():
        if isinstance(more[key], dict):
            both[key] = merged(keys[key], more[key])
        elif key in ("ignore", "missing"):
            both[key] = list(dict.fromkeys([*keys[key], *more[key]]))
    return both


def first_key(keys: Keys) -> str:
    key = next(iter(keys))
    return f"columns: {next(iter(keys[key]))}" if key == "columns" else key


def config_lines(keys: Keys) -> list[str]:
    return [f"{key}: {_yaml(value)}" for key, value in keys.items()]


def _yaml(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_yaml(k)}: {_yaml(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_yaml, value)) + "]"
    if isinstance(value, str) and _BARE.fullmatch(value) and value.lower() not in _YAML_WORDS:
        return value
    return json.dumps(value, ensure_ascii=False)


def flags(keys: Keys) -> str:
    """The same keys as options of `socialcore ratings`."""
    return shlex.join(_arguments(keys))


def _arguments(keys: Keys) -> Iterator[str]:
    for key, value in keys.items():
        if key == "columns":
            yield from _arguments(
                {role if role == "ignore" else f"{role}-column": v for role, v in value.items()}
            )
            continue
        if isinstance(value, dict):
            value = [f"{name}={setting}" for name, setting in value.items()]
        for item in value if isinstance(value, list) else [value]:
            yield from (f"--{key}", str(item))

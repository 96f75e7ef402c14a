"""The options that say how to read a rating table, made from the fields of `TableSettings`."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any

from pydantic.fields import FieldInfo
from typer import Option

from socialcore.common.errors import SocialcoreError
from socialcore.common.study_settings import Columns, TableSettings

# Set in the config alone, or by a command's own option.
_WITHOUT_OPTION = ("columns", "image", "spreads", "screening", "identity", "rater_groups")
_PAIRS = {"select": "COLUMN=VALUE", "skip": "COLUMN=VALUE", "words": "WORD=NUMBER"}
_ROLES = {
    {"pictures": "picture_column", "ignore": "ignore"}.get(role, f"{role}_column"): role
    for role in Columns.model_fields
    if role not in _WITHOUT_OPTION
}
"""The key under `columns` that each of these options sets."""


def with_table_options(command: Callable[..., None]) -> Callable[..., None]:
    """Return the command with the table's options in place of its argument `settings`."""
    fields = {name: Columns.model_fields[role] for name, role in _ROLES.items()}
    fields |= TableSettings.model_fields
    options = [_option(*field) for field in fields.items() if field[0] not in _WITHOUT_OPTION]
    others = [p for p in inspect.signature(command).parameters.values() if p.name != "settings"]

    def run(**given: Any) -> None:
        chosen = {option.name: given.pop(option.name) for option in options}
        command(settings=_settings(chosen), **given)

    run.__name__ = command.__name__
    run.__doc__ = command.__doc__
    vars(run)["__signature__"] = inspect.Signature([*others, *options])
    return run


def _option(name: str, field: FieldInfo) -> inspect.Parameter:
    """Return a setting as a parameter for Typer. Its value stays text, for pydantic to check."""
    kind: Any = str
    description = str(field.description)
    if isinstance(field.default, bool):
        kind = bool
    elif name == "scale":
        kind = tuple[float, float]
    elif isinstance(field.default, list | dict) or name in (
        "face_column",
        "rating_column",
        "traits",
    ):
        kind = list[str]
        description += " You can repeat this option."
    option = Option(f"--{name.replace('_', '-')}", help=description, metavar=_PAIRS.get(name))
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind, option]
    )


def _settings(options: dict[str, Any]) -> TableSettings:
    keys = {name: value for name, value in options.items() if value not in (None, [])}
    for name in keys.keys() & {"face_column", "rating_column"}:
        keys[name] = _one_or_all(keys[name])
    for name in _PAIRS.keys() & keys.keys():
        keys[name] = _as_mapping(name, keys[name])
    columns = {role: keys.pop(name) for name, role in _ROLES.items() if name in keys}
    return TableSettings.from_keys(keys | {"columns": columns})


def _as_mapping(option: str, pairs: list[str]) -> dict[str, str | list[str]]:
    values: dict[str, list[str]] = {}
    for pair in pairs:
        name, sign, value = pair.rpartition("=") if option == "words" else pair.partition("=")
        if not sign:
            raise SocialcoreError(f"--{option} takes {_PAIRS[option]}, and not '{pair}'.")
        values.setdefault(name, []).append(value)
    return {name: _one_or_all(given) for name, given in values.items()}


def _one_or_all(values: list[str]) -> str | list[str]:
    return values if len(values) > 1 else values[0]

"""The options that say how to read a rating table, for every command that reads one."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from socialcore.common.errors import SocialcoreError

if TYPE_CHECKING:
    from socialcore.common.study_settings import TableSettings


def with_table_options(command: Callable[..., None]) -> Callable[..., None]:
    """Return the command with the table's options in place of its argument `settings`."""
    options = inspect.signature(_options).parameters
    own = [p for p in inspect.signature(command).parameters.values() if p.name != "settings"]

    @wraps(command, assigned=("__name__", "__doc__"))
    def run(**given: Any) -> None:
        command(settings=_settings({name: given.pop(name) for name in options}), **given)

    vars(run)["__signature__"] = inspect.Signature([*own, *options.values()])
    del vars(run)["__wrapped__"]
    return run


def _options(
    layout: Annotated[
        str | None, Option(help="means, trials, face_columns, rater_columns or choices.")
    ] = None,
    platform: Annotated[str | None, Option(help="The program that wrote it, or none.")] = None,
    face_column: Annotated[
        list[str] | None, Option(help="The column of face ids; repeatable, for an id in parts.")
    ] = None,
    rater_column: Annotated[str | None, Option(help="The column of rater ids.")] = None,
    trait_column: Annotated[str | None, Option(help="The column of trait names.")] = None,
    rating_column: Annotated[str | None, Option(help="The column of ratings.")] = None,
    repeat_column: Annotated[str | None, Option(help="The column that marks repeats.")] = None,
    picture_column: Annotated[
        list[str] | None, Option(help="A column of a row's several pictures; repeatable.")
    ] = None,
    left_column: Annotated[str | None, Option(help="Choices: the column of one face.")] = None,
    right_column: Annotated[str | None, Option(help="Choices: that of the other face.")] = None,
    chosen_column: Annotated[str | None, Option(help="Choices: that of the choice.")] = None,
    ignore: Annotated[list[str] | None, Option(help="A column to pass over; repeatable.")] = None,
    trait: Annotated[str | None, Option(help="The name of the table's only trait.")] = None,
    traits: Annotated[list[str] | None, Option(help="A trait to keep; repeatable.")] = None,
    sheet: Annotated[str | None, Option(help="The sheet, or the file inside a zip.")] = None,
    select: Annotated[
        list[str] | None, Option(help="COLUMN=VALUE: read only such rows; repeatable.")
    ] = None,
    skip: Annotated[
        list[str] | None, Option(help="COLUMN=VALUE: leave out such rows; repeatable.")
    ] = None,
    accept: Annotated[
        list[str] | None, Option(help="A check that may not stop the reading; repeatable.")
    ] = None,
    keep_inattentive: Annotated[
        bool, Option("--keep-inattentive", help="Our task: keep those who failed its checks.")
    ] = False,
    keep_unfinished: Annotated[
        bool, Option("--keep-unfinished", help="Surveys: keep unfinished responses.")
    ] = False,
    questions: Annotated[
        Path | None, Option(help="Surveys: the table that maps columns to faces and traits.")
    ] = None,
    headers: Annotated[
        str | None, Option(help="The form of the rating columns' names, such as {trait}_{face}.")
    ] = None,
    words: Annotated[
        list[str] | None, Option(help="WORD=NUMBER: what an answer in words counts as; repeatable.")
    ] = None,
    scale: Annotated[
        tuple[float, float] | None, Option(help="The lowest and highest rating.")
    ] = None,
    missing: Annotated[list[str] | None, Option(help="A code for no answer; repeatable.")] = None,
    decimal: Annotated[str | None, Option(help="The decimal mark.")] = None,
    encoding: Annotated[str | None, Option(help="The encoding, unless UTF-8 or -16.")] = None,
    separator: Annotated[str | None, Option(help="The character between cells.")] = None,
    header_rows: Annotated[int | None, Option(help="The header's rows: 0, 1 or 2.")] = None,
    adjust_leniency: Annotated[
        bool, Option("--adjust-leniency", help="Correct the means for each rater's leniency.")
    ] = False,
) -> None:
    """Declare the options. Each is the study key of its name, unless `_settings` converts it."""


def _settings(options: dict[str, Any]) -> "TableSettings":
    from pydantic import ValidationError

    from socialcore.common.study_settings import TableSettings

    face = options.pop("face_column") or []
    roles = ("rater", "trait", "rating", "repeat", "left", "right", "chosen")
    columns = {role: options.pop(f"{role}_column") for role in roles}
    columns["pictures"] = options.pop("picture_column") or []
    columns["face"] = face[0] if len(face) == 1 else face or None
    columns["ignore"] = options.pop("ignore") or []
    keys = {key: value for key, value in options.items() if value not in (None, [])}
    keys["columns"] = columns
    for key in ("select", "skip"):
        pairs = [pair.partition("=") for pair in keys.get(key, [])]
        if not all(sign for _, sign, _ in pairs):
            raise SocialcoreError(f"--{key} takes COLUMN=VALUE, such as phase=practice.")
        values = {name: [v for other, _, v in pairs if other == name] for name, *_ in pairs}
        keys[key] = {name: own if len(own) > 1 else own[0] for name, own in values.items()}
    keys["words"] = dict(pair.rpartition("=")[::2] for pair in keys.get("words", []))
    try:
        return TableSettings.model_validate(keys)
    except ValidationError as error:
        first = error.errors()[0]
        raise SocialcoreError(f"--{next(iter(first['loc']), 'scale')}: {first['msg']}") from error

"""`socialcore select`."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Option

from socialcore.cli.options import show
from socialcore.common.messages import say

if TYPE_CHECKING:
    from socialcore.stimuli.selection.select import Tolerance


def select(
    tables: Annotated[list[Path], Argument(help="Ratings, scores, measures or groups, by face.")],
    trait: Annotated[str, Option(help="The column that the groups differ in.")],
    count: Annotated[int, Option(min=1, help="Faces in each group.")],
    match: Annotated[
        list[str] | None,
        Option(help="COLUMN to match to 0.1 SD, COLUMN=SD, or COLUMN=exact for codes; repeatable."),
    ] = None,
    levels: Annotated[
        int | None, Option(min=2, max=12, help="Evenly spaced levels, in place of high and low.")
    ] = None,
    apart: Annotated[
        bool, Option("--apart", help="Take each group from its own half, third… of the faces.")
    ] = False,
    where: Annotated[
        list[str] | None, Option(help="COLUMN=VALUE: only such faces; repeatable.")
    ] = None,
    identity: Annotated[
        str | None, Option(help="Who is who: a column, or a regular expression over ids.")
    ] = None,
    images: Annotated[Path | None, Option(help="Only faces with a photo in this folder.")] = None,
    copy: Annotated[Path | None, Option(help="Copy the chosen photos to this new folder.")] = None,
    sheet: Annotated[Path | None, Option(help="Draw the chosen photos, here.")] = None,
    model: Annotated[
        str | None, Option(help="The model that gave the scores, for its standard deviations.")
    ] = None,
    time_limit: Annotated[float, Option(min=1, help="Seconds for the search.")] = 30,
    encoding: Annotated[str, Option(help="The tables' text encoding.")] = "utf-8-sig",
) -> None:
    """Choose faces high and low in a trait, matched on other columns."""
    from socialcore.stimuli.pictures import check_empty, check_sheet
    from socialcore.stimuli.selection import photos
    from socialcore.stimuli.selection.select import select as choose

    check_sheet(sheet)
    if copy:
        check_empty(copy)
    wanted: dict[str, list[str]] = {}
    for column, sign, value in (pair.partition("=") for pair in where or []):
        if not sign:
            raise BadParameter("--where takes COLUMN=VALUE, as in expression=neutral.")
        wanted.setdefault(column, []).append(value)
    say(f"Searching, for {time_limit:g} s at most.")
    chosen = choose(
        tables,
        trait,
        count,
        dict(map(_parse_match, match or [])),
        levels=levels,
        apart=apart,
        where=wanted,
        identity=identity,
        images=images,
        model=model,
        time_limit=time_limit,
        encoding=encoding,
    )
    check_sheet(sheet, chosen.files.values())
    say("\n".join(chosen.notes))
    balance = chosen.balance.rename(columns={"difference": "difference in SD"})
    say(balance.to_string(index=False, na_rep="", float_format="{:.4g}".format))
    show(chosen.faces)
    if copy:
        photos.copy_photos(chosen, copy)
    if sheet:
        photos.write_sheet(chosen, sheet)


def _parse_match(text: str) -> "tuple[str, Tolerance]":
    column, sign, tolerance = text.rpartition("=")
    with suppress(ValueError):
        if sign:
            return column, "exact" if tolerance == "exact" else float(tolerance)
    return text, None

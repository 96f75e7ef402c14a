"""`socialcore select`."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Option

import socialcore
from socialcore.cli.options import show
from socialcore.cli.stimuli import arguments
from socialcore.common.messages import log, say

if TYPE_CHECKING:
    from socialcore.stimuli.selection.select import Tolerance


def select(
    tables: Annotated[
        list[Path], Argument(help="Name one or more tables of ratings, scores, measures or groups.")
    ],
    trait: Annotated[str, Option(help="Make the groups differ in this column.")],
    count: Annotated[int, Option(min=1, help="Put this many faces in each group.")],
    match: Annotated[
        list[str] | None,
        Option(
            help="Match the groups on this column, to within 0.1 standard deviations. COLUMN=0.2 "
            "allows more, and COLUMN=exact treats numbers as codes. Write TABLE:COLUMN if "
            "several tables have it. You can repeat this option."
        ),
    ] = None,
    levels: Annotated[
        int | None,
        Option(
            min=2,
            max=12,
            help="Make this many evenly spaced groups, in place of a high and a low one.",
        ),
    ] = None,
    apart: Annotated[
        bool,
        Option(
            "--apart",
            help="Take each group from its own half, third or quarter of the ranked faces, so "
            "that the groups cannot overlap.",
        ),
    ] = False,
    where: Annotated[
        list[str] | None,
        Option(help="Choose only among faces with this COLUMN=VALUE. You can repeat this option."),
    ] = None,
    identity: Annotated[
        str | None,
        Option(
            help="Use each person only once. Give a column, a regular expression over the ids, a "
            "manifest, or none. By default, a column called person or identity is used."
        ),
    ] = None,
    images: Annotated[
        Path | None, Option(help="Choose only faces that have a photo in this folder.")
    ] = None,
    copy: Annotated[Path | None, Option(help="Copy the chosen photos to this new folder.")] = None,
    sheet: Annotated[
        Path | None, Option(help="Draw the chosen photos in this picture file.")
    ] = None,
    model: Annotated[
        str | None,
        Option(
            help="If a table holds this model's scores, measure those in its standard "
            "deviations, as `rank` does."
        ),
    ] = None,
    time_limit: Annotated[
        float, Option(min=1, help="Take the best choice that is found within this many seconds.")
    ] = 30,
    encoding: Annotated[
        str | None, Option(help="Name the tables' text encoding, if it is not UTF-8 or UTF-16.")
    ] = None,
    missing: Annotated[
        list[str] | None,
        Option(help="This code, such as 999, marks a missing value. You can repeat this option."),
    ] = None,
) -> None:
    """Choose faces that are high and low in a trait, and matched in other ways."""
    given = arguments(locals() | {"copy": None, "sheet": None})
    from socialcore.faces.photo_sets import check_empty
    from socialcore.stimuli.pictures import check_sheet
    from socialcore.stimuli.selection.select import copy_photos, write_chosen_sheet

    check_sheet(sheet)
    if copy:
        check_empty(copy)
    given["match"] = dict(map(_parse_match, match or []))
    given["where"] = {}
    for column, sign, value in (pair.partition("=") for pair in where or []):
        if not sign:
            raise BadParameter("--where takes COLUMN=VALUE, as in expression=neutral.")
        given["where"].setdefault(column, []).append(value)
    say(f"Searching for the best choice. This takes at most {time_limit:g} seconds.")
    chosen = socialcore.select(**given)
    check_sheet(sheet, chosen.files.values())
    log.info("\n".join(chosen.notes))
    balance = chosen.balance.rename(columns={"difference": "difference in SD"})
    say(balance.to_string(index=False, na_rep="", float_format="{:.4g}".format))
    show(chosen.faces)
    if copy:
        copy_photos(chosen, copy)
    if sheet:
        write_chosen_sheet(chosen, sheet)


def _parse_match(text: str) -> "tuple[str, Tolerance]":
    column, sign, tolerance = text.rpartition("=")
    with suppress(ValueError):
        if sign:
            return column, "exact" if tolerance == "exact" else float(tolerance)
    return text, None

"""`socialcore edit`."""

import re
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from socialcore.cli.options import Device, DeviceOption, ModelOption, check_outputs, open_model
from socialcore.errors import SocialcoreError


def edit(
    photo: Annotated[
        list[Path], typer.Argument(help="Photos, or folders of them. The largest face is edited.")
    ],
    trait: Annotated[str, typer.Option(help="The trait to move the face along.")],
    output: Annotated[
        Path, typer.Option(help="For one photo, a .png or .jpg; for several, a folder.")
    ],
    by: Annotated[
        list[float] | None,
        typer.Option(
            help="Standard deviations of the trait; 1 by default. Repeat it for a series."
        ),
    ] = None,
    steps: Annotated[
        int | None,
        typer.Option(min=2, max=99, help="Even steps over the face's range, within ±BY if given."),
    ] = None,
    size: Annotated[
        str | None, typer.Option(metavar="WxH", help="Align the face, and cut to this many pixels.")
    ] = None,
    shape_only: Annotated[
        bool, typer.Option("--shape-only", help="Leave the skin's colour and texture alone.")
    ] = False,
    hold: Annotated[list[str] | None, typer.Option(help="Keep this trait. Repeatable.")] = None,
    max_distance: Annotated[
        float | None,
        typer.Option(min=0.2, help="Stop short of this identity distance; 0.45 by default."),
    ] = None,
    model: ModelOption = None,
    editor: Annotated[
        Path | None, typer.Option(help="An editor.npz. By default, that of the model's study.")
    ] = None,
    device: DeviceOption = Device.auto,
) -> None:
    """Change the impression that a face would make on raters, and print what was achieved."""
    import pandas as pd

    from socialcore.progress import say, track
    from socialcore.stimuli.editing.batch import write_batch
    from socialcore.stimuli.editing.edit import SAME_PERSON, find_editor
    from socialcore.stimuli.editing.editor import read_editor
    from socialcore.stimuli.editing.series import columns, make_request, write_series
    from socialcore.stimuli.pictures import check_new
    from socialcore.tables import to_csv, write_table

    if len(photo) == 1 and not photo[0].exists():
        raise SocialcoreError(f"{photo[0]}: no such file.")
    options: dict[str, Any] = {"size": _size(size), "max_distance": max_distance or SAME_PERSON}
    options["shape_only"] = shape_only
    file, scorer = open_model(model, device, [trait])
    directions = read_editor(editor) if editor else find_editor(file, scorer.model.study)
    batch = len(photo) > 1 or photo[0].is_dir()
    request = make_request(scorer, directions, trait, by or [], steps, hold or [], **options)
    say(directions.notice.replace("\n\n", "\n"))
    if batch:
        table = write_batch(photo, output, request, scorer, directions, file)
    else:
        check_outputs(photo[0], files := request.files(output))
        tables = [output.with_suffix(".csv")] if len(files) > 1 else []
        check_new(file for file in [*files, *tables] if file != output)
        rows = write_series(photo[0], output, request, scorer, directions)
        table = pd.DataFrame(track(rows, "Editing", len(files)), columns=columns(scorer)).round(4)
        for csv in tables:
            write_table(csv, table)
    sys.stdout.write(to_csv(table))
    if batch and (table["status"] != "ok").all():
        raise SocialcoreError("No photo could be edited. The status column says why.")


def _size(text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    if not (sides := re.fullmatch(r"(\d+)[xX×](\d+)", text)):
        raise typer.BadParameter("--size is a width and a height in pixels, such as 600x800.")
    return int(sides[1]), int(sides[2])

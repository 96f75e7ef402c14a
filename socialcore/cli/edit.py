"""`socialcore edit`."""

from pathlib import Path
from typing import Annotated

import typer

from socialcore.cli.options import (
    Device,
    DeviceOption,
    ModelOption,
    SizeOption,
    open_model,
    parse_size,
    show,
)
from socialcore.common.errors import SocialcoreError


def edit(
    photo: Annotated[
        list[Path], typer.Argument(help="Photos, or folders of them. The largest face is edited.")
    ],
    trait: Annotated[list[str], typer.Option(help="The trait to change. Repeat it for a grid.")],
    output: Annotated[
        Path, typer.Option(help="For one photo, a .png or .jpg; for several, a folder.")
    ],
    by: Annotated[
        list[float] | None,
        typer.Option(help="One change in score for every face, in SD; 1 by default. Repeatable."),
    ] = None,
    strength: Annotated[
        list[float] | None,
        typer.Option(help="One fixed change of every face, in SD of faces. Repeatable."),
    ] = None,
    steps: Annotated[
        int | None,
        typer.Option(min=2, max=99, help="Even levels within ±BY or ±STRENGTH (2 by default)."),
    ] = None,
    size: SizeOption = None,
    shape_only: Annotated[
        bool, typer.Option("--shape-only", help="Leave the skin's colour and texture alone.")
    ] = False,
    hold: Annotated[list[str] | None, typer.Option(help="Keep this trait. Repeatable.")] = None,
    free: Annotated[
        list[str] | None, typer.Option(help="Let age, sex or smile change. Repeatable.")
    ] = None,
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

    from socialcore.common.progress import track
    from socialcore.common.tables import write_table
    from socialcore.stimuli.editing.batch import write_batch
    from socialcore.stimuli.editing.request import SAME_PERSON, Request
    from socialcore.stimuli.editing.series import plan_edits, say_shortfall, write_series
    from socialcore.stimuli.pictures import check_new
    from socialcore.stimuli.writing import check_outputs

    if len(photo) == 1 and not photo[0].exists():
        raise SocialcoreError(f"{photo[0]}: no such file.")
    levels = by or [], strength or [], steps
    looks = parse_size(size), shape_only, max_distance or SAME_PERSON
    request = Request(trait, hold or [], free or [], *levels, *looks)
    editing = plan_edits(open_model(model, device, trait), editor, request)
    if batch := len(photo) > 1 or photo[0].is_dir():
        table = write_batch(photo, output, editing)
    else:
        check_outputs(photo, files := editing.request.files(output))
        if is_series := len(files) > 1:
            check_new([*editing.request.all_files(output), output.with_suffix(".csv")])
        rows = write_series(photo[0], output, editing, keep_name=not is_series)
        table = pd.DataFrame(track(rows, "Editing", len(files))).round(4)
        say_shortfall(table)
        if is_series:
            write_table(output.with_suffix(".csv"), table)
    show(table)
    if batch and (table["status"] != "ok").all():
        raise SocialcoreError("No photo could be edited. The status column says why.")

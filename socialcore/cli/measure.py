"""`socialcore measure`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from socialcore.cli.options import PhotosArgument, TemplatesOption, show
from socialcore.common.messages import say


def measure(
    photos: PhotosArgument,
    templates: TemplatesOption = None,
    write_templates: Annotated[
        Path | None, Option(help="Write each photo's 68 points here, as .tem files to correct.")
    ] = None,
    sheet: Annotated[Path | None, Option(help="Draw the points on the faces, here.")] = None,
    all_faces: Annotated[bool, Option("--all-faces", help="Every face in a photo.")] = False,
) -> None:
    """Measure each face's shape, pose, skin, luminance and contrast."""
    from socialcore.stimuli import measuring

    table = measuring.measure(
        photos,
        templates=templates,
        write_templates=write_templates,
        sheet=sheet,
        all_faces=all_faces,
    )
    show(table.round(6))
    for status, rows in table[table["status"] != "ok"].groupby("status"):
        say(f"Not measured: {len(rows):,}, such as {rows['file'].iloc[0]} ({status}).")
    for found, rows in table[table["flags"] != ""].groupby("flags"):
        say(f"Flagged `{found}`: {len(rows):,}, such as {rows['file'].iloc[0]}.")

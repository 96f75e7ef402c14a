"""`socialcore average`, `morph`, `transform` and `prepare`. Each prints its manifest."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import socialcore
from socialcore.cli.options import PhotosArgument, SizeOption, TemplatesOption, parse_size, show

FolderOption = Annotated[Path, Option(help="The folder for the pictures and their manifest.")]


def average(
    photos: PhotosArgument,
    output: Annotated[Path, Option(help="A .png or .jpg file.")],
    size: SizeOption = None,
    texture: Annotated[bool, Option(help="Keep the skin's texture.")] = True,
    templates: TemplatesOption = None,
) -> None:
    """Make one face of the photos' mean shape and colour."""
    sides = parse_size(size)
    show(socialcore.average(photos, output, size=sides, texture=texture, templates=templates))


def morph(
    first: Annotated[Path, Argument(help="The photo to start from.")],
    last: Annotated[Path, Argument(help="The photo to end at.")],
    output: FolderOption,
    steps: Annotated[int, Option(min=2, max=999, help="Pictures, with both ends.")] = 11,
    size: SizeOption = None,
    templates: TemplatesOption = None,
) -> None:
    """Make even steps from one face to another."""
    sides = parse_size(size)
    show(socialcore.morph(first, last, output, steps=steps, size=sides, templates=templates))


def transform(
    photos: PhotosArgument,
    start: Annotated[list[Path], Option("--from", help="One set: a folder or photo. Repeatable.")],
    end: Annotated[list[Path], Option("--to", help="The other set. Repeatable.")],
    output: FolderOption,
    by: Annotated[
        list[float] | None, Option(help="A share of the difference; 0.5 by default. Repeatable.")
    ] = None,
    shape_only: Annotated[bool, Option("--shape-only", help="Leave the colours alone.")] = False,
    colour_only: Annotated[bool, Option("--colour-only", help="Leave the shape alone.")] = False,
    size: SizeOption = None,
    templates: TemplatesOption = None,
) -> None:
    """Move each face along the difference between two sets, such as from young to old."""
    table = socialcore.transform(
        photos,
        start,
        end,
        output,
        by=by or 0.5,
        shape=not colour_only,
        colour=not shape_only,
        size=parse_size(size),
        templates=templates,
    )
    show(table)


def prepare(
    photos: PhotosArgument,
    output: FolderOption,
    size: SizeOption = "600x800",
    zoom: Annotated[float, Option(help="Above 1, the face is larger.")] = 1,
    oval: Annotated[bool, Option("--oval", help="Show only an oval, forehead to chin.")] = False,
    background: Annotated[str | None, Option(help="A colour, such as white or #808080.")] = None,
    grey: Annotated[bool, Option("--grey", help="Take out the colour.")] = False,
    match: Annotated[bool, Option(help="Give all faces one luminance and contrast.")] = True,
    templates: TemplatesOption = None,
) -> None:
    """Align and crop photos, and match their luminance and contrast."""
    table = socialcore.prepare(
        photos,
        output,
        size=parse_size(size) or (600, 800),
        zoom=zoom,
        oval=oval,
        background=background,
        grey=grey,
        match=match,
        templates=templates,
    )
    show(table)

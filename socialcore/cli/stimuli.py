"""The commands that make or measure stimuli. Each prints its table.

A command's parameters have the names of its function's arguments, and are passed on as they are.
"""

from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

import socialcore
from socialcore.cli.options import (
    DeviceOption,
    ModelOption,
    PhotosArgument,
    SizeOption,
    TemplatesOption,
    open_model,
    parse_size,
    show,
)
from socialcore.common.errors import SocialcoreError
from socialcore.common.messages import say

FolderOption = Annotated[Path, Option(help="Write the pictures and their manifest to this folder.")]


def arguments(options: dict[str, Any]) -> dict[str, Any]:
    """Return a command's `locals()` as its function's arguments, without those not given."""
    options = options | {"size": parse_size(options.get("size"))}
    return {name: value for name, value in options.items() if value not in (None, [])}


def edit(
    photos: Annotated[
        list[Path],
        Argument(
            metavar="PHOTO...",
            help="Name photos, or folders of photos. The largest face in each is edited.",
        ),
    ],
    trait: Annotated[
        list[str],
        Option(
            help="Change this trait. Repeat the option to get every combination of several traits."
        ),
    ],
    output: Annotated[
        Path,
        Option(help="Write to this folder. For one photo, you can also name a .png or .jpg file."),
    ],
    by: Annotated[
        list[float] | None,
        Option(
            help="Change each face until its score has moved by this many standard deviations. "
            "The default is 0.5. Repeat the option for several levels."
        ),
    ] = None,
    strength: Annotated[
        list[float] | None,
        Option(
            help="Change every face by the same amount, from -3 to 3 standard deviations of the "
            "faces that the model knows. Repeat the option for several levels."
        ),
    ] = None,
    steps: Annotated[
        int | None,
        Option(
            min=2,
            max=99,
            help="Make this many evenly spaced levels, as far each way as --by or --strength. "
            "Without either, they run from a strength of -2 to 2.",
        ),
    ] = None,
    size: SizeOption = None,
    shape_only: Annotated[
        bool, Option("--shape-only", help="Leave the skin's colour and texture alone.")
    ] = False,
    hold: Annotated[
        list[str] | None, Option(help="Keep this trait unchanged too. You can repeat this option.")
    ] = None,
    free: Annotated[
        list[str] | None,
        Option(
            help="Let age, sex or smile change. When you edit trustworthy you can also free "
            "dominant, and the other way round. You can repeat this option."
        ),
    ] = None,
    max_distance: Annotated[
        float | None,
        Option(
            min=0.2,
            help="Stop before the face is this far from the original, by dlib's measure of "
            "identity. The default is 0.45.",
        ),
    ] = None,
    model: ModelOption = None,
    editor: Annotated[
        Path | None,
        Option(
            help="Take the directions of the edits from this editor.npz, in place of the model's "
            "own."
        ),
    ] = None,
    device: DeviceOption = "auto",
) -> None:
    """Change the impression that a face would make on raters, and print what was achieved."""
    given = arguments(locals())
    if len(photos) == 1 and not photos[0].exists():
        raise SocialcoreError(f"{photos[0]}: no such file.")
    given["model"] = open_model(model, device, trait)
    table = socialcore.edit_photos(**given)
    show(table)
    if "status" in table and (table["status"] != "ok").all():
        raise SocialcoreError("No photo could be edited. The status column says why.")


def average(
    photos: PhotosArgument,
    output: Annotated[Path, Option(help="Write the average to this .png or .jpg file.")],
    size: SizeOption = None,
    texture: Annotated[bool, Option(help="Keep the skin's texture.")] = True,
    templates: TemplatesOption = None,
) -> None:
    """Make one face of the photos' mean shape and colour."""
    show(socialcore.average(**arguments(locals())))


def morph(
    first: Annotated[Path, Argument(help="The morph starts from this photo.")],
    last: Annotated[Path, Argument(help="The morph ends at this photo.")],
    output: FolderOption,
    steps: Annotated[
        int, Option(min=2, max=999, help="Make this many pictures, counting both ends.")
    ] = 11,
    size: SizeOption = None,
    templates: TemplatesOption = None,
) -> None:
    """Make even steps from one face to another."""
    show(socialcore.morph(**arguments(locals())))


def transform(
    photos: PhotosArgument,
    start: Annotated[
        list[Path],
        Option(
            "--from",
            help="Move away from the faces in this folder or photo. You can repeat this option.",
        ),
    ],
    end: Annotated[
        list[Path],
        Option(
            "--to",
            help="Move towards the faces in this folder or photo. You can repeat this option.",
        ),
    ],
    output: FolderOption,
    by: Annotated[
        list[float] | None,
        Option(
            help="Add this share of the difference between the sets. The default is 0.5. Repeat "
            "the option for several levels."
        ),
    ] = None,
    shape_only: Annotated[bool, Option("--shape-only", help="Leave the colours alone.")] = False,
    colour_only: Annotated[bool, Option("--colour-only", help="Leave the shape alone.")] = False,
    size: SizeOption = None,
    templates: TemplatesOption = None,
) -> None:
    """Move each face along the difference between two sets, such as from young to old."""
    given = arguments(locals())
    given["shape"] = not given.pop("colour_only")
    given["colour"] = not given.pop("shape_only")
    show(socialcore.transform(**given))


def prepare(
    photos: PhotosArgument,
    output: FolderOption,
    size: SizeOption = "600x800",
    zoom: Annotated[
        float | None,
        Option(
            help="Enlarge the face by this factor, from 0.5 to 2. Without a mask, the default is "
            "the least from 1 to 1.45 at which the photos fill the picture."
        ),
    ] = None,
    mask: Annotated[
        Literal["face", "oval"] | None, Option(help="Show only the face, or a fixed oval.")
    ] = None,
    oval: Annotated[bool, Option("--oval", help="Do the same as --mask oval.")] = False,
    background: Annotated[
        str | None,
        Option(
            help="Replace the background with this colour, such as white or #808080. Without a "
            "mask, this downloads a network of 156 MB."
        ),
    ] = None,
    grey: Annotated[bool, Option("--grey", help="Take out the colour.")] = False,
    match: Annotated[
        bool,
        Option(
            help="Give all faces the same luminance and contrast, which makes skin tones alike."
        ),
    ] = False,
    templates: TemplatesOption = None,
) -> None:
    """Align photos, and crop them to one size."""
    show(socialcore.prepare(**arguments(locals())))


def measure(
    photos: PhotosArgument,
    templates: TemplatesOption = None,
    write_templates: Annotated[
        Path | None,
        Option(
            help="Write each photo's 68 points to this folder, as .tem files that you can correct."
        ),
    ] = None,
    sheet: Annotated[
        Path | None, Option(help="Draw the points on the faces, in this picture file.")
    ] = None,
    all_faces: Annotated[
        bool, Option("--all-faces", help="Measure every face in a photo.")
    ] = False,
) -> None:
    """Measure each face's shape, pose, skin, luminance and contrast."""
    table = socialcore.measure(**arguments(locals()))
    show(table.round(6))
    for status, rows in table[table["status"] != "ok"].groupby("status"):
        say(
            f"Photos that could not be measured ({status}): {len(rows):,}, such as "
            f"{rows['file'].iloc[0]}."
        )
    for found, rows in table[table["flags"] != ""].groupby("flags"):
        say(f"Photos flagged `{found}`: {len(rows):,}, such as {rows['file'].iloc[0]}.")

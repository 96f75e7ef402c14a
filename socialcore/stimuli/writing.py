"""The one writer of stimuli: pictures that say they were altered, and their manifest."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from PIL import ExifTags, Image, PngImagePlugin

from socialcore.common.arrays import Pixels
from socialcore.common.errors import SocialcoreError
from socialcore.common.files import atomic
from socialcore.common.messages import log
from socialcore.common.tables import write_table
from socialcore.faces.decode import FORMATS
from socialcore.stimuli.pictures import PICTURE_SUFFIXES, check_new, list_photos, relative_names

MANIFEST = "manifest.csv"
MARK = "Edited by socialcore: this face has been altered."


def save_picture(file: Path, pixels: Pixels, how: Mapping[str, object], source: Path) -> None:
    """Write a marked picture. Of its source's metadata, which can hold a place, only dpi stay."""
    description = f"{MARK} {json.dumps(how)}"
    exif, text = Image.Exif(), PngImagePlugin.PngInfo()
    exif[ExifTags.Base.ImageDescription], exif[ExifTags.Base.Software] = description, "socialcore"
    text.add_text("Description", description)
    text.add_text("Software", "socialcore")
    options: dict[str, Any] = {"quality": 98, "subsampling": 0, "comment": description}
    options["compress_level"] = 1  # a PNG in a third of the time, and little larger
    with Image.open(source, formats=FORMATS) as image:
        options |= {"dpi": image.info["dpi"]} if image.info.get("dpi") else {}
    with atomic(file) as scratch:
        Image.fromarray(pixels).save(scratch, exif=exif, pnginfo=text, **options)


def check_outputs(photos: Iterable[Path], outputs: Iterable[Path]) -> None:
    """Refuse a picture's file that is of another kind, or is one of the photos."""
    photos = list(filter(Path.exists, photos))
    for output in outputs:
        if output.is_dir() or output.suffix.lower() not in PICTURE_SUFFIXES:
            raise SocialcoreError(f"The output {output} must be a file that ends in .png or .jpg.")
        if output.exists() and any(map(output.samefile, photos)):
            raise SocialcoreError(f"{output} is the photo itself. Choose another --output.")


def check_folder(folder: Path, files: Iterable[Path] = ()) -> None:
    """Refuse an output that is no folder, or in which these files or a manifest exist."""
    if folder.is_file() or folder.suffix.lower() in PICTURE_SUFFIXES:
        raise SocialcoreError(f"For several photos --output is a folder, which {folder} is not.")
    if files := list(files):
        check_new([*files, folder / MANIFEST])


def output_names(given: Sequence[Path], folder: Path) -> dict[Path, str]:
    """Return each photo under `given`, with the name of its PNG within the output folder."""
    check_folder(folder)
    if any(path.resolve().is_relative_to(folder.resolve()) for path in given):
        raise SocialcoreError(f"{folder} holds photos to be edited. Choose another --output.")
    found = list_photos(given)
    photos = {p.resolve(): p for p in found if not p.resolve().is_relative_to(folder.resolve())}
    if not photos:
        raise SocialcoreError(f"There are no images in {', '.join(map(str, given))}.")
    whole = relative_names(photos.values())
    short = {photo: Path(name).with_suffix("").as_posix() for photo, name in whole.items()}
    uses = Counter(name.casefold() for name in short.values())
    return {p: f"{whole[p] if uses[n.casefold()] > 1 else n}.png" for p, n in short.items()}


def step_names(levels: Iterable[float]) -> dict[float, str]:
    """Return the levels in order, to three digits, each as it stands in a file's name: `+0.5`."""
    rounded = {float(f"{round(level, 9):.3g}") + 0 for level in levels}
    return {level: f"{level:+g}" for level in sorted(rounded)}


def write_manifest(file: Path, rows: Iterable[Mapping[str, Any]]) -> pd.DataFrame:
    """Write and return the table of these rows, which opens with `source`, `status` and `file`."""
    table = pd.DataFrame(rows)
    table = table.reindex(columns=list(dict.fromkeys(["source", "status", "file", *table])))
    write_table(file, table := table.round(4))
    log.warning(f"{file} lists what was made.")
    return table

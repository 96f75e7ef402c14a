"""Pictures of stimuli: their lightness, marks and sheets, and which files they may replace."""

import json
import os
from collections.abc import Iterable
from pathlib import Path
from types import EllipsisType

import cv2
import numpy as np
from PIL import Image, ImageOps

from socialcore.common.arrays import Floats, Mask, Pixels
from socialcore.common.errors import SocialcoreError
from socialcore.common.progress import batched
from socialcore.faces.decode import FORMATS
from socialcore.faces.lineage import SOURCES_TAG, as_text, read_sources, sources_text
from socialcore.faces.photo_sets import AnyPath, open_image
from socialcore.faces.saving import DRAWING, description_of, encode, write_file
from socialcore.faces.sheets import draw_sheet

MARK = "Edited by socialcore: this face has been altered."
SHEET_FACES = 400
PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg")

Tile = tuple[Pixels, str]
"""A picture on a sheet, and its label."""


def to_lab(pixels: Pixels) -> Floats:
    """Return the picture in CIE L*a*b*, whose L* runs from 0 to 100."""
    return np.asarray(cv2.cvtColor(pixels.astype(np.float32) / 255, cv2.COLOR_RGB2Lab))


def light_of(pixels: Pixels, region: Mask | EllipsisType = ...) -> tuple[float, float]:
    """Return the mean and the standard deviation of CIE L*, in a region or the whole picture."""
    lightness = to_lab(pixels[region].reshape(1, -1, 3))[..., 0]
    return float(lightness.mean()), float(lightness.std())


def photo_tile(file: Path, side: int) -> Pixels:
    """Return the whole photo, fitted into a white square."""
    return np.asarray(ImageOps.pad(open_image(file), (side, side), color="white"))


def stimulus_data(file: Path, pixels: Pixels, *sources: Path, **how: object) -> bytes:
    """Return a picture's file, marked with `how` it was made and with the photos that it shows.

    Of the first photo's metadata, which can hold a place, only the dpi stay.
    """
    exif = Image.Exif()
    exif[SOURCES_TAG] = sources_text(sources)
    with Image.open(sources[0], formats=FORMATS) as image:
        options = {"dpi": image.info["dpi"]} if image.info.get("dpi") else {}
    # The lowest compression gives a PNG in a third of the time, and little larger.
    options |= {"quality": 98, "subsampling": 0, "compress_level": 1, "exif": exif}
    return encode(Image.fromarray(pixels), file, f"{MARK} {json.dumps(how)}", **options)


def mark_of(key: str) -> str:
    """Return how the description starts of the stimuli whose `how` has this key first."""
    return f'{MARK} {{"{key}"'


def sheet_data(
    path: Path, tiles: Iterable[Tile], title: str, columns: int, rows: int = SHEET_FACES
) -> bytes:
    """Return a file of the tiles in a grid. Only a PDF can take more than one page of `rows`."""
    first, *others = (
        draw_sheet([tile for tile, _ in page], [label for _, label in page], title, columns)
        for page in batched(tiles, rows * columns)
    )
    return encode(first, path, DRAWING, save_all=bool(others), append_images=others, quality=90)


def write_sheet(path: Path, tiles: Iterable[Tile], title: str, columns: int) -> None:
    """Write the tiles in a grid."""
    write_file(path, sheet_data(path, tiles, title, columns))


def check_suffix(file: Path, argument: str = "output") -> None:
    """Refuse a name that is not a picture's."""
    if file.is_dir() or file.suffix.lower() not in PICTURE_SUFFIXES:
        raise SocialcoreError(f"The {argument} {file} must be a file that ends in .png or .jpg.")


def check_picture(
    file: Path, photos: Iterable[Path], argument: str = "output", mark: str = DRAWING
) -> None:
    """Refuse a named file that exists, unless it is an earlier picture of the kind being made.

    After `--output faces/*.png` it is the first of the faces. So it must have this `mark`, and
    where the photos have that mark too, it must have been made from them.
    """
    check_suffix(file, argument)
    if not os.path.lexists(file):
        return
    photos = list(filter(Path.is_file, photos))
    if file.exists() and any(map(file.samefile, photos)):
        raise SocialcoreError(
            f"{file} is one of the photos, and would replace the photo itself. "
            f"Choose another `{argument}`."
        )
    is_one_of_them = any(description_of(photo).startswith(mark) for photo in photos) and (
        as_text(read_sources(file)) != sources_text(photos)
    )
    if file.is_symlink() or not description_of(file).startswith(mark) or is_one_of_them:
        raise SocialcoreError(
            f"{file} would be replaced, and is not this command's earlier picture. "
            f"Move it, or give `{argument}` another name."
        )


def check_sheet(path: AnyPath | None, photos: Iterable[Path] = ()) -> None:
    """Do as `check_picture` does, for a sheet that may not be asked for."""
    if path:
        check_picture(Path(path), photos, "sheet")


def check_new(files: Iterable[Path]) -> None:
    """Refuse to write files that exist, where the user has not named them."""
    for file in filter(os.path.lexists, files):
        raise SocialcoreError(f"{file} would be replaced. Move it, or choose another `output`.")

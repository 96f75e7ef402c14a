"""Pictures of stimuli: their lightness, their contact sheets, and checks of their files."""

import os
from collections.abc import Iterable
from pathlib import Path
from types import EllipsisType

import cv2
import numpy as np
from PIL import ImageOps

from socialcore.common.arrays import Floats, Mask, Pixels
from socialcore.common.errors import SocialcoreError
from socialcore.common.files import atomic
from socialcore.common.progress import batched
from socialcore.faces.photo_sets import AnyPath, open_image
from socialcore.faces.sheets import draw_sheet

SHEET_FACES = 400
PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg")

Tile = tuple[Pixels, str]
"""A picture on a sheet, and its label."""


def to_lab(pixels: Pixels) -> Floats:
    """Return the picture in CIE L*a*b*, whose L* runs from 0 to 100."""
    return np.asarray(cv2.cvtColor(pixels.astype(np.float32) / 255, cv2.COLOR_RGB2Lab))


def light_of(pixels: Pixels, region: Mask | EllipsisType = ...) -> tuple[float, float]:
    """Return the mean and the standard deviation of CIE L*, in a region or the whole picture."""
    lightness = to_lab(pixels)[region, 0]
    return float(lightness.mean()), float(lightness.std())


def photo_tile(file: Path, side: int) -> Pixels:
    """Return the whole photo, fitted into a white square."""
    return np.asarray(ImageOps.pad(open_image(file), (side, side), color="white"))


def write_sheet(
    path: Path, tiles: Iterable[Tile], title: str, columns: int, rows: int = SHEET_FACES
) -> None:
    """Write the tiles in a grid. Only a PDF can take more than one page of `rows`."""
    first, *others = (
        draw_sheet([tile for tile, _ in page], [label for _, label in page], title, columns)
        for page in batched(tiles, rows * columns)
    )
    with atomic(path) as scratch:
        first.save(scratch, save_all=bool(others), append_images=others, quality=90)


def check_picture(file: Path, photos: Iterable[Path], argument: str = "output") -> None:
    """Refuse a picture's file that is of another kind, or is one of the photos."""
    if file.is_dir() or file.suffix.lower() not in PICTURE_SUFFIXES:
        raise SocialcoreError(f"The {argument} {file} must be a file that ends in .png or .jpg.")
    if file.exists() and any(map(file.samefile, filter(Path.exists, photos))):
        raise SocialcoreError(
            f"{file} is one of the photos, and would replace the photo itself. "
            f"Choose another `{argument}`."
        )


def check_sheet(path: AnyPath | None, photos: Iterable[Path] = ()) -> None:
    """Do as `check_picture` does, for a sheet that may not be asked for."""
    if path:
        check_picture(Path(path), photos, "sheet")


def check_new(files: Iterable[Path]) -> None:
    """Refuse to write files that exist, where the user has not named them."""
    for file in filter(os.path.lexists, files):
        raise SocialcoreError(f"{file} would be replaced. Move it, or choose another `output`.")

"""Listing and naming a set of photos, and checking the files and folders made from them."""

import os
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from socialcore.common.arrays import Pixels
from socialcore.common.errors import SocialcoreError
from socialcore.common.files import atomic, list_files
from socialcore.faces.decode import UnusableImageError, decode
from socialcore.faces.find import each_photo

SHEET_FACES = 400
PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg")
AnyPath = str | os.PathLike[str]


def list_photos(photos: AnyPath | Iterable[AnyPath]) -> list[Path]:
    """List the paths, with each folder replaced by its images."""
    return [Path(str(photo)) for photo in each_photo(as_paths(photos))]


def as_paths(paths: AnyPath | Iterable[AnyPath]) -> list[Path]:
    return [Path(paths)] if isinstance(paths, str | os.PathLike) else list(map(Path, paths))


def open_image(file: Path) -> Image.Image:
    try:
        return Image.fromarray(decode(file))
    except UnusableImageError as error:
        raise SocialcoreError(f"{file}: {error}. Replace it, or leave it out.") from error


def photo_tile(file: Path, side: int) -> Pixels:
    """Fit the whole photo into a white square, for a contact sheet."""
    return np.asarray(ImageOps.pad(open_image(file), (side, side), color="white"))


def relative_names(paths: Iterable[Path]) -> dict[Path, str]:
    """Return each file's path below the folder that holds them all."""
    whole = {path: Path(os.path.abspath(path)) for path in paths}  # noqa: PTH100 (keeps links)
    top = os.path.commonpath([path.parent for path in whole.values()] or [Path()])
    return {path: full.relative_to(top).as_posix() for path, full in whole.items()}


def check_sheet(path: AnyPath | None, photos: Iterable[AnyPath] = ()) -> None:
    if path and (Path(path).is_dir() or Path(path).suffix.lower() not in PICTURE_SUFFIXES):
        raise SocialcoreError(f"The sheet {path} must be a file that ends in .png or .jpg.")
    existing = filter(Path.exists, as_paths(photos))
    if path and Path(path).exists() and any(map(Path(path).samefile, existing)):
        raise SocialcoreError(f"The sheet {path} is one of the photos. Choose another --sheet.")


def save_sheet(path: Path, sheet: Image.Image) -> None:
    with atomic(path) as scratch:
        sheet.save(scratch, quality=90)


def check_new(files: Iterable[Path]) -> None:
    """Refuse to write files that exist, where the user has not named them."""
    for file in filter(os.path.lexists, files):
        raise SocialcoreError(f"{file} would be replaced. Move it, or choose another --output.")


def check_empty(folder: Path) -> None:
    """Refuse a folder that holds files: they would pass for new ones, or be overwritten."""
    if folder.is_file() or list_files(folder):
        raise SocialcoreError(f"{folder} is in use. Name a new or empty folder.")

"""Listing and naming a set of photos, and checking a folder that is to take copies of them."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from PIL import Image

from socialcore.common.errors import SocialcoreError
from socialcore.common.files import list_files
from socialcore.faces.decode import UnusableImageError, decode
from socialcore.faces.find import each_photo

AnyPath = str | os.PathLike[str]
Paths = AnyPath | Iterable[AnyPath]


def as_paths(paths: Paths) -> list[Path]:
    """Return one path or several as a list."""
    try:
        return [Path(paths)] if isinstance(paths, str | os.PathLike) else list(map(Path, paths))
    except TypeError:
        raise SocialcoreError("Give the photos as paths, of files or of folders.") from None


def list_photos(photos: Paths) -> list[Path]:
    """Return these paths of photos, with each folder replaced by the images in it and below it."""
    return [Path(str(photo)) for photo in each_photo(as_paths(photos))]


def file_id(path: Path) -> object:
    """Return what all the names of one file share: its links, and any spelling of its path."""
    with suppress(OSError):
        if (stat := path.stat()).st_ino:  # some network disks give every file 0
            return stat.st_dev, stat.st_ino
    return os.path.realpath(path)


def distinct_photos(photos: Paths) -> list[Path]:
    """Return what `list_photos` does, with each file once, under the first of its names."""
    first: dict[object, Path] = {}
    for photo in list_photos(photos):
        first.setdefault(file_id(photo), photo)
    return list(first.values())


def relative_names(paths: Iterable[Path]) -> dict[Path, str]:
    """Return each file's path below the folder that holds them all."""
    whole = {path: Path(os.path.abspath(path)) for path in paths}  # noqa: PTH100 (keeps links)
    top = os.path.commonpath([path.parent for path in whole.values()] or [Path()])
    return {path: full.relative_to(top).as_posix() for path, full in whole.items()}


def open_image(file: AnyPath) -> Image.Image:
    """Return a photo as socialcore sees it: a PIL image, upright, in sRGB and without metadata."""
    try:
        return Image.fromarray(decode(Path(file)))
    except UnusableImageError as error:
        raise SocialcoreError(f"{file}: {error}. Replace it, or leave it out.") from None


def check_empty(folder: Path) -> None:
    """Refuse a folder that holds files: they would pass for new ones, or be overwritten."""
    if folder.is_file() or list_files(folder):
        raise SocialcoreError(f"{folder} is in use. Name a new or empty folder.")

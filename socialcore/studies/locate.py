"""Where a study's files are. Standard library only, since the Snakefile imports it."""

import os
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from socialcore.files import digest

IMAGE_SUFFIXES = frozenset(
    f".{suffix}"
    for suffix in "jpg jpeg jpe jfif png bmp gif tif tiff webp heic heif avif pgm ppm".split()  # noqa: SIM905
)
PATH_KEYS = ("folder", "images", "ratings", "trials", "groups", "questions")


def data_root() -> Path:
    """The folder that holds public studies: $SOCIALCORE_DATA, or the user's cache folder."""
    if chosen := os.environ.get("SOCIALCORE_DATA"):
        return Path(chosen).expanduser().absolute()
    default = "Library/Caches" if sys.platform == "darwin" else ".cache"
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / default) / "socialcore"


def study_folder(source: str, folder: str | Path | None) -> Path:
    return Path(folder).expanduser() if folder else data_root() / source


def is_clutter(name: str) -> bool:
    """Whether a file or folder is one that the system or a spreadsheet leaves behind."""
    return name.startswith((".", "~$")) or name.lower() in ("__macosx", "thumbs.db", "desktop.ini")


def list_files(folder: Path) -> list[Path]:
    """Every file under `folder` but the clutter, sorted. Linked folders are followed once."""
    return sorted(_walk(folder))


def _walk(folder: Path) -> Iterator[Path]:
    seen = set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        real = Path(parent).resolve()
        if real in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not is_clutter(name))
        yield from (Path(parent, name) for name in names if not is_clutter(name))


def list_images(folder: Path) -> list[Path]:
    """Every image under `folder`, sorted."""
    return [path for path in list_files(folder) if path.suffix.lower() in IMAGE_SUFFIXES]


def study_stamp(entry: Mapping[str, Any]) -> str:
    """A digest of the names, sizes and times of the files behind a raw entry of `studies`."""
    paths = {key: Path(str(entry[key])).expanduser() for key in PATH_KEYS if entry.get(key)}
    if entry.get("source"):
        paths["folder"] = study_folder(str(entry["source"]), paths.get("folder"))
    return digest({key: _describe(path, key == "images") for key, path in paths.items()})


def _describe(path: Path, images_only: bool) -> list[tuple[str, int, int]]:
    files = [path] if path.is_file() else list_images(path) if images_only else list_files(path)
    stats = ((file, file.stat()) for file in files if file.exists())
    return [(file.relative_to(path).as_posix(), s.st_size, s.st_mtime_ns) for file, s in stats]

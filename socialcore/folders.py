"""Listing the files and images in a folder. Standard library only."""

import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

IMAGE_SUFFIXES = frozenset(
    f".{suffix}"
    for suffix in "jpg jpeg jpe jfif png bmp gif tif tiff webp heic heif avif pgm ppm".split()  # noqa: SIM905
)


def is_clutter(name: str) -> bool:
    """Whether a file or folder is one that the system or a spreadsheet leaves behind."""
    return name.startswith((".", "~$")) or name.lower() in ("__macosx", "thumbs.db", "desktop.ini")


def list_files(folder: Path) -> list[Path]:
    """Return every file under `folder` but the clutter, sorted. Links are followed once."""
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
    """Return every image under `folder`, sorted."""
    return [path for path in list_files(folder) if path.suffix.lower() in IMAGE_SUFFIXES]


def stamp_of(file: Path) -> str:
    """Return the file's size and times, to tell when it has changed. Empty for a broken link."""
    try:
        stat = file.stat()
    except OSError:
        return ""
    return f"{stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}"


def skipped_note(folder: Path) -> str:
    """Return a sentence that counts the files that `list_images` leaves out, if there are any."""
    suffixes = (path.suffix.lower() for path in list_files(folder))
    kinds = Counter(
        suffix or "without a suffix" for suffix in suffixes if suffix not in IMAGE_SUFFIXES
    )
    if not kinds:
        return ""
    tally = ", ".join(f"{count:,} {kind}" for kind, count in kinds.most_common(6))
    more = ", …" if len(kinds) > 6 else ""
    return f"Files skipped, as not images that can be read: {kinds.total():,} ({tally}{more})."

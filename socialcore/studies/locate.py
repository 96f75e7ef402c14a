"""Where a study's files are. Standard library only, since the Snakefile imports it."""

import os
import re
import sys
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from socialcore.common.files import (
    IMAGE_SUFFIXES,
    checksum,
    digest,
    list_files,
    list_images,
    read_json,
    stamp_of,
)

PATH_KEYS = ("folder", "images", "ratings", "trials", "groups", "questions", "landmarks")
RATING_FILES = "work/rating_files.json"
_MAX_BYTES = 100 * 1024**2
_OUR_HEADER = re.compile(rb"source.*status|status.*source|identity_distance")


def user_cache() -> Path:
    default = "Library/Caches" if sys.platform == "darwin" else ".cache"
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / default)


def data_root() -> Path:
    """The folder that holds public studies: $SOCIALCORE_DATA, or the user's cache folder."""
    if chosen := os.environ.get("SOCIALCORE_DATA"):
        return Path(chosen).expanduser().absolute()
    return user_cache() / "socialcore"


def study_folder(source: str, folder: str | Path | None) -> Path:
    return Path(folder).expanduser() if folder else data_root() / source


def is_manifest(identity: object) -> bool:
    """Return whether an `identity` names a manifest, and not a column or a pattern."""
    return str(identity).lower().endswith(".csv")


def manifests_of(folder: Path) -> list[Path]:
    """Return the tables that may say how a folder's pictures were made, the nearest first.

    They are known by their header, since an average's and one photo's series' go by any name.
    """
    found = []
    for table in [*sorted(folder.glob("*.csv")), *(f / "manifest.csv" for f in folder.parents)]:
        with suppress(OSError), table.open("rb") as stream:
            if _OUR_HEADER.search(stream.readline()):
                found.append(table)
    return found


def path_keys(entry: Mapping[str, Any]) -> list[str]:
    """Return the keys of a study's entry that name a file or folder."""
    keys = [key for key in PATH_KEYS if entry.get(key)]
    return [*keys, "identity"] if is_manifest(entry.get("identity")) else keys


def study_stamp(entry: Mapping[str, Any]) -> str:
    """Return a digest that changes with any file behind a raw entry of `studies`.

    Tables and templates count by their content. Photos are too many to read on every run, so they
    count by their size and times.
    """
    paths = {key: Path(str(entry[key])).expanduser() for key in path_keys(entry)}
    if entry.get("source"):
        paths["folder"] = study_folder(str(entry["source"]), paths.get("folder"))
    stamps = {}
    for key, path in paths.items():
        listed = list_images(path) if key == "images" else list_files(path)
        for file in [path] if path.is_file() else listed:
            if file.suffix.lower() in IMAGE_SUFFIXES:
                stamp = stamp_of(file)
            else:
                stamp = _checksum(file, stamp_of(file))
            stamps[f"{key}/{file.relative_to(path).as_posix()}"] = stamp
        for folder in {file.absolute().parent for file in listed}:
            for file in manifests_of(folder):
                stamps[f"{key}/{os.path.relpath(file, path)}"] = _checksum(file, stamp_of(file))
    return digest(stamps)


def ratings_stamp(entry: Mapping[str, Any]) -> str:
    """Return a digest that changes with the files that an entry's ratings are read from."""
    return study_stamp({key: entry.get(key) for key in ("ratings", "trials", "questions")})


def rating_files(folder: Path) -> list[dict[str, Any]]:
    """Return what a results folder's study was read from, with paths that hold from here."""
    sources = read_json(folder / RATING_FILES) if (folder / RATING_FILES).exists() else []
    for keys in (source["keys"] for source in sources):
        keys.update({key: folder / keys[key] for key in path_keys(keys)})
    return sources


@cache
def _checksum(file: Path, stamp: str) -> str:
    """The file's checksum, or its stamp if it is very large or cannot be read."""
    if file.is_file() and file.stat().st_size > _MAX_BYTES:
        return stamp
    return checksum(file) or stamp

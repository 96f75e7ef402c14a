"""Files: listing them, naming them, and writing them whole or not at all. Standard library only."""

import hashlib
import json
import os
import re
import tempfile
import unicodedata
import uuid
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from socialcore.common.errors import SocialcoreError

PARTIAL = ".partial-"


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path with the same suffix, which becomes `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f"{PARTIAL}{uuid.uuid4().hex[:12]}{path.suffix}")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def can_write(folder: Path) -> bool:
    """Whether files can be made in the folder, which is created if need be."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=folder):
            return True
    except OSError:
        return False


def write_bytes(path: Path, content: bytes) -> None:
    with atomic(path) as scratch:
        scratch.write_bytes(content)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def write_json(path: Path, value: object) -> None:
    write_text(path, json.dumps(value, indent=1, ensure_ascii=False) + "\n")


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def refill_folder(record: Path, files: Iterable[tuple[str, bytes]]) -> None:
    """Write files beside the `record`, in place of those that it lists. The user's files stay.

    One of theirs that has a new file's name, or one of ours that they changed, is renamed.
    """
    for name, checksum in (read_json(record) if record.exists() else {}).items():
        file = record.with_name(name)
        if file.is_file() and file_digest(file) == checksum:
            file.unlink()
    checksums = {}
    for name, content in files:
        file = record.with_name(name)
        if file.is_file() and file.read_bytes() != content:
            file.rename(file.with_stem(f"{file.stem}-kept-{file_digest(file)[:8]}"))
        write_bytes(file, content)
        checksums[name] = file_digest(file)
    write_json(record, checksums)


def write_cached(path: Path, content: bytes) -> None:
    """Write a file of a cache: its content, then a line with that content's checksum."""
    with suppress(FileNotFoundError), atomic(path) as scratch:  # the cache may be being emptied
        scratch.write_bytes(content + _seal(content))


def read_cached(path: Path) -> bytes:
    """Return what `write_cached` was given, or no bytes if the file is gone or damaged."""
    with suppress(OSError):
        stored = path.read_bytes()
        content = stored[: -len(_seal(b""))]
        if stored.endswith(_seal(content)):
            return content
    return b""


def _seal(content: bytes) -> bytes:
    return b"\n%08x" % zlib.crc32(content)


def digest(value: object) -> str:
    """A short fingerprint of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def file_digest(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def checksum(file: object) -> str | None:
    """Return the SHA-256 of the file at this path, or None if there is none that can be read."""
    with suppress(OSError, ValueError):
        if isinstance(file, str | Path) and Path(file).is_file():
            return file_digest(Path(file))
    return None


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


def image_names(folder: Path) -> list[str]:
    """Return the path of each image within a folder, which must hold some."""
    if files := list_images(folder):
        return [file.relative_to(folder).as_posix() for file in files]
    raise SocialcoreError(f"{folder} is no folder of images.")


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


_RESERVED_ON_WINDOWS = re.compile(r"con|prn|aux|nul|com\d|lpt\d", re.IGNORECASE)


def slugs(traits: Sequence[str]) -> dict[str, str]:
    """A name for each trait that is safe in a path and in MLflow, and that no other trait has.

    A plain name stays as it is. Any other is reduced to plain letters and given a fingerprint.
    """
    spellings = Counter(trait.casefold() for trait in traits)

    def slug(trait: str) -> str:
        plain = re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,59}", trait)
        if plain and spellings[trait.casefold()] == 1 and not _RESERVED_ON_WINDOWS.fullmatch(trait):
            return trait
        letters = unicodedata.normalize("NFKD", trait).encode("ascii", "ignore").decode()
        stem = re.sub(r"[^A-Za-z0-9]+", "_", letters).strip("_")[:40] or "trait"
        return f"{stem}-{digest(trait)[:8]}"

    return {trait: slug(trait) for trait in traits}

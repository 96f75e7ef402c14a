"""From a photo to its aligned faces. Training, scoring and editing all come through here."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np
from PIL import Image

from socialcore.common.arrays import Pixels
from socialcore.common.errors import SocialcoreError
from socialcore.common.files import list_images, skipped_note
from socialcore.common.messages import log
from socialcore.common.progress import prefetch
from socialcore.faces import helper
from socialcore.faces.attempts import find_faces
from socialcore.faces.decode import Photo, UnusableImageError, decode_with_flags
from socialcore.faces.frame import Face

Photos = Photo | Iterable[Photo]
_AHEAD = 16


class Seen(NamedTuple):
    """A photo and its faces, largest first. A status other than `ok` says why it has none."""

    photo: Photo
    status: str
    pixels: Pixels | None = None
    faces: Sequence[Face] = ()
    doubts: Sequence[str] = ()
    """The flags that reading the file raised, which each of its faces gets."""


def look(photos: Iterable[Photo], all_faces: bool = False) -> Iterator[Seen]:
    """Yield each photo with its faces. The next one is decoded while this one is searched."""
    for seen in prefetch(map(read, photos)):
        yield search(seen, all_faces)


def faces_in(photos: Iterable[Photo], all_faces: bool = False) -> Iterator[Seen]:
    """Yield what `look` does, perhaps without the pixels. A helper process works ahead."""
    if not helper.is_running():
        return look(photos, all_faces)
    return helper.each(partial(_faces_alone, all_faces=all_faces), photos, _AHEAD)


def _faces_alone(photo: Photo, all_faces: bool) -> Seen:
    return search(read(photo), all_faces)._replace(pixels=None)


def read(photo: Photo) -> Seen:
    try:
        pixels, doubts = decode_with_flags(photo)
    except UnusableImageError as error:
        return Seen(photo, str(error))
    return Seen(photo, "ok", np.ascontiguousarray(pixels), doubts=doubts)


def search(seen: Seen, all_faces: bool = False) -> Seen:
    if (pixels := seen.pixels) is None:
        return seen
    faces = [face.doubting(*seen.doubts) for face in find_faces(pixels, all_faces)]
    return seen._replace(status="ok" if faces else "no face found", faces=faces)


def open_photo(photo: Photo) -> tuple[Pixels, Face]:
    """Return the decoded photo and its largest face, or raise with the reason for none."""
    if isinstance(photo, Path) and photo.is_dir():
        raise SocialcoreError(f"{photo} is a folder. Name one photo.")
    (seen,) = look([photo])
    if seen.pixels is None or not seen.faces:
        raise UnusableImageError(f"{photo if isinstance(photo, Path) else 'Photo'}: {seen.status}.")
    return seen.pixels, seen.faces[0]


def name_of(photo: Photo, position: int) -> str:
    """A photo's path, or for one that is held in memory its position: `<0>`, `<1>`..."""
    return str(photo) if isinstance(photo, str | Path) else f"<{position}>"


def each_photo(photos: Photos) -> Iterator[Photo]:
    """Yield one photo or many, with each folder replaced by the images under it."""
    table: Any = photos
    if hasattr(table, "columns"):  # a DataFrame
        table = np.asarray(table.get("file", table))
    if isinstance(table, np.ndarray) and table.dtype.kind in "OU":  # of paths
        photos = cast(list[Photo], table.ravel().tolist())
    stack = isinstance(photos, np.ndarray) and photos.ndim == 4
    single = isinstance(photos, str | Path | bytes | Image.Image | np.ndarray) and not stack
    for photo in [photos] if single else photos:  # type: ignore[union-attr]
        if isinstance(photo, str | Path) and Path(photo).is_dir():
            if skipped := skipped_note(Path(photo)):
                log.warning(f"{photo}: {skipped}")
            yield from list_images(Path(photo))
        else:
            yield photo  # type: ignore[misc]

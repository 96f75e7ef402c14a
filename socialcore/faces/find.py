"""From a photo to its aligned faces. Training, scoring and editing all come through here."""

import os
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from socialcore.common.arrays import Pixels
from socialcore.common.errors import SocialcoreError
from socialcore.common.files import list_images, skipped_note
from socialcore.common.messages import log
from socialcore.common.progress import prefetch
from socialcore.faces import helper
from socialcore.faces.attempts import find_faces
from socialcore.faces.decode import Photo, UnusableImageError, as_photo, decode_with_flags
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
    if _is_folder(photo):
        raise SocialcoreError(f"{photo!s} is a folder. Name one photo.")
    (seen,) = look([photo])
    if seen.pixels is None or not seen.faces:
        raise UnusableImageError(f"{photo if isinstance(photo, Path) else 'Photo'}: {seen.status}.")
    return seen.pixels, seen.faces[0]


def name_of(photo: Photo, position: int) -> str:
    """Return a photo's path, or if it has none its position: `<0>`, `<1>`..."""
    return str(photo) if isinstance(photo, str | Path) else f"<{position}>"


def each_photo(photos: Photos) -> Iterator[Photo]:
    """Yield one item for each photo given, but for a folder the images under it.

    An empty cell (None, "" or NaN) gives None, which `read` answers with a status.
    """
    for photo in map(as_photo, _items(photos)):
        if _is_folder(photo):
            folder = Path(str(photo))
            if skipped := skipped_note(folder):
                log.warning(f"{photo!s}: {skipped}")
            yield from list_images(folder)
        else:
            yield photo


def _is_folder(photo: Photo) -> bool:
    return isinstance(photo, str | Path) and os.path.isdir(photo)  # noqa: PTH112


def _items(photos: Any) -> Iterable[object]:
    """Return the items of a collection of photos. Anything else is one item."""
    if hasattr(photos, "columns"):  # a DataFrame
        photos = np.asarray(photos["file"] if "file" in photos.columns else photos, object)
    if isinstance(photos, np.ndarray):
        return _array_items(photos)
    # Tensors and open files can be iterated over too, but not photo by photo.
    is_foreign = hasattr(photos, "__dlpack__") or hasattr(photos, "read")
    is_one = is_foreign or isinstance(photos, str | bytes | bytearray)
    return photos if isinstance(photos, Iterable) and not is_one else [photos]


def _array_items(array: NDArray[Any]) -> Iterable[object]:
    """Return the cells of a column, the pictures of a stack, or the one picture."""
    is_blank = array.dtype.kind == "f" and np.isnan(array).all()  # as pandas reads empty cells
    if array.ndim > 2 or not (array.dtype.kind in "OUT" or is_blank):
        return array if array.ndim == 4 else [array]
    if array.shape[1:] not in [(), (1,)]:
        raise SocialcoreError(
            f"A table of photos needs one column, or one named `file`. This has {array.shape[1]}."
        )
    return list(array.ravel().tolist())

"""From whatever the user names to a stream of faces."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from socialcore.arrays import Pixels
from socialcore.faces.align import find_faces
from socialcore.faces.decode import Photo, UnusableImageError, decode
from socialcore.faces.frame import Face
from socialcore.streams import prefetch
from socialcore.studies.locate import list_images

Photos = Photo | Iterable[Photo]


class Sighting(NamedTuple):
    """A face in a photo or, with another status than `ok`, the reason that there is none."""

    file: str
    face_index: int | None
    status: str
    face: Face | None


def each_photo(photos: Photos) -> Iterator[Photo]:
    """One photo or many, with each folder replaced by the images under it."""
    stack = isinstance(photos, np.ndarray) and photos.ndim == 4
    single = isinstance(photos, str | Path | bytes | Image.Image | np.ndarray) and not stack
    for photo in [photos] if single else photos:  # type: ignore[union-attr]
        if isinstance(photo, str | Path) and Path(photo).is_dir():
            yield from list_images(Path(photo))
        else:
            yield photo  # type: ignore[misc]


def sightings(photos: Photos, all_faces: bool = False) -> Iterator[Sighting]:
    """A photo that is not a path is named by its position: `<0>`, `<1>`..."""
    for name, pixels in prefetch(map(_read, enumerate(each_photo(photos)))):
        try:
            if isinstance(pixels, UnusableImageError):
                raise pixels
            faces = find_faces(pixels, all_faces)[: None if all_faces else 1]
            yield from (Sighting(name, index, "ok", face) for index, face in enumerate(faces))
        except UnusableImageError as error:
            yield Sighting(name, None, str(error), None)


def _read(numbered: tuple[int, Photo]) -> tuple[str, Pixels | UnusableImageError]:
    position, photo = numbered
    name = str(photo) if isinstance(photo, str | Path) else f"<{position}>"
    try:
        return name, decode(photo)
    except UnusableImageError as error:
        return name, error

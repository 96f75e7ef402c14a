"""The faces of photos that are to be scored: from a study's cache, or else found now."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from socialcore.common.files import checksum
from socialcore.common.progress import in_threads
from socialcore.faces import helper
from socialcore.faces.decode import Photo
from socialcore.faces.find import name_of, read, search
from socialcore.faces.frame import Face
from socialcore.faces.store import FaceStore, ImageFile

_AHEAD = 16


class Found(NamedTuple):
    """A photo's faces that are to be scored. A status other than `ok` says why it has none."""

    name: str
    status: str
    faces: Sequence[Face]
    checksum: str = ""
    """Of the photo's file, where only its largest face was looked for."""


def find_each(photos: Iterable[Photo], all_faces: bool, store: FaceStore | None) -> Iterator[Found]:
    """Yield what is found in each photo. Threads, or a helper process, work ahead."""
    find = partial(_find, all_faces=all_faces, store=store)
    if helper.is_running():
        return helper.each(find, enumerate(photos), _AHEAD)
    return in_threads(find, enumerate(photos))


def _find(numbered: tuple[int, Photo], all_faces: bool, store: FaceStore | None) -> Found:
    position, photo = numbered
    name = name_of(photo, position)
    image = ImageFile(Path(name), "" if all_faces else checksum(photo) or "")
    if store and store.has(image):
        status, _, flags = store.outcome(image)
        faces = [store.face(image).doubting(*flags.split())] if status == "ok" else []
        return Found(name, status, faces, image.sha256)
    seen = search(read(photo), all_faces)
    return Found(name, seen.status, seen.faces if all_faces else seen.faces[:1], image.sha256)

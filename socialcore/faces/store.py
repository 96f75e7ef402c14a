"""The cache of aligned faces: one file an image, named by the image's content.

A job that is stopped, or a study that gains an image, finds the rest already done. A file that
vanishes or is damaged is computed again, so nothing that uses a cache needs a lock.
"""

import hashlib
from collections.abc import Sequence
from importlib.metadata import version
from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np

from socialcore.common.errors import SocialcoreError
from socialcore.common.files import digest, read_cached, write_cached
from socialcore.common.progress import track_threads
from socialcore.faces.find import read, search
from socialcore.faces.flags import photo_flags
from socialcore.faces.frame import Face
from socialcore.faces.templates import place
from socialcore.faces.thumbprints import thumbprint

VERSION = 3
"""Raise it with any change to what is stored of a photo. tests/test_cache_versions.py tells."""
_ARRAYS = ("landmarks", "to_frame", "outline", "border")


class ImageFile(NamedTuple):
    path: Path
    sha256: str
    template: Path | None = None
    """A .tem file whose points replace dlib's. `sha256` then covers them too."""


class Outcome(NamedTuple):
    status: str
    """`ok`, or why the image cannot be used."""
    faces: int
    flags: str


def faces_key() -> str:
    """Return a digest of all that changes an aligned face, but the photo."""
    return digest([VERSION, *map(version, ("dlib", "pillow", "pillow-heif")), cv2.__version__])


class FaceStore:
    def __init__(self, cache: Path) -> None:
        self.cache = cache
        self.folder = cache / "faces" / faces_key()

    def fill(self, images: Sequence[ImageFile], label: str) -> None:
        """Find the faces of those images that the cache lacks."""
        missing = [image for image in images if not self.has(image)]
        for _ in track_threads(self._find, missing, label):
            pass

    def _find(self, image: ImageFile) -> None:
        photo = read(_content(image))
        seen = place(photo, image.template) if image.template else search(photo)
        largest = packed(seen.faces[0]) if seen.faces else {}
        if seen.pixels is not None:
            largest["thumbprint"] = thumbprint(seen.pixels)
        flags = " ".join(photo_flags(seen.faces[0])) if seen.faces else ""
        stored = BytesIO()
        np.savez(stored, status=seen.status, count=len(seen.faces), flags=flags, **largest)
        write_cached(self._file(image), stored.getvalue())

    def has(self, image: ImageFile) -> bool:
        return bool(read_cached(self._file(image)))

    def outcome(self, image: ImageFile) -> Outcome:
        with self._open(image) as stored:
            return Outcome(str(stored["status"]), int(stored["count"]), str(stored["flags"]))

    def face(self, image: ImageFile) -> Face:
        """Return the largest face of an image whose outcome is `ok`."""
        with self._open(image) as stored:
            pixels = np.asarray(cv2.imdecode(stored["png"], cv2.IMREAD_UNCHANGED))
            return Face(pixels, **{name: stored[name] for name in _ARRAYS if name in stored})

    def thumbprint(self, image: ImageFile) -> str:
        with self._open(image) as stored:
            return str(stored["thumbprint"])

    def _file(self, image: ImageFile) -> Path:
        return self.folder / f"{image.sha256}.npz"

    def _open(self, image: ImageFile) -> Any:
        while not (stored := read_cached(self._file(image))):
            self._find(image)
        return np.load(BytesIO(stored))


def _content(image: ImageFile) -> bytes:
    """Return the file's bytes. One that has gone or changed must not be cached as it was named."""
    content = image.path.read_bytes()
    if not image.template and hashlib.sha256(content).hexdigest() != image.sha256:
        raise SocialcoreError(f"{image.path} has changed since it was listed. Run again.")
    return content


def packed(face: Face) -> dict[str, Any]:
    """Return a face as arrays to store. Its pixels are a PNG, lossless at under half the size."""
    png = cv2.imencode(".png", face.pixels)[1]
    arrays = {name: getattr(face, name) for name in _ARRAYS}
    return {"png": png} | {name: array for name, array in arrays.items() if array is not None}

"""A study's aligned faces on disk, one file an image, named by the image's content.

A job that is stopped, or a study that gains an image, finds the rest already done.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from socialcore.arrays import Pixels
from socialcore.faces.align import find_faces
from socialcore.faces.decode import UnusableImageError, decode
from socialcore.faces.frame import Face
from socialcore.files import atomic
from socialcore.streams import prefetch


class ImageFile(NamedTuple):
    path: Path
    sha256: str


@dataclass(frozen=True)
class FaceStore:
    folder: Path

    def fill(self, images: Iterable[ImageFile]) -> Iterator[ImageFile]:
        """Work through the images, yielding each when it is stored."""

        def read(image: ImageFile) -> tuple[ImageFile, Pixels | UnusableImageError | None]:
            if self._file(image).exists():
                return image, None
            try:  # a file that has gone is an error, not an outcome to keep for its content
                return image, decode(image.path.read_bytes())
            except UnusableImageError as error:
                return image, error

        for image, decoded in prefetch(map(read, images)):
            if decoded is not None:
                self._store(image, decoded)
            yield image

    def outcome(self, image: ImageFile) -> tuple[str, int]:
        """`ok` or why the image is unusable, and the number of faces seen in it."""
        with np.load(self._ensure(image)) as stored:
            return str(stored["status"]), int(stored["count"])

    def face(self, image: ImageFile) -> Face:
        """The largest face of an image whose outcome is `ok`."""
        with np.load(self._ensure(image)) as stored:
            return Face(stored["pixels"], stored["landmarks"], stored["to_frame"])

    def _file(self, image: ImageFile) -> Path:
        return self.folder / f"{image.sha256}.npz"

    def _ensure(self, image: ImageFile) -> Path:
        if not self._file(image).exists():
            list(self.fill([image]))
        return self._file(image)

    def _store(self, image: ImageFile, decoded: Pixels | UnusableImageError) -> None:
        try:
            if isinstance(decoded, UnusableImageError):
                raise decoded
            faces = find_faces(decoded)
            arrays = {"status": "ok", "count": len(faces), **vars(faces[0])}
        except UnusableImageError as error:
            arrays = {"status": str(error), "count": 0}
        with atomic(self._file(image)) as scratch:
            np.savez(scratch, **arrays)

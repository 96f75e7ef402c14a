"""Feature vectors on disk, by their image's content.

Each is first a file of its own, so that an extraction resumes where it stopped. Once a study's
matrix is written, the cache keeps a hard link to that in place of those files.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import numpy as np

from socialcore.common.arrays import Floats
from socialcore.common.errors import SocialcoreError
from socialcore.common.files import atomic
from socialcore.common.progress import batched, prefetch, track
from socialcore.common.recipe import Recipe
from socialcore.faces.store import FaceStore, ImageFile
from socialcore.features.extractors import make_extractor
from socialcore.features.matrix import read_matrix


@dataclass(frozen=True)
class FeatureStore:
    folder: Path
    recipe: Recipe
    faces: FaceStore
    device: str = "auto"
    _rows: dict[str, Floats] = field(default_factory=dict, init=False, compare=False)

    def missing(self, images: Iterable[ImageFile]) -> list[ImageFile]:
        absent = [image for image in images if not self._file(image).exists()]
        gathered = set().union(*self._matrices().values())
        absent = [image for image in absent if image.sha256 not in gathered]
        return [image for image in absent if self.faces.outcome(image)[0] == "ok"]

    def fill(self, images: Sequence[ImageFile], label: str) -> None:
        """Compute what is missing. The network is not even loaded if nothing is."""
        if not (missing := self.missing(images)):
            return
        extractor = make_extractor(self.recipe, self.device)
        batches = prefetch(batched(map(self.faces.face, missing), extractor.batch_size))
        vectors = (vector for matrix in extractor(batches) for vector in matrix)
        for image, vector in zip(track(missing, label), vectors, strict=True):
            with atomic(self._file(image), self.faces.owner) as scratch:
                np.save(scratch, vector)

    def vector(self, image: ImageFile) -> Floats:
        with suppress(FileNotFoundError):
            return np.asarray(np.load(self._file(image)))
        if image.sha256 not in self._rows:
            for file, names in self._matrices().items():
                # Another study's run can replace its matrix while this one reads it.
                rows = read_matrix(file).matrix if image.sha256 in names else None
                if rows is not None and self._matrices().get(file) == names:
                    self._rows.update(zip(names, rows, strict=True))
                    break
            else:
                raise SocialcoreError(f"The cache lost {image.path}'s features. Run again.")
        return self._rows[image.sha256]

    def keep_matrix(self, matrix: Path, images: Sequence[ImageFile]) -> None:
        """Swap these images' files for a link to their matrix, unless the disk has no links."""
        link = self.folder / "matrices" / f"{self.faces.owner}.npz"
        try:
            with atomic(link, self.faces.owner) as scratch:
                scratch.hardlink_to(matrix)
        except OSError:
            return
        with atomic(link.with_suffix(".npy"), self.faces.owner) as scratch:
            np.save(scratch, [_checksum(link), *(image.sha256 for image in images)])
        for image in images:
            self._file(image).unlink(missing_ok=True)

    def _matrices(self) -> dict[Path, list[str]]:
        """Return each linked matrix that nobody has edited, with the image of each row."""
        found = {}
        for link in self.folder.glob("matrices/[!.]*.npz"):
            with suppress(OSError, BadZipFile, KeyError):
                checksum, *names = np.load(link.with_suffix(".npy")).tolist()
                if checksum == _checksum(link):
                    found[link] = names
        return found

    def _file(self, image: ImageFile) -> Path:
        return self.folder / f"{image.sha256}.npy"


def _checksum(matrix: Path) -> str:
    with ZipFile(matrix) as archive:
        return str(archive.getinfo("matrix.npy").CRC)

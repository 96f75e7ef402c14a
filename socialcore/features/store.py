"""Feature vectors on disk, one file an image, so that an extraction resumes where it stopped."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from socialcore.arrays import Floats
from socialcore.faces.store import FaceStore, ImageFile
from socialcore.features.extractors import make_extractor
from socialcore.features.recipe import Recipe
from socialcore.files import atomic
from socialcore.progress import track
from socialcore.streams import batched, prefetch


@dataclass(frozen=True)
class FeatureStore:
    folder: Path
    recipe: Recipe
    faces: FaceStore
    device: str = "auto"

    def fill(self, images: Sequence[ImageFile], label: str) -> None:
        """Compute what is missing. The network is not even loaded if nothing is."""
        missing = [image for image in images if not self._file(image).exists()]
        missing = [image for image in missing if self.faces.outcome(image)[0] == "ok"]
        if not missing:
            return
        extractor = make_extractor(self.recipe, self.device)
        # Rounding depends a little on a batch's size. With the last batch filled up, an
        # extraction that was resumed gives the same bits as one that was not.
        padded = missing + missing[-1:] * (-len(missing) % extractor.batch_size)
        batches = prefetch(batched(map(self.faces.face, padded), extractor.batch_size))
        vectors = (vector for matrix in extractor(batches) for vector in matrix)
        for image, vector in zip(track(missing, label), vectors, strict=False):
            with atomic(self._file(image)) as scratch:
                np.save(scratch, vector)

    def vectors(self, images: Iterable[ImageFile]) -> Iterator[Floats]:
        return (np.load(self._file(image)) for image in images)

    def _file(self, image: ImageFile) -> Path:
        return self.folder / f"{image.sha256}.npy"

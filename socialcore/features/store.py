"""The cache of feature vectors: one file an image, named by the image's content."""

import os
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from io import BytesIO
from itertools import islice
from pathlib import Path

import numpy as np

from socialcore.common.arrays import Floats
from socialcore.common.files import digest, read_cached, write_cached
from socialcore.common.progress import batched, in_threads, track
from socialcore.common.recipe import Recipe
from socialcore.faces.store import FaceStore, ImageFile, faces_key
from socialcore.features.catalogue import is_timm, network_of
from socialcore.features.extractors import make_extractor
from socialcore.features.measures import BLANK_FACE

VERSION = 1
"""Raise it with any change to a feature's value. tests/test_cache_versions.py tells."""


def features_key(recipe: Recipe, device: str) -> str:
    """Return a digest of all that changes a feature set's values on this machine, but the photo."""
    # Weights count by their checksums, wherever they lie.
    parts = [VERSION, faces_key(), recipe.to_json() | dict(recipe.sha256 or {})]
    if recipe.kind == "network":
        from socialcore.features.devices import choose_device, fastest_dtype

        record = network_of(recipe.network)
        parts += [record.hub_weights, record.layers, record.size, record.mean, record.std]
        chosen = choose_device(device)
        library = "timm" if is_timm(recipe.network) else "transformers"
        parts += [chosen.type, str(fastest_dtype(chosen)), *map(version, ("torch", library))]
        if chosen.type == "cuda":
            parts.append(os.environ.get("SOCIALCORE_PRECISION"))  # which also turns TF32 off
    return digest(parts)


class FeatureStore:
    def __init__(self, faces: FaceStore, recipe: Recipe, device: str = "auto") -> None:
        self.faces = faces
        self.recipe = recipe
        self.device = device
        self.folder = faces.cache / "features" / features_key(recipe, device)

    def matrix(self, images: Sequence[ImageFile], label: str) -> Floats:
        """Return the (images, features) matrix of images that have a usable face."""
        rows = {i.sha256: row for i in images if (row := self.stored(i.sha256)) is not None}
        # The network is not even loaded if nothing is missing.
        if missing := list({i.sha256: i for i in images if i.sha256 not in rows}.values()):
            for image, vector in self._extract(missing, label):
                rows[image.sha256] = vector
                content = BytesIO()
                np.save(content, vector)
                write_cached(self._file(image.sha256), content.getvalue())
        if not images:
            return np.empty((0, self._width()), np.float32)
        return np.stack([rows[image.sha256] for image in images])

    def stored(self, sha256: str) -> Floats | None:
        """Return the features of the image with this checksum, if the cache has them."""
        stored = read_cached(self._file(sha256))
        return np.load(BytesIO(stored)) if stored else None

    def _extract(self, images: list[ImageFile], label: str) -> Iterator[tuple[ImageFile, Floats]]:
        extractor = make_extractor(self.recipe, self.device)
        matrices = extractor(batched(in_threads(self.faces.face, images), extractor.batch_size))
        left = iter(images)
        for matrix in track(matrices, label, len(images), len):
            yield from zip(islice(left, len(matrix)), matrix, strict=True)

    def _width(self) -> int:
        """Return the number of features: that of any cached face, or else of a blank one."""
        for file in self.folder.glob("[!.]*.npy"):
            if (row := self.stored(file.stem)) is not None:
                return len(row)
        return len(next(make_extractor(self.recipe, self.device)([[BLANK_FACE]]))[0])

    def _file(self, sha256: str) -> Path:
        return self.folder / f"{sha256}.npy"

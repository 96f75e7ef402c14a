"""A study's planned images, and their faces and features out of the caches."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from socialcore.common.arrays import Floats
from socialcore.common.errors import SocialcoreError
from socialcore.common.files import read_json
from socialcore.common.messages import log
from socialcore.common.recipe import Recipe
from socialcore.faces.frame import Face
from socialcore.faces.store import FaceStore, ImageFile
from socialcore.features.matrix import write_matrix
from socialcore.features.store import FeatureStore
from socialcore.studies.caches import claim_cache, faces_key, features_key, platform_of
from socialcore.studies.identity import MIN_FACES
from socialcore.studies.layout import Layout
from socialcore.studies.plan import cache_key


def face_store(study: Layout, purpose: str, images: Iterable[ImageFile]) -> FaceStore:
    return FaceStore(claim_cache(study, purpose, faces_key(), images), study.root.name)


class StudyImages:
    """The images of `plan`, which is by default the one in the study's folder."""

    def __init__(self, study: Layout, plan: dict[str, Any] | None = None) -> None:
        self._study, self.plan = study, plan or read_json(study.plan)
        self.rows: list[dict[str, str]] = self.plan["rows"]
        self.images = {
            row["face"]: self._image(row["file"], cache_key(row))
            for row in self.rows
            if row["status"] == "ok"
        }
        self.store = face_store(study, "faces", self.images.values())

    def shard(self, name: str) -> list[ImageFile]:
        return [self._image(file, sha256) for sha256, file in self.plan["shards"][name].items()]

    def statuses(self) -> dict[str, str]:
        """For each face, `ok` or why it cannot be used."""
        found = {face: self.store.outcome(image)[0] for face, image in self.images.items()}
        return {row["face"]: row["status"] for row in self.rows} | found

    def listing(self) -> pd.DataFrame:
        """The table faces.csv. Stops if too few faces can be used."""
        rows = []
        for row in self.rows:
            status, count, flags = row["status"], 0, ""
            if status == "ok":
                status, count, flags = self.store.outcome(self.images[row["face"]])
            note = f"{count} faces; the largest is used" if count > 1 else ""
            rows.append([row["face"], row["file"], status, row["identity"], note, flags])
        table = pd.DataFrame(rows, columns=["face", "file", "status", "identity", "note", "flags"])
        counts = table["status"].value_counts()
        tally = ", ".join(f"{count} {status}" for status, count in counts.items())
        if (usable := counts.get("ok", 0)) < MIN_FACES:
            raise SocialcoreError(
                f"Only {usable} rated faces can be used, and a fit needs {MIN_FACES} ({tally})."
            )
        log.warning(f"Faces: {tally}")
        if flagged := (table["flags"] != "").sum():
            log.warning(
                f"Warning: {flagged} faces are used but flagged, as faces.csv shows under `flags`."
            )
        return table

    def faces(self, ids: Iterable[str]) -> Iterator[Face]:
        """The aligned faces of ids that are in use."""
        return (self.store.face(self.images[face]) for face in ids)

    def thumbprints(self, ids: Iterable[str]) -> list[str]:
        return [self.store.thumbprint(self.images[face]) for face in ids]

    def extract(
        self, name: str, recipe: Recipe, device: str, images: Sequence[ImageFile]
    ) -> FeatureStore:
        """Compute these images' features where the cache lacks them, and return the cache."""
        store = self._features(name, recipe, device, platform_of(recipe, device))
        store.fill(images, name)
        return store

    def matrix(self, name: str, recipe: Recipe, device: str, ids: Iterable[str]) -> Floats:
        """These faces' features, extracted here and now."""
        images = [self.images[face] for face in ids]
        return np.stack([*map(self.extract(name, recipe, device, images).vector, images)])

    def gather(
        self, name: str, recipe: Recipe, device: str, ids: list[str], columns: list[str] | None
    ) -> None:
        """Write the matrix of what the shards' jobs left, computed anew if that was deleted."""
        stores: dict[str, FeatureStore] = {}
        by_folder: dict[Path, FeatureStore] = {}  # a cluster's nodes can differ in precision
        for shard, files in self.plan["shards"].items():
            platform = self._study.feature_shard(name, shard).read_text(encoding="utf-8")
            store, images = self._features(name, recipe, device, platform), self.shard(shard)
            store = self.extract(name, recipe, device, images) if store.missing(images) else store
            stores |= dict.fromkeys(files, by_folder.setdefault(store.folder, store))
        images, file = [self.images[face] for face in ids], self._study.features(name)
        write_matrix(file, ids, (stores[i.sha256].vector(i) for i in images), recipe, columns)
        if len(by_folder) == 1:
            store.keep_matrix(file, images)

    def _features(self, name: str, recipe: Recipe, device: str, platform: str) -> FeatureStore:
        key, images = features_key(recipe), self.images.values()
        folder = claim_cache(self._study, f"features-{name}", key, images)
        return FeatureStore(folder / platform, recipe, self.store, device)

    def _image(self, file: str, sha256: str) -> ImageFile:
        template = self.plan.get("templates", {}).get(file)
        return ImageFile(Path(self.plan["folder"], file), sha256, template and Path(template))

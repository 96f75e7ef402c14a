"""A study's plan as later steps use it: its images, and the caches that hold their results."""

import shutil
from collections.abc import Collection, Iterator
from pathlib import Path

from socialcore.config.code import code_digest
from socialcore.faces.frame import Face
from socialcore.faces.store import FaceStore, ImageFile
from socialcore.files import read_json


class PlannedStudy:
    def __init__(self, plan: Path) -> None:
        self._plan, self._cache = read_json(plan), plan.parent / "cache"
        self.rows: list[dict[str, str]] = self._plan["rows"]
        self.images = {
            row["face"]: self._image(row["file"], row["sha256"])
            for row in self.rows
            if row["status"] == "ok"
        }
        self.store = FaceStore(self.cache("faces", code_digest("socialcore.faces.store")))

    def shard(self, name: str) -> list[ImageFile]:
        return [self._image(file, sha256) for sha256, file in self._plan["shards"][name].items()]

    def faces(self, ids: Collection[str]) -> Iterator[Face]:
        """The aligned faces of ids whose status in faces.csv is `ok`."""
        return (self.store.face(self.images[face]) for face in ids)

    def cache(self, stage: str, version: str) -> Path:
        return self._cache / stage / version

    def prune(self, folder: Path) -> None:
        """Drop from a cache what other code or settings made, and what no image here needs."""
        for other in folder.parent.glob("*"):
            if other != folder:
                shutil.rmtree(other, ignore_errors=True)
        wanted = {image.sha256 for image in self.images.values()}
        for file in folder.glob("*"):
            if file.stem not in wanted:
                file.unlink(missing_ok=True)

    def _image(self, file: str, sha256: str) -> ImageFile:
        return ImageFile(Path(self._plan["folder"], file), sha256)

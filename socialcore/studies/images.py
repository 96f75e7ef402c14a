"""A study's images: the plan that names them by content, and their faces and features."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from socialcore.common.arrays import Floats
from socialcore.common.config import CACHE
from socialcore.common.errors import SocialcoreError
from socialcore.common.files import can_write, digest, file_digest
from socialcore.common.messages import log, warn
from socialcore.common.progress import in_threads, track
from socialcore.common.recipe import Recipe
from socialcore.faces.frame import Face
from socialcore.faces.store import FaceStore, ImageFile, Outcome
from socialcore.faces.templates import read_template
from socialcore.features.store import FeatureStore
from socialcore.studies.identity import MIN_FACES
from socialcore.studies.info import Plan, StudyInfo, cache_key
from socialcore.studies.sources import find_sources


def make_plan(info: StudyInfo, matches: pd.DataFrame, shard_size: int) -> Plan:
    """Return the plan of these images.

    An image's shard follows from its content, so a new image disturbs one shard alone.
    """
    rows = matches.fillna("").to_dict("records")
    by_content = {}
    for row in track(rows, "Reading images"):
        if row["status"] == "ok":
            try:
                row["sha256"] = file_digest(Path(info.images, row["file"]))
                if template := info.templates.get(row["file"]):  # other points, another face
                    row["key"] = digest([row["sha256"], read_template(Path(template)).tolist()])
                by_content[cache_key(row)] = row["file"]
            except OSError as error:
                row["status"] = f"cannot be read ({error.strerror})"
    usable = [row for row in rows if row["status"] == "ok"]
    files = [Path(info.images, row["file"]) for row in usable]
    for row, sources in zip(usable, find_sources(files), strict=True):
        if sources:
            row["sources"] = " ".join(sorted(sources))
    count = math.ceil(len(by_content) / shard_size)
    shards: dict[str, dict[str, str]] = defaultdict(dict)
    for key, file in sorted(by_content.items()):
        shards[str(int(key[:8], 16) % count)][key] = file
    digests = {"all": digest(rows)} | {name: digest(list(shard)) for name, shard in shards.items()}
    return Plan(
        folder=info.images, templates=info.templates, digests=digests, shards=shards, rows=rows
    )


def list_faces(plan: Plan, outcomes: Mapping[str, Any]) -> pd.DataFrame:
    """Return the table faces.csv, from each image's `Outcome`. Stop if too few can be used."""
    rows = []
    for row in plan["rows"]:
        planned = row["status"] == "ok"
        status, count, flags = outcomes[cache_key(row)] if planned else (row["status"], 0, "")
        note = f"{count} faces; the largest is used" if count > 1 else ""
        rows.append([row["face"], row["file"], status, row["identity"], note, flags])
    table = pd.DataFrame(rows, columns=["face", "file", "status", "identity", "note", "flags"])
    counts = table["status"].value_counts()
    tally = ", ".join(f"{count} {status}" for status, count in counts.items())
    if (usable := counts.get("ok", 0)) < MIN_FACES:
        raise SocialcoreError(
            f"Only {usable} rated faces can be used, and a fit needs {MIN_FACES} ({tally})."
        )
    (log.info if usable == len(table) else log.warning)(f"Faces: {tally}")
    if flagged := (table["flags"] != "").sum():
        warn(
            f"{flagged} faces are used but flagged, because their photos may be poor. The column "
            "`flags` of faces.csv says why."
        )
    return table


class StudyImages:
    """The images of a plan. What is computed from them is kept in the folder `cache`."""

    def __init__(self, plan: Plan, cache: Path) -> None:
        self.plan = plan
        self.store = FaceStore(cache)
        planned = (row for row in plan["rows"] if row["status"] == "ok")
        self.images = {row["face"]: self._image(row["file"], cache_key(row)) for row in planned}

    def find_faces(self, shard: str | None = None) -> dict[str, Outcome]:
        """Return the outcome for each image of a shard, or of all, by its key."""
        images = self._shard(shard) if shard else list(self.images.values())
        self.store.fill(images, "Finding faces")
        return {image.sha256: self.store.outcome(image) for image in images}

    def statuses(self) -> dict[str, str]:
        """Return, for each id, `ok` or why its image cannot be used."""
        outcomes = self.find_faces()
        found = {face: outcomes[image.sha256].status for face, image in self.images.items()}
        return {row["face"]: row["status"] for row in self.plan["rows"]} | found

    def faces(self, ids: Iterable[str]) -> Iterator[Face]:
        """Yield the aligned faces of ids that are in use."""
        return in_threads(self.store.face, (self.images[face] for face in ids))

    def thumbprints(self, ids: Iterable[str]) -> list[str]:
        return [self.store.thumbprint(self.images[face]) for face in ids]

    def matrix(self, name: str, recipe: Recipe, device: str, ids: Iterable[str]) -> Floats:
        """Return the (faces, features) matrix of ids that are in use."""
        images = [self.images[face] for face in ids]
        return FeatureStore(self.store, recipe, device).matrix(images, name)

    def shard_vectors(
        self, name: str, recipe: Recipe, device: str, shard: str, outcomes: Mapping[str, Any]
    ) -> dict[str, Floats]:
        """Return the features of each of a shard's usable images, by its key."""
        images = [image for image in self._shard(shard) if outcomes[image.sha256][0] == "ok"]
        matrix = FeatureStore(self.store, recipe, device).matrix(images, name)
        return {image.sha256: row for image, row in zip(images, matrix, strict=True)}

    def _shard(self, name: str) -> list[ImageFile]:
        return [self._image(file, key) for key, file in self.plan["shards"][name].items()]

    def _image(self, file: str, key: str) -> ImageFile:
        template = self.plan["templates"].get(file)
        return ImageFile(Path(self.plan["folder"], file), key, Path(template) if template else None)


@contextmanager
def cached_images(
    info: StudyInfo, matches: pd.DataFrame, results: str | None
) -> Iterator[StudyImages]:
    """Yield the images of `matches`, with the cache that the workflow keeps in `results`.

    Without a folder that can be written to, the cache lasts only as long as the block.
    """
    with TemporaryDirectory() as scratch:
        folder = Path(results or scratch).expanduser().absolute()
        cache = (folder if can_write(folder) else Path(scratch)) / CACHE
        yield StudyImages(make_plan(info, matches, shard_size=len(matches) + 1), cache)

"""Which pictures were made from the same photos, by what they carry or by their manifest."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import DisjointSet

from socialcore.common.errors import SocialcoreError
from socialcore.common.files import checksum, digest, file_digest
from socialcore.common.messages import log
from socialcore.faces.lineage import as_source, inherited, read_sources
from socialcore.ratings import names
from socialcore.ratings.photos import ImageIndex
from socialcore.studies.identity import number_people, read_manifest
from socialcore.studies.locate import manifests_of

NO_IDENTITY = "none"


def find_sources(files: Iterable[Path]) -> list[set[str]]:
    """Return each file's sources. A photo that others were made from is its own, and else has none.

    The pictures of socialcore 0.2.0 carry no sources, so their manifest is followed.
    """
    paths = [file.absolute() for file in files]
    by_name = pd.Series(paths, [path.name for path in paths], dtype=object)
    by_name = by_name[~by_name.index.duplicated(keep=False)]
    manifests = cache(manifests_of)
    listing = cache(_read_listing)

    def made_from(file: Path, later: Sequence[Path] = ()) -> set[str]:
        if (carried := read_sources(file)) or file in later:
            return carried
        for manifest in manifests(file.parent):
            index, parents = listing(manifest)
            if found := index.find(file.relative_to(manifest.parent).as_posix()):
                listed = parents[min(found, key=len)]
                return inherited([follow(name, manifest, [*later, file]) for name in listed])
        return set()

    def follow(name: str, manifest: Path, later: Sequence[Path]) -> set[str]:
        """Return the sources of a path that starts from an unknown folder, and may have moved."""
        places = [folder / name for folder in manifest.parents]
        for place in filter(None, [*places, by_name.get(Path(name).name)]):
            if place not in later and (photo := photo_source(place)):
                return made_from(place, later) or photo
        return {as_source(digest(name))}

    sources = list(map(made_from, paths))
    if known := set().union(*sources):
        return [
            made | (photo_source(path) & known) for path, made in zip(paths, sources, strict=True)
        ]
    return sources


def photo_source(file: Path) -> set[str]:
    """Return the one source that stands for this file, or none if it cannot be read."""
    return {as_source(found)} if (found := checksum(file)) else set()


def _read_listing(manifest: Path) -> tuple[ImageIndex, dict[str, list[str]]]:
    """Return a manifest's pictures, and each one's parents. Another kind of table has none."""
    parents: dict[str, list[str]] = {}
    with suppress(SocialcoreError):
        rows = read_manifest(manifest).map(names.as_path)
        # The table of one photo's series does not name it.
        rows = rows.replace({"source": {manifest.stem: f"{file_digest(manifest)}.png"}})
        for file, *photos in rows.filter(["file", "source", "target"]).to_numpy():
            parents.setdefault(file, []).extend(filter(names.is_image, photos))
    return ImageIndex(parents), parents


def join_sources(
    identity: pd.Series, sources: Iterable[set[str]], morphs: bool = True
) -> pd.Series:
    """Return who is in each picture, where those that share an identity or a source are one.

    A group is called by its first identity, or else by its first label in the index. A picture with
    neither identity nor source keeps "". Without `morphs`, only a single source counts.
    """
    named = identity.fillna("")
    groups = DisjointSet(range(len(named)))
    first: dict[str, int] = {}
    labels = []
    for row, (name, made) in enumerate(zip(named, sources, strict=True)):
        kept = made if morphs or len(made) == 1 else set()
        for mark in filter(None, [name, *kept]):
            groups.merge(row, first.setdefault(mark, row))
        labels.append(named.index[row] if kept else None)
    table = pd.DataFrame({"name": named.mask(named == ""), "label": labels}, dtype=object)
    called = table.groupby(np.array([groups[row] for row in groups])).transform("first")
    return called["name"].fillna(called["label"]).fillna("")


def shown_once(identity: pd.Series, files: Mapping[str, Path]) -> pd.Series:
    """Return `identity` joined by the sources of the faces that have a file, and say so."""
    sources = dict(zip(files, find_sources(files.values()), strict=True))
    people = join_sources(identity, [sources.get(face, set()) for face in identity.index])
    count = number_people(people).max() + 1
    if count == 1:  # one face's series, or one continuum, is meant to be seen whole
        return identity
    if count <= number_people(identity).max():
        log.warning(
            f"Pictures made from the same photo count as one person, which leaves {count:,} "
            f"people. To count each picture as a different person, give `identity={NO_IDENTITY}`."
        )
    return people

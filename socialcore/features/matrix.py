"""The file features/<features>.npz, and passes over a matrix that may be mapped from disk."""

import json
import mmap
import shutil
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import NamedTuple

import numpy as np

from socialcore.common.arrays import Floats, Indices
from socialcore.common.config import MAPPED_FACES
from socialcore.common.errors import SocialcoreError
from socialcore.common.files import PARTIAL, atomic
from socialcore.common.recipe import Recipe

FORMAT_VERSION = 1
BAND = 1024
_CAN_RELEASE = hasattr(mmap, "MADV_DONTNEED")  # not on Windows


class FeatureMatrix(NamedTuple):
    faces: list[str]
    matrix: Floats
    recipe: Recipe


def write_matrix(
    path: Path,
    faces: Sequence[str],
    rows: Iterable[Floats],
    recipe: Recipe,
    names: Sequence[str] | None = None,
) -> None:
    """Write the file a row at a time, so that the matrix is never held in memory."""
    with atomic(path) as scratch:
        np.savez(
            scratch,
            format_version=FORMAT_VERSION,
            faces=np.array(faces, dtype=str),
            recipe=json.dumps(recipe.to_json()),
            names=np.array(names or [], dtype=str),
        )
        with (
            zipfile.ZipFile(scratch, "a") as archive,
            archive.open("matrix.npy", "w", force_zip64=True) as member,
        ):
            for index, row in enumerate(rows):
                if index == 0:
                    shape = (len(faces), len(row))
                    header = {"descr": "<f4", "fortran_order": False, "shape": shape}
                    np.lib.format.write_array_header_1_0(member, header)
                member.write(row.astype("<f4", copy=False).tobytes())


def read_matrix(path: Path) -> FeatureMatrix:
    """Read the file. The matrix of a large study is mapped from disk, and is read-only."""
    with np.load(path) as stored:
        if (version := int(stored["format_version"])) > FORMAT_VERSION:
            raise SocialcoreError(
                f"{path} has format version {version}, which is newer than this socialcore. "
                "Upgrade socialcore."
            )
        recipe = Recipe.from_json(json.loads(str(stored["recipe"])))
        if len(faces := stored["faces"].tolist()) <= MAPPED_FACES:
            return FeatureMatrix(faces, stored["matrix"], recipe)
        # NumPy maps only a file of its own. A mapping outlives its file's name.
        with NamedTemporaryFile(prefix=PARTIAL, dir=path.parent) as copy:
            shutil.copyfileobj(stored.zip.open("matrix.npy"), copy)
            copy.flush()
            return FeatureMatrix(faces, np.load(copy.name, mmap_mode="r"), recipe)


def bands(matrix: Floats, rows: Indices | None = None) -> Iterator[Floats]:
    """Yield copies of these rows, or of all. A mapped matrix gives its memory back after each."""
    rows = np.arange(len(matrix)) if rows is None else rows
    for start in range(0, len(rows), BAND):
        band = matrix[rows[start : start + BAND]]
        if isinstance(matrix.base, mmap.mmap) and not matrix.flags.writeable and _CAN_RELEASE:
            matrix.base.madvise(mmap.MADV_DONTNEED)
        yield band


def mean_row(matrix: Floats, rows: Indices | None = None) -> Floats:
    """Return the mean of these rows, or of all, in double precision."""
    total = sum(band.sum(axis=0, dtype=float) for band in bands(matrix, rows))
    return np.asarray(total / len(matrix if rows is None else rows))

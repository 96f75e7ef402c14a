"""Working on a matrix a band of rows at a time, so that one that is mapped stays on disk."""

import mmap
from collections.abc import Iterator

import numpy as np

from socialcore.arrays import Floats, Indices

BAND = 1024
_CAN_RELEASE = hasattr(mmap, "MADV_DONTNEED")  # not on Windows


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

"""Distances and slopes between all pairs of landmarks. NumPy only."""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from socialcore.common.arrays import Floats

FIRST, SECOND = np.triu_indices(68, k=1)
PAIRS = len(FIRST)
NAMES = [
    f"{measure}_{i}_{j}"
    for measure in ("distance", "slope")
    for i, j in zip(FIRST, SECOND, strict=True)
]
_STARTS = np.flatnonzero(np.diff(FIRST)) + 1  # where the pairs' first landmark changes
_FACES_A_THREAD = 1000
_TINY = np.float32(1e-12)


def distances_and_slopes(landmarks: Floats) -> Floats:
    """Return (faces, 2 × 2,278) float32 for (faces, 68, 2): every distance, then every slope.

    A slope is |Δx| / distance: 1 for a level pair, 0 for a vertical or coincident one. Unlike
    Δy/Δx or an angle, it is bounded and has no jump.
    """
    # Faces run along the last axis, so that each step works on long, contiguous rows.
    points = np.ascontiguousarray(landmarks.T, dtype=np.float32)
    result = np.empty((2, PAIRS, len(landmarks)), dtype=np.float32)
    blocks = np.split(result, _STARTS, axis=1)

    def fill(first: int) -> None:
        distances, slopes = blocks[first]
        dx, dy = points[:, first + 1 :] - points[:, first, None]
        dy *= dy
        dy += np.square(dx, out=distances)
        np.sqrt(dy, out=distances)
        np.divide(np.abs(dx, out=dx), np.add(distances, _TINY, out=dy), out=slopes)

    threads = min(os.cpu_count() or 1, 1 + len(landmarks) // _FACES_A_THREAD)
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(fill, range(len(blocks))))
    return result.reshape(2 * PAIRS, -1).T

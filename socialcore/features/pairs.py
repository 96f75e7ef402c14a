"""Distances and slopes between all pairs of landmarks. NumPy only."""

import numpy as np

from socialcore.arrays import Floats

FIRST, SECOND = np.triu_indices(68, k=1)
PAIRS = len(FIRST)
NAMES = [
    f"{measure}_{i}_{j}"
    for measure in ("distance", "slope")
    for i, j in zip(FIRST, SECOND, strict=True)
]
# Multiplying by this takes every pair's difference, faster than indexing does.
_DIFFERENCES = np.ascontiguousarray((np.eye(68)[SECOND] - np.eye(68)[FIRST]).T, dtype=np.float32)
_BLOCK = 32  # faces whose scratch arrays fit in the cache
_TINY = np.float32(1e-12)


def distances_and_slopes(landmarks: Floats) -> Floats:
    """(faces, 68, 2) to (faces, 2 × 2,278) float32: every distance, then every slope.

    A slope is |Δx| / distance: 1 for a level pair, 0 for a vertical or coincident one. Unlike
    Δy/Δx or an angle, it is bounded and has no jump.
    """
    points = np.ascontiguousarray(np.moveaxis(landmarks, 2, 0), dtype=np.float32)
    result = np.empty((len(landmarks), 2 * PAIRS), dtype=np.float32)
    for start in range(0, len(landmarks), _BLOCK):
        rows = slice(start, start + _BLOCK)
        dx, dy = points[0, rows] @ _DIFFERENCES, points[1, rows] @ _DIFFERENCES
        dy *= dy
        dy += dx * dx
        result[rows, :PAIRS] = np.sqrt(dy, out=dy)
        dy += _TINY
        np.divide(np.abs(dx, out=dx), dy, out=result[rows, PAIRS:])
    return result

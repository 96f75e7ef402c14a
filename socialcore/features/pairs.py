"""Distances and slopes between all pairs of landmarks. NumPy only."""

import numpy as np

from socialcore.common.arrays import Floats

FIRST, SECOND = np.triu_indices(68, k=1)
PAIRS = len(FIRST)
NAMES = [
    f"{measure}_{i}_{j}"
    for measure in ("distance", "slope")
    for i, j in zip(FIRST, SECOND, strict=True)
]
_BLOCK = 12_000  # pairs × faces. More would leave the cache, and each block would get new pages.
_TINY = np.float32(1e-12)


def distances_and_slopes(landmarks: Floats) -> Floats:
    """Return (faces, 2 × 2,278) float32 for (faces, 68, 2): every distance, then every slope.

    A slope is |Δx| / distance: 1 for a level pair, 0 for a vertical or coincident one. Unlike
    Δy/Δx or an angle, it is bounded and has no jump.
    """
    # Faces run along the last axis, so that each step works on long, contiguous rows.
    points = np.ascontiguousarray(landmarks.T, dtype=np.float32)
    result = np.empty((2, PAIRS, len(landmarks)), dtype=np.float32)
    step = 1 + _BLOCK // max(len(landmarks), 1)
    for start in range(0, PAIRS, step):
        pairs = np.s_[start : start + step]
        gaps = points.take(SECOND[pairs], axis=1)
        gaps -= points.take(FIRST[pairs], axis=1)
        dx, dy = gaps
        distances, slopes = result[:, pairs]
        dy *= dy
        dy += np.square(dx, out=distances)
        np.sqrt(dy, out=distances)
        np.divide(np.abs(dx, out=dx), np.add(distances, _TINY, out=dy), out=slopes)
    return result.reshape(2 * PAIRS, -1).T

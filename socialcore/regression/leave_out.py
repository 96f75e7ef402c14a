"""Leave-one-out for ridge without refitting.

Ridge with an intercept fits `H y`, where `H = 11'/n + U diag(s) U'`, `U` holds the centred Gram
matrix's eigenvectors and `s` each one's shrinkage. Refitting without the faces `g` leaves them
the residual `(I - H_gg)^-1 (y - H y)_g`; for one face, its residual divided by `1 - H_ii`.
"""

import numpy as np

from socialcore.arrays import Floats, Indices

# Keeps a face that the fit passes through exactly from dividing by zero.
FLOOR = 1e-10


def blocks_of(people: Indices) -> list[Indices]:
    """Positions of each person's faces, as one (people, faces) array for each number of faces."""
    order = np.argsort(people, kind="stable")
    _, starts, sizes = np.unique(people[order], return_index=True, return_counts=True)
    return [order[starts[sizes == size, None] + np.arange(size)] for size in np.unique(sizes)]


def left_out(
    residuals: Floats, vectors: Floats, shrinkage: Floats, blocks: list[Indices]
) -> Floats:
    """(penalties, faces, traits) residuals of the full fit to those with each person left out.

    `vectors` is (faces, k). `shrinkage` is (penalties, k), or (penalties, 1) if alike for all k.
    """
    result = np.empty_like(residuals)
    for block in blocks:
        own, size = vectors[block], block.shape[1]
        if size == 1:
            leverage = np.broadcast_to(shrinkage, (len(shrinkage), own.shape[2])) @ own[:, 0].T ** 2
            room = np.maximum(1 - 1 / len(vectors) - leverage, FLOOR)
            result[:, block[:, 0]] = residuals[:, block[:, 0]] / room[..., None]
            continue
        if shrinkage.shape[1] == 1:
            hat = shrinkage[..., None, None] * (own @ own.mT)
        else:
            hat = np.stack([(own * row) @ own.mT for row in shrinkage])
        room = (1 + FLOOR) * np.eye(size) - 1 / len(vectors) - hat
        result[:, block] = np.linalg.inv(room) @ residuals[:, block]
    return result

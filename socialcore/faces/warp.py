"""Smooth warps between landmark shapes, and soft masks, on a half-size grid over the frame."""

import cv2
import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import xlogy

from socialcore.arrays import Floats
from socialcore.faces.frame import FRAME_SIZE

CELL = 2
"""Pixels of the frame in a cell of the grid, each way."""
SIDE = FRAME_SIZE // CELL
_COARSE = SIDE // 2  # a spline is evaluated on this many points a side, and interpolated
# Lets a spline miss landmarks by a little. Closed lips put pairs of them on one spot.
_STIFFNESS = 2e-4
# Each landmark's partner in the mirror image.
MIRROR = np.r_[
    16:-1:-1, 26:16:-1, 27:31, 35:30:-1, 45:41:-1, 47, 46, 39:35:-1, 41, 40,
    54:47:-1, 59:54:-1, 64:59:-1, 67:64:-1,
]  # fmt: skip


def grid(side: int = SIDE) -> Floats:
    """Return the (side, side, 2) x and y of the cells' centres, in pixels of the frame."""
    steps = (np.arange(side) + 0.5) * FRAME_SIZE / side - 0.5
    return np.stack(np.meshgrid(steps, steps), axis=-1).astype(np.float32)


def halve(picture: Floats) -> Floats:
    """Shrink a picture of the frame to the grid's size."""
    return np.asarray(cv2.resize(picture, (SIDE, SIDE), interpolation=cv2.INTER_AREA))


def to_cells(points: Floats) -> Floats:
    return (points + 0.5) / CELL - 0.5


class Spline:
    """Thin-plate interpolation from (68, 2) landmarks. It is linear, so one solve serves all."""

    def __init__(self, landmarks: Floats) -> None:
        knots, count = landmarks / FRAME_SIZE, len(landmarks)

        def basis(points: Floats) -> Floats:
            squared = cdist(points, knots, "sqeuclidean")
            return np.column_stack([xlogy(squared, squared), np.ones(len(points)), points])

        system = np.zeros((count + 3, count + 3))
        system[:count] = basis(knots) + _STIFFNESS * np.eye(count, count + 3)
        system[count:, :count] = system[:count, count:].T
        weights = basis(grid(_COARSE).reshape(-1, 2) / FRAME_SIZE) @ np.linalg.inv(system)
        self._landmarks, self._weights = landmarks, weights[:, :count].astype(np.float32)

    def offsets(self, other: Floats) -> Floats:
        """Return (SIDE, SIDE, 2) shifts from each cell to its spot on the `other` face."""
        coarse = self._weights @ (other - self._landmarks).astype(np.float32)
        return np.asarray(cv2.resize(coarse.reshape(_COARSE, _COARSE, 2), (SIDE, SIDE)))

    def pull(self, picture: Floats, landmarks: Floats) -> Floats:
        """Warp a picture on the grid from these landmarks to the spline's."""
        places = to_cells(_GRID + self.offsets(landmarks))
        border = cv2.BORDER_REPLICATE
        return np.asarray(cv2.remap(picture, places, None, cv2.INTER_LINEAR, borderMode=border))


_GRID = grid()


def outline(landmarks: Floats) -> Floats:
    """Return the face's outline: the jaw, and an arch over the forehead, which has no landmarks."""
    centre, across = landmarks[[0, 16]].mean(axis=0), (landmarks[16] - landmarks[0]) / 2
    top = landmarks[[19, 24]].mean(axis=0) + 0.55 * (landmarks[27] - landmarks[57])
    angles = np.linspace(0, np.pi, 13)[1:-1, None]
    arch = centre + np.cos(angles) * across + np.sin(angles) ** 0.7 * (top - centre)
    return np.vstack([landmarks[:17], arch])


def depth_inside(points: Floats) -> Floats:
    """Return each cell's distance in pixels to the edge of the points' hull; negative outside."""
    inside = np.zeros((SIDE, SIDE), np.uint8)
    cv2.fillConvexPoly(inside, cv2.convexHull(to_cells(points).round().astype(np.int32)), [1])
    within, without = (cv2.distanceTransform(m, cv2.DIST_L2, 0) for m in (inside, 1 - inside))
    return np.asarray(CELL * (within - without))


def ramp(values: Floats, zero: float, one: float) -> Floats:
    """Return an S-curve that is exactly 0 at and beyond `zero`, and 1 at and beyond `one`."""
    share = np.clip((values - zero) / (one - zero), 0, 1)
    return np.asarray(share * share * (3 - 2 * share))

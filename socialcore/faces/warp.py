"""The one warp between landmark shapes, and soft masks on a half-size grid over the frame."""

import cv2
import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import xlogy

from socialcore.common.arrays import Floats, Pixels
from socialcore.faces.frame import FRAME_SIZE

CELL = 2
"""Pixels of the frame in a cell of the grid, each way."""
SIDE = FRAME_SIZE // CELL
Size = tuple[int, int]
"""Width and height."""
_STEP = 4  # a spline is evaluated at every fourth pixel of the frame
_MOST_STEPS = 300
# Lets a spline miss landmarks by a little. Closed lips put pairs of them on one spot.
_STIFFNESS = 2e-4
# Each landmark's partner in the mirror image.
MIRROR = np.r_[
    16:-1:-1, 26:16:-1, 27:31, 35:30:-1, 45:41:-1, 47, 46, 39:35:-1, 41, 40,
    54:47:-1, 59:54:-1, 64:59:-1, 67:64:-1,
]  # fmt: skip


def grid(cells: Size = (SIDE, SIDE), size: Size = (FRAME_SIZE, FRAME_SIZE)) -> Floats:
    """Return the (rows, columns, 2) x and y of the centres of cells that cover `size` pixels."""
    steps = ((np.arange(n) + 0.5) * side / n - 0.5 for n, side in zip(cells, size, strict=True))
    return np.stack(np.meshgrid(*steps), axis=-1).astype(np.float32)


def halve(picture: Floats) -> Floats:
    """Return a picture of the frame, shrunk to the grid's size."""
    return np.asarray(cv2.resize(picture, (SIDE, SIDE), interpolation=cv2.INTER_AREA))


def to_cells(points: Floats) -> Floats:
    return (points + 0.5) / CELL - 0.5


class Spline:
    """Thin-plate interpolation from (n, 2) points. It is linear, so one solve serves all.

    The points lie in the frame, or in a picture of `size` whose face is `zoom` times as large.
    """

    def __init__(
        self, points: Floats, size: Size = (FRAME_SIZE, FRAME_SIZE), zoom: float = 1
    ) -> None:
        unit = zoom * FRAME_SIZE
        count = len(points)
        step = max(zoom * _STEP, max(size) / _MOST_STEPS)
        knots = points / unit

        def basis(places: Floats) -> Floats:
            squared = cdist(places, knots, "sqeuclidean")
            return np.column_stack([xlogy(squared, squared), np.ones(len(places)), places])

        system = np.zeros((count + 3, count + 3))
        system[:count] = basis(knots) + _STIFFNESS * np.eye(count, count + 3)
        system[count:, :count] = system[:count, count:].T
        coarse = grid((round(size[0] / step), round(size[1] / step)), size)
        weights = basis(coarse.reshape(-1, 2) / unit) @ np.linalg.inv(system)[:, :count]
        self._points = points
        self._coarse = coarse.shape
        self._weights = weights.astype(np.float32)

    def offsets(self, other: Floats, cells: Size = (SIDE, SIDE)) -> Floats:
        """Return (rows, columns, 2) shifts from each cell to its spot on the `other` face."""
        coarse = self._weights @ (other - self._points).astype(np.float32)
        return np.asarray(cv2.resize(coarse.reshape(self._coarse), cells))

    def pull(self, picture: Floats, landmarks: Floats) -> Floats:
        """Return a picture on the grid, warped from these landmarks to the spline's."""
        places = to_cells(_GRID + self.offsets(landmarks))
        return _remap(picture, places, cv2.INTER_LINEAR)


_GRID = grid()


def sample(picture: Pixels | Floats, places: Floats) -> Floats:
    """Return the picture's values at (rows, columns, 2) places. Beyond it, its edge repeats."""
    return _remap(picture.astype(np.float32), places, cv2.INTER_CUBIC)


def _remap(picture: Floats, places: Floats, how: int) -> Floats:
    return np.asarray(cv2.remap(picture, places, None, how, borderMode=cv2.BORDER_REPLICATE))


def symmetric(points: Floats, width: float = FRAME_SIZE - 1) -> Floats:
    """Average landmarks with their mirror image, which cancels a turn. Moves have no `width`."""
    return np.asarray((points + points[..., MIRROR, :] * [-1, 1] + [width, 0]) / 2)


def outline(landmarks: Floats) -> Floats:
    """Return the face's outline: the jaw, and an arch over the forehead, which has no landmarks."""
    centre = landmarks[[0, 16]].mean(axis=0)
    across = (landmarks[16] - landmarks[0]) / 2
    top = landmarks[[19, 24]].mean(axis=0) + 0.55 * (landmarks[27] - landmarks[57])
    angles = np.linspace(0, np.pi, 13)[1:-1, None]
    arch = centre + np.cos(angles) * across + np.sin(angles) ** 0.7 * (top - centre)
    return np.vstack([landmarks[:17], arch])


def hull(points: Floats, size: Size = (FRAME_SIZE, FRAME_SIZE), margin: int = 0) -> Pixels:
    """Return (height, width): 1 in the points' convex hull and `margin` pixels round it, else 0."""
    inside = np.zeros(size[::-1], np.uint8)
    corners = cv2.convexHull(points.round().astype(np.int32))
    cv2.fillConvexPoly(inside, corners, [1])
    if margin:
        cv2.polylines(inside, [corners], True, [1], 2 * margin)
    return inside


def depth_inside(points: Floats) -> Floats:
    """Return each cell's distance in pixels to the edge of the points' hull; negative outside."""
    inside = hull(to_cells(points), (SIDE, SIDE))
    within, without = (cv2.distanceTransform(m, cv2.DIST_L2, 0) for m in (inside, 1 - inside))
    return np.asarray(CELL * (within - without))


def ramp(values: Floats, zero: float, one: float) -> Floats:
    """Return an S-curve that is exactly 0 at and beyond `zero`, and 1 at and beyond `one`."""
    share = np.clip((values - zero) / (one - zero), 0, 1)
    return share * share * (3 - 2 * share)

"""Smooth shapes on a picture, given in face units.

The origin lies between the eyes, x runs right and y down; a head is about 0.54 wide. Shapes are
posed before they are rasterised, so a tilted or turned face is as sharp as a frontal one.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageChops, ImageDraw, ImageFilter

from socialcore.common.arrays import Floats

Points = Sequence[tuple[float, float]] | Floats
Colour = Sequence[float] | Floats

_OVERSAMPLE = 3
_BLUR_CELLS = 2.0  # mask cells to one standard deviation of a blur
_BOX_RADIUS = 3  # in cells: the box filter with that standard deviation
_HEAD_RADIUS = 0.27
_ANGLES = np.linspace(0, 2 * np.pi, 32, endpoint=False)
_CIRCLE = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])


@cache
def _spline_weights(count: int, closed: bool) -> Floats:
    """Return (samples, count): a Catmull-Rom spline's samples as mixes of its control points."""
    t = np.linspace(0, 1, 8, endpoint=False)[:, None] ** np.arange(4)
    basis = t @ np.array([[0, 2, 0, 0], [-1, 0, 1, 0], [2, -5, 4, -1], [-1, 3, -3, 1]]) / 2
    points = np.eye(count)
    padded = np.pad(points, ((1, 2), (0, 0)), mode="wrap" if closed else "edge")
    spans = [basis @ padded[i : i + 4] for i in range(count if closed else count - 1)]
    return np.vstack(spans if closed else [*spans, points[-1:]])


def curve(points: Points, closed: bool = False) -> Floats:
    """Return a smooth line through `points`, (samples, 2)."""
    line: Floats = _spline_weights(len(points), closed) @ np.asarray(points)
    return line


def mirrored(half: Points) -> Floats:
    """Return a closed, symmetric outline from its right half, which starts and ends at x = 0."""
    right = np.asarray(half)
    return curve(np.vstack([right, right[-2:0:-1] * (-1, 1)]), closed=True)


def oval(x: float, y: float, half_width: float, half_height: float) -> Floats:
    outline: Floats = _CIRCLE * (half_width, half_height) + (x, y)
    return outline


def between(upper: Floats, lower: Floats) -> Floats:
    """Return the outline enclosed by two lines that run the same way."""
    return np.concatenate([upper, lower[::-1]])


def stroke(line: Floats, width: float) -> Floats:
    """Return the outline of a brush stroke along `line`, which tapers at both ends."""
    dx, dy = (line[2:] - line[:-2]).T
    taper = np.sqrt(1 - np.linspace(-1, 1, len(line))[1:-1] ** 2)
    reach = taper * (width / 2) / np.hypot(dx, dy)
    offset = np.zeros(line.shape)
    offset[1:-1] = np.column_stack([dy * reach, -dx * reach])
    return between(line + offset, line - offset)


def mix(first: Colour, second: Colour, share: float) -> Floats:
    blend: Floats = (1 - share) * np.asarray(first) + share * np.asarray(second)
    return blend


@dataclass(frozen=True)
class Scene:
    """How a face is pictured. The defaults are the frontal view, in even light."""

    tilt: float = 0.0  # radians, clockwise
    turn: float = 0.0  # how far the middle of the face moves right, in face units
    zoom: float = 0.92  # picture widths to a face unit
    centre: tuple[float, float] = (0.5, 0.47)  # between the eyes, in picture widths
    light: float = 0.0  # from the left (-1) to the right (1)
    exposure: float = 1.0
    smile: float = 0.0  # added to the face's own
    background: tuple[float, ...] = (222, 226, 231)
    shirt: tuple[float, ...] = (84, 102, 128)


class Region(NamedTuple):
    """A painted shape's coverage, and where its top left corner lies in the picture."""

    mask: Image.Image
    left: int
    top: int


class Canvas:
    def __init__(self, scene: Scene, size: int) -> None:
        self.scene = scene
        self.image = Image.new("RGB", (size, size), self._exposed(scene.background))
        self._unit = scene.zoom * size
        self._origin = np.multiply(scene.centre, size)
        cos = math.cos(scene.tilt)
        sin = math.sin(scene.tilt)
        self._rotation = self._unit * np.array([[cos, sin], [-sin, cos]])

    def paint(
        self,
        outline: Floats,
        colour: Colour,
        opacity: float = 1.0,
        blur: float = 0.0,
        inside: Region | None = None,
        depth: float = 1.0,
    ) -> Region:
        """Fill `outline`, (points, 2). The greater its `depth`, the more a turn moves it."""
        mask, left, top = _rasterise(self._pose(outline, depth), opacity, blur * self._unit)
        if inside is not None:
            x = left - inside.left
            y = top - inside.top
            window = inside.mask.crop((x, y, x + mask.width, y + mask.height))
            mask = ImageChops.multiply(mask, window)
        self.image.paste(self._exposed(colour), (left, top), mask)
        return Region(mask, left, top)

    def _pose(self, outline: Floats, depth: float) -> Floats:
        """Return the outline in pixels. A turn moves the head's middle and leaves its sides."""
        if turn := self.scene.turn * depth:
            outline = outline.copy()
            x = outline[:, 0]
            x += turn - turn / _HEAD_RADIUS**2 * np.minimum(x * x, _HEAD_RADIUS**2)
        posed: Floats = outline @ self._rotation + self._origin
        return posed

    def _exposed(self, colour: Colour) -> tuple[int, ...]:
        return tuple(min(int(channel * self.scene.exposure), 255) for channel in colour)


def _rasterise(points: Floats, opacity: float, blur: float) -> Region:
    """Return a polygon's coverage. Sharp ones are oversampled, and soft ones drawn coarsely."""
    margin = 2 * blur + 1
    left, top = np.floor(points.min(0) - margin).astype(int).tolist()
    width, height = (np.ceil(points.max(0) + margin) - (left, top)).astype(int).tolist()
    scale = _BLUR_CELLS / blur if blur else _OVERSAMPLE
    mask = Image.new("L", (math.ceil(width * scale), math.ceil(height * scale)))
    corners = ((points - (left, top)) * scale).ravel().tolist()
    ImageDraw.Draw(mask).polygon(corners, fill=round(255 * opacity))
    if not blur:
        return Region(mask.reduce(_OVERSAMPLE), left, top)
    mask = mask.filter(ImageFilter.BoxBlur(_BOX_RADIUS))
    box = (0, 0, width * scale, height * scale)
    return Region(mask.resize((width, height), Image.Resampling.BILINEAR, box), left, top)

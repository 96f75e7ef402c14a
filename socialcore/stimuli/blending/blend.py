"""Blending faces: each is warped to one shape, and the texture that their mean loses is put back.

Points bring the faces close. Optical flow then takes up what is left between them, at the ears, the
jaw and the neck, which would otherwise show double. Shifts and weights are smooth, so they are
worked out on a coarse grid, and only the last warp of a photo is at full size.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import pairwise, product
from statistics import mode
from typing import Any, NamedTuple

import cv2
import numpy as np

from socialcore.common.arrays import Floats, Pixels, to_pixels
from socialcore.common.progress import in_threads, track_threads
from socialcore.faces.decode import decode
from socialcore.faces.frame import (
    ANCHORS,
    FRAME_SIZE,
    invert,
    scale_of,
    similarity,
    to_frame,
    transform,
)
from socialcore.faces.templates import to_68
from socialcore.faces.warp import Size, Spline, grid, hull, outline, ramp, sample
from socialcore.stimuli.blending.framing import filled_place, shared_part
from socialcore.stimuli.blending.head import head_points
from socialcore.stimuli.cut import shrink, size_of
from socialcore.stimuli.portraits import Portrait

_BANDS = (0.4, 0.8, 1.6)  # pixels of the frame: the blurs between which skin's texture lies
_MOST_GAIN = 5
_COARSE = 0.5  # cells of the coarse grid, for each pixel of the frame
_ROUND_FACE = 24  # pixels of the frame, beyond which no texture is added
_RARE = 2.2  # standard deviations from the mean, past which a spot counts ever less
_FLOW_BLUR = 4  # pixels of the frame
_REPEAT = cv2.BORDER_REPLICATE
_PLAIN_WALL = 8  # levels of 255
_ALIGNED = 2  # pixels of the frame, within which two photos are left as they are


class Layer(NamedTuple):
    """A photo, at about the canvas's scale, and its points. The first 68 are dlib's landmarks."""

    pixels: Pixels
    points: Floats


def marked(portraits: Sequence[Portrait], zoom: float) -> list[tuple[Floats, Layer]]:
    """Return matching points in each photo, and its layer for a canvas of this `zoom`.

    The points are its template's if all have one, else found ones.
    """
    all_have_one = all(portrait.template is not None for portrait in portraits)

    def mark(portrait: Portrait) -> tuple[Floats, Layer]:
        photo = decode(portrait.path)
        face = portrait.face
        if all_have_one and portrait.template is not None:
            points = np.vstack([to_68(portrait.template), portrait.template])
        else:
            points = np.vstack([face.photo_landmarks, head_points(photo, face)])
        return points, layer_of(photo, points, zoom)

    return list(track_threads(mark, portraits, "Outlining heads"))


def layer_of(photo: Pixels, points: Floats, zoom: float) -> Layer:
    """Return the photo and its points, at little more than `zoom` times the frame's scale."""
    pixels, shrunk = shrink(photo, min(1.25 * zoom * scale_of(to_frame(points[:68])), 1))
    return Layer(pixels, transform(shrunk, points))


class Blender:
    """Warps faces to one shape, which is given as points on a canvas of `size`.

    A draft, a flow and a map of weights have one value for each cell of the coarse grid.
    """

    def __init__(self, shape: Floats, size: Size) -> None:
        self.shape = shape
        self.size = size
        self.zoom = 1 / scale_of(to_frame(shape[:68]))
        self._scale = min(1, _COARSE / self.zoom)
        self._cells = (round(size[0] * self._scale), round(size[1] * self._scale))
        self._grids = {each: grid(each, size) for each in (size, self._cells)}
        # Points round the canvas keep the surroundings rigid.
        ways = [way for way in product((-0.5, 0, 0.5), repeat=2) if any(way)]
        self._border = ways * (np.array(size) + 200 * self.zoom) + np.array(size) / 2
        self._face = hull(self._scale * outline(shape[:68]), self._cells) > 0
        self._spline = Spline(np.vstack([shape, self._border]), size, self.zoom)

    def places(self, points: Floats, flow: Floats | None = None) -> Floats:
        """Return the spot that each cell shows, in a picture with these points."""
        border = transform(similarity(self.shape[:68], points[:68]), self._border)
        offsets = self._spline.offsets(np.vstack([points, border]), self._cells)
        cells = self._grids[self._cells]
        if flow is not None:
            offsets = flow + self.at(offsets, cells + flow)
        return np.asarray(cells + offsets)

    def at(self, field: Floats, places: Floats) -> Floats:
        """Return the values of a field on the coarse grid, at these places on the canvas."""
        return sample(field, (places + 0.5) * self._scale - 0.5)

    def draft(self, layer: Layer) -> Pixels:
        """Return the layer warped by its points alone, on the coarse grid."""
        return self.warp(layer, None, self._cells)

    def warp(self, layer: Layer, flow: Floats | None, size: Size | None = None) -> Pixels:
        places = self.places(layer.points, flow)
        to_layer = invert(to_frame(layer.points[:68])) @ [*to_frame(self.shape[:68]), [0, 0, 1]]
        rigid = cv2.transform(self._grids[self._cells], to_layer)
        # Near the photo's edge the warp gives way, since beyond it there would be stripes.
        last = np.array(size_of(layer.pixels), np.float32) - 1
        held = places.clip(rigid / 2, (rigid + last) / 2)
        wall = np.median(layer.pixels[0], axis=0)
        # A plain wall can go on above the photo. Hair that the top cuts off fades into it.
        if is_plain := np.median(np.abs(layer.pixels[0] - wall)) <= _PLAIN_WALL:
            held[..., 1] = np.minimum(held, places)[..., 1]
        size = size or self.size
        spots = cv2.transform(self._grids[size], to_layer) + cv2.resize(held - rigid, size)
        picture: Any = cv2.remap(layer.pixels, spots, None, cv2.INTER_CUBIC, None, _REPEAT)
        lowered = (rigid - places)[..., 1].clip(0.5, 16 * self.zoom)
        if is_plain and (fade := ramp((places[..., 1] + 3) / lowered, 1, 0)).any():
            fade = cv2.resize(fade, size)
            top = np.s_[: np.flatnonzero(fade.any(axis=1))[-1] + 1]
            picture[top] = to_pixels(picture[top] + fade[top, :, None] * (wall - picture[top]))
        return np.asarray(picture)

    def flow(self, fixed: Floats, moving: Floats) -> Floats:
        """Return the smooth shift from each cell of one draft to its match in another.

        It is 0 among the features and above the eyes, which the points place well.
        """
        finder: Any = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
        finder.setFinestScale(0)
        found = finder.calc(self._evened(fixed), self._evened(moving), None)
        return np.asarray(self._blur(found, _FLOW_BLUR) * self._loose)

    @cached_property
    def _loose(self) -> Floats:
        """The share of a flow that counts, in pixels of the canvas for each cell."""
        inner = hull(self._scale * self.shape[17:68], self._cells).astype(np.float32)
        height = transform(to_frame(self.shape[:68]), self._grids[self._cells])[..., 1]
        share = ramp(self._blur(inner, 6), 0.3, 0) * ramp(height, 125, 165)
        return np.asarray(share / self._scale, np.float32)[..., None]

    def _evened(self, draft: Floats) -> Pixels:
        """Return the draft in grey, with light and dark skin brought to one level."""
        grey = _grey(draft)
        skin = np.clip(np.median(grey[self._face]), 5, 205)
        return to_pixels(np.interp(grey, [0, skin, 215, 255], [0, 100, 215, 255]))

    def shading(self, draft: Floats) -> Floats:
        """Return the log brightness, against that of the face's own skin."""
        light = np.log(self._blur(_grey(draft), 1) + 16)
        return np.asarray(light - np.median(light[self._face]))

    def coarse(self, picture: Pixels) -> Pixels:
        return np.asarray(cv2.resize(picture, self._cells, interpolation=cv2.INTER_AREA))

    def mean(self, weighted: Iterable[tuple[Pixels, Any]], texture: bool = True) -> Pixels:
        """Return the mean of pictures, each with a weight or a map of weights.

        With `texture`, its skin has as much of that as the pictures have.
        """
        inside = hull(outline(self.shape[:68]), self.size)
        left, top, width, height = cv2.boundingRect(inside)
        margin = round(_ROUND_FACE * self.zoom)
        box = np.s_[
            max(top - margin, 0) : top + height + margin,
            max(left - margin, 0) : left + width + margin,
        ]
        total: Any = np.zeros((*inside.shape, 3), np.float32)
        weights = np.zeros_like(total)
        amounts: Any = 0
        for picture, share in weighted:
            weight = cv2.resize(np.float32(np.atleast_2d(share)), self.size)
            thrice = cv2.merge([weight] * 3)
            cv2.accumulateProduct(picture.astype(np.float32), thrice, total)
            weights += thrice
            amounts += weight[box] * self._spread(self._bands(picture[box]))
        total /= weights
        bands = self._bands(total[box])
        amounts /= weights[box][..., 0]
        gains = texture * ((amounts / self._spread(bands).clip(1e-3)).clip(1, _MOST_GAIN) - 1)
        # Only faint detail is raised: a strong edge would get a halo.
        added = (gains * bands / (1 + (bands / 4) ** 2)).sum(axis=0)
        total[box] += (added * self._smooth(inside[box].astype(np.float32), 6))[..., None]
        return to_pixels(total)

    def _bands(self, picture: Floats) -> Floats:
        grey = _grey(picture)
        blurs = (cv2.GaussianBlur(grey, (0, 0), pixels * self.zoom) for pixels in _BANDS)
        return np.stack([a - b for a, b in pairwise([grey, *blurs])])

    def _spread(self, bands: Floats) -> Floats:
        return np.stack([self._smooth(np.abs(band), 3) for band in bands])

    def _smooth(self, values: Floats, pixels: float) -> Floats:
        """Blur a part of the canvas, as fast at any zoom. `pixels` are the frame's."""
        side = (2 * round(1.2 * pixels * self.zoom) + 1,) * 2
        return np.asarray(cv2.blur(cv2.blur(values, side), side))

    def _blur(self, field: Floats, pixels: float) -> Floats:
        return np.asarray(cv2.GaussianBlur(field, (0, 0), pixels * self.zoom * self._scale))


def _grey(picture: Floats) -> Floats:
    return np.asarray(cv2.transform(picture.astype(np.float32), np.full((1, 3), 1 / 3)))


def mean_face(portraits: Sequence[Portrait], size: Size | None, texture: bool) -> Pixels:
    """Return the average of the faces' shapes and colours.

    Without a `size` it has their usual framing, cropped to what all of them show.
    """
    if size:
        place = filled_place(portraits, size)
    else:
        size = mode(portrait.extent.size for portrait in portraits)
        usual = [invert(p.face.to_frame) for p in portraits if p.extent.size == size]
        place = np.median(usual, axis=0)
        place, size = shared_part(portraits, place, size)
    points, small = zip(*marked(portraits, min(scale_of(place), _COARSE)), strict=True)
    framed = [transform(p.face.to_frame, each) for p, each in zip(portraits, points, strict=True)]
    blender = Blender(transform(place, np.mean(framed, axis=0)), size)
    drafts = list(in_threads(blender.draft, small))
    rough: Any = sum(draft.astype(np.float32) for draft in drafts) / len(drafts)
    powers = (np.stack([shading, shading**2]) for shading in map(blender.shading, drafts))
    usual, squares = np.divide(sum(powers), len(drafts))
    spread = np.sqrt((squares - usual**2).clip(0)) + 0.05

    def weighted(index: int) -> tuple[Pixels, Floats]:
        """Return a face and its weights, which are low on what it alone shows, like a fringe."""
        layer = layer_of(decode(portraits[index].path), points[index], blender.zoom)
        picture = blender.warp(layer, blender.flow(rough, drafts[index]))
        rarity = np.abs(blender.shading(blender.coarse(picture)) - usual) / spread / _RARE
        return picture, cv2.blur(cv2.erode(1 / (1 + rarity**8), np.ones((3, 3))), (3, 3)) + 1e-3

    return blender.mean(track_threads(weighted, range(len(portraits)), "Averaging"), texture)


def between(pair: Sequence[Portrait], size: Size | None, shares: list[float]) -> Iterable[Pixels]:
    """Return the face at each share of the way from one portrait to the other.

    Without a `size` they have the framing of the first, cropped to what both show.
    """
    places = [invert(portrait.face.to_frame) for portrait in pair]
    eyes_and_mouths = [transform(place, FRAME_SIZE * ANCHORS) for place in places]
    gap = np.ptp(eyes_and_mouths, axis=0).max() / scale_of(places[0])
    if size:
        places = [filled_place(pair, size)] * 2
    elif pair[0].extent.size == pair[1].extent.size and gap < _ALIGNED:
        size = pair[0].extent.size
    else:
        place, size = shared_part(pair, places[0], pair[0].extent.size)
        places = [place] * 2
    points, layers = zip(*marked(pair, max(map(scale_of, places))), strict=True)
    ends = [
        transform(place, transform(portrait.face.to_frame, each))
        for portrait, each, place in zip(pair, points, places, strict=True)
    ]
    first, last = layers
    halfway = Blender(np.mean(ends, axis=0), size)
    one, other = (halfway.coarse(halfway.warp(layer, None)) for layer in layers)
    flow = (halfway.flow(one, other) - halfway.flow(other, one)) / 2

    def step(share: float) -> Pixels:
        blender = Blender((1 - share) * ends[0] + share * ends[1], size)
        moved = halfway.at(flow, blender.places(halfway.shape))
        leaving = blender.warp(first, -share * moved)
        coming = blender.warp(last, (1 - share) * moved)
        return blender.mean([(leaving, 1 - share), (coming, share)])

    return in_threads(step, shares)

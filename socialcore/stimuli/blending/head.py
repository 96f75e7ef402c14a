"""What dlib leaves unmarked: the outline of the head and shoulders, and the hairline."""

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d, map_coordinates, median_filter

from socialcore.common.arrays import Floats, Pixels
from socialcore.faces.frame import Face, invert, scale_of, transform
from socialcore.faces.warp import depth_inside, hull, outline, ramp, to_cells
from socialcore.stimuli.cut import shrink, size_of
from socialcore.stimuli.pictures import to_lab

_SMALL = 0.4  # pixels in which the person is cut out, for each pixel of the frame
# In the frame: between the eyes, and where a head with its hair and shoulders usually lies.
_CENTRE = np.array([168.0, 160.0])
_BUST = np.array(
    [(168, 0), (260, 30), (300, 150), (270, 320), (480, 430), (520, 2000),
     (-184, 2000), (-144, 430), (66, 320), (36, 150), (76, 30)], float,
)  # fmt: skip
_NECK = np.array([(130, 260), (206, 260), (206, 2000), (130, 2000)], float)
_REACH = 260  # pixels of the frame from the centre, past which only shoulders lie
_THINNEST_HAIR = 14  # also on a bald head, since stretching less would fold the warp
_WALL = 28  # this and the next are levels from a plain wall's colour
_NOT_WALL = 60
_RADII = np.arange(0.0, _REACH)
# The rays' angles, in degrees. -90 is up.
_HAIRLINE = np.linspace(-155, -25, 11)
_HEAD = np.linspace(-225, 45, 19)


def person_mask(photo: Pixels, face: Face) -> Floats:
    """Return (height, width): 1 on the person and 0 behind them, as GrabCut divides the two."""
    small, shrunk = shrink(photo, _SMALL * scale_of(face.to_frame))
    to_small = shrunk @ np.vstack([invert(face.to_frame), [0, 0, 1]])
    labels = np.full(small.shape[:2], cv2.GC_BGD, np.uint8)
    around = _CENTRE + (_BUST - _CENTRE) * [1.9, 1.6]
    inner = _CENTRE + 0.9 * (outline(face.landmarks) - _CENTRE)
    regions = {cv2.GC_PR_BGD: [around], cv2.GC_PR_FGD: [_BUST], cv2.GC_FGD: [inner, _NECK]}
    for label, shapes in regions.items():
        for points in shapes:
            cv2.fillPoly(labels, [transform(to_small, points).round().astype(np.int32)], [label])
    upper = small[: len(small) // 2 + 1]
    edge = np.vstack([upper[0], upper[:, 0], upper[:, -1]])
    wall = np.median(edge, axis=0)
    if (np.abs(edge - wall).max(axis=1) < _WALL).mean() > 0.7:
        white_shirt = ((small - wall).min(axis=2) > _WALL) & (labels == cv2.GC_PR_FGD)
        unlike = (np.abs(small - wall).max(axis=2) > _NOT_WALL) & (labels != cv2.GC_BGD)
        labels[unlike | white_shirt] = cv2.GC_FGD
    if not np.isin(labels, (cv2.GC_BGD, cv2.GC_PR_BGD)).any():  # the head fills the photo
        return np.ones(photo.shape[:2], np.float32)
    cv2.setRNGSeed(0)
    models = np.zeros((2, 1, 65))
    cv2.grabCut(small, labels, (0, 0, 0, 0), models[0], models[1], 1, cv2.GC_INIT_WITH_MASK)
    _, pieces = cv2.connectedComponents(np.isin(labels, (cv2.GC_FGD, cv2.GC_PR_FGD)).view(np.uint8))
    on_face = hull(transform(to_small, inner), size_of(small)) > 0
    person = np.isin(pieces, pieces[on_face]).astype(np.float32) * (pieces > 0)
    return np.asarray(cv2.resize(person, size_of(photo)))


def skin_mask(photo: Pixels, face: Face) -> Floats:
    """Return (height, width, 1): 1 on the face, and on what else of the person has its colour."""
    zoom = 1 / scale_of(face.to_frame)
    inside = hull(face.photo_landmarks, size_of(photo)).astype(np.float32)
    logs = np.log(cv2.GaussianBlur(photo, (0, 0), zoom) + np.float32(16))
    skin = np.median(logs[inside > 0], axis=0)
    light = (logs - skin).mean(axis=2)
    hue = (logs - skin).std(axis=2) / (skin.std() + 0.02)  # a grey shirt has about 1
    alike = ramp(hue, 0.7, 0.45) * ramp(np.abs(light), 1, 0.55) * person_mask(photo, face)
    inner = ramp(cv2.GaussianBlur(inside, (0, 0), 5 * zoom), 0.5, 1)
    return np.asarray(cv2.GaussianBlur(np.maximum(alike, inner), (0, 0), zoom)[..., None])


def head_points(photo: Pixels, face: Face) -> Floats:
    """Return points in the photo on the hairline and round the head, along fixed rays."""
    person = person_mask(photo, face)
    small, shrunk = shrink(photo, scale_of(face.to_frame))
    lab = to_lab(cv2.GaussianBlur(small, (0, 0), 2))
    depth = depth_inside(face.landmarks)

    def rays(angles: Floats) -> tuple[Floats, Floats, Floats]:
        """The rays' points in the photo, and where each leaves the landmarks and the person."""
        ways = np.column_stack([np.cos(np.radians(angles)), np.sin(np.radians(angles))])
        points = _CENTRE + _RADII[:, None] * ways[:, None]
        start = (map_coordinates(depth, to_cells(points).T[::-1], order=1, cval=-99) > -6).sum(0)
        points = transform(invert(face.to_frame), points)
        inside = map_coordinates(person, points.T[::-1], order=1).T
        edge = median_filter(np.cumsum(inside - 0.5, axis=1).argmax(axis=1), 3, mode="nearest")
        return points, start, np.maximum(edge, start + 6)

    points, starts, edges = rays(_HAIRLINE)
    places = transform(shrunk, points).T[::-1]
    colours = np.dstack([map_coordinates(c, places, order=1, mode="nearest").T for c in lab.T.mT])
    found = list(map(_hairline, colours, starts, edges))
    radii = gaussian_filter1d(median_filter(found, 3, mode="nearest"), 0.8)
    radii = np.maximum(np.minimum(radii, edges - _THINNEST_HAIR), starts)
    around, _, edges = rays(_HEAD)
    pairs = [*zip(points, radii, strict=True), *zip(around, edges, strict=True)]
    return np.array([ray[min(int(radius), _REACH - 1)] for ray, radius in pairs])


def _hairline(colours: Floats, start: int, edge: int) -> float:
    """Return the radius that best splits a ray's (radii, 3) colours into skin and then hair."""
    part = colours[start : edge - 2] * [0.2, 1, 1]  # lightness also changes with shine and shade
    counts = np.arange(1, len(part))
    sums = np.cumsum(part - part.mean(axis=0), axis=0)[:-1]
    return float(start + 1 + ((sums**2).sum(axis=1) / (counts * counts[::-1])).argmax())

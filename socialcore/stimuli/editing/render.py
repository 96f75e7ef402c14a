"""Applying a change of shape and skin to the photo's own pixels, within what looks natural.

Both are smooth fields that reach exactly zero round the face. Nothing is cut out or pasted, so
there is no edge to hide, and the photo keeps its own detail at any resolution.

Each part of a change levels off where it would begin to look wrong, so that the others can go
further. The limits were set by eye.
"""

import cv2
import numpy as np

from socialcore.common.arrays import Floats, Pixels, to_pixels
from socialcore.faces.frame import FRAME_SIZE, Face, invert, scale_of, transform
from socialcore.faces.warp import (
    CELL,
    Spline,
    depth_inside,
    grid,
    halve,
    outline,
    ramp,
    sample,
    to_cells,
)
from socialcore.stimuli.editing.editor import Editor
from socialcore.stimuli.editing.skin import BLACK_LEVEL, TEXTURE_SCALE

MARGIN = 32
"""Pixels of the frame round the face that give way when the jaw moves."""
_LOWER = np.array([0, MARGIN + 8])  # the grid is laid lower than the frame, to hold that margin
_EDGE = 20  # grey levels of detail, past which it is an edge and not texture

_TEXTURE = -0.55, 0.6  # logs; past these, skin looks airbrushed or sharpened
_DARKEST = -0.3  # this and the next are changes in log brightness
_LIGHTEST = 0.06
_TINT = 0.04  # more shows as a green or orange stain
# The change in a mouth's width and its corners' rise, as shares of half that width.
_LEAST_MOUTH = np.array([-0.08, -0.2])
_MOST_MOUTH = np.array([0.2, 0.35])
_LIPS = 0.035  # any other change in the lips, in the same unit
_RESTING_WIDTH = 68  # pixels of the frame; a wider mouth has a smile to lose first
_NOSE = -0.1, 0.16  # shares of its width
_UPPER_LIP = [61, 62, 63]
_LOWER_LIP = [67, 66, 65]
# The share of the lips' parting that each landmark takes, from the jaw to the inner lips.
_PARTING = np.zeros(68)
_PARTING[4:13] = [0.1, 0.2, 0.35, 0.5, 0.5, 0.5, 0.35, 0.2, 0.1]
_PARTING[55:60] = [0.35, 0.5, 0.5, 0.5, 0.35]
_PARTING[49:54] = -_PARTING[55:60]
_PARTING[_UPPER_LIP] = -0.5
_PARTING[_LOWER_LIP] = 0.5


def render(photo: Pixels, face: Face, editor: Editor, amounts: Floats) -> Pixels:
    """Return the photo with its face moved by (traits,) `amounts` of the editor's directions."""
    moves = natural_moves(face.landmarks, np.tensordot(amounts, editor.shapes, axes=1))
    appearance = np.tensordot(amounts, editor.appearances, axes=1).astype(np.float32)
    appearance = natural_skin(face, editor.mean_shape, appearance)
    return to_pixels(change_face(photo, face, moves, appearance, editor.mean_shape))


def change_face(
    photo: Pixels, face: Face, moves: Floats, appearance: Floats, shape: Floats
) -> Floats:
    """Return the photo with (68, 2) `moves` made, and a change of skin that is drawn on `shape`."""
    before = face.landmarks - _LOWER
    forehead = outline(before)[17:]  # which stays, or the brows would carry the hairline along
    spline = Spline(np.vstack([before + moves, forehead]))
    both = np.vstack([outline(before), before + moves])
    reach = ramp(depth_inside(both), -MARGIN, 0)[..., None]
    offsets = spline.offsets(np.vstack([before, forehead]))
    gains = spline.pull(appearance, np.vstack([shape, outline(shape)[17:]]))
    to_grid = np.column_stack([face.to_frame[:, :2] / CELL, to_cells(face.to_frame[:, 2] - _LOWER)])
    return _apply(photo, to_grid, reach * offsets, reach * gains)


def _apply(photo: Pixels, to_grid: Floats, offsets: Floats, gains: Floats) -> Floats:
    """Return the photo under two fields.

    `offsets` (SIDE, SIDE, 2) are in pixels of the frame, and `gains` (SIDE, SIDE, 4) are logs.
    """
    to_photo = invert(to_grid)
    corners = transform(to_photo, FRAME_SIZE / CELL * np.array([[0, 0], [0, 1], [1, 0], [1, 1]]))
    low = corners.min(axis=0).clip(0).astype(int)
    high = np.minimum(corners.max(axis=0), photo.shape[1::-1]).astype(int)
    box = np.s_[low[1] : high[1], low[0] : high[0]]
    size = tuple((high - low).tolist())
    to_photo[:, 2] -= low

    def enlarged(field: Floats) -> Floats:
        return np.asarray(cv2.warpAffine(field.astype(np.float32), to_photo, size))

    places = enlarged(offsets @ to_photo[:, :2].T / CELL)
    places += grid(size, size)
    region = photo[box]
    texture = gains[..., 3]
    gains = gains[..., :3]
    if not np.ptp(region[::8, ::8], axis=2).any():  # a grey photo stays grey
        gains = gains.mean(axis=2, keepdims=True).repeat(3, axis=2)
    warped = sample(region, places)
    detail = _detail(warped, TEXTURE_SCALE / CELL * scale_of(to_photo))
    textured = warped + detail * np.expm1(enlarged(texture))[..., None]
    edited = photo.astype(np.float32)
    edited[box] = (textured + BLACK_LEVEL) * np.exp(enlarged(gains)) - BLACK_LEVEL
    return edited


def _detail(values: Floats, sigma: float) -> Floats:
    """Return the fine texture, without strong edges: changing those would leave halos."""
    detail = values - cv2.GaussianBlur(values, (0, 0), sigma)
    return np.asarray(detail / (1 + np.square(detail / _EDGE)))


def natural_moves(landmarks: Floats, moves: Floats) -> Floats:
    """Return the (68, 2) `moves` of the landmarks, limited to what looks natural on this face."""
    return limit_lip_gap(landmarks, _limit_mouth_and_nose(landmarks, moves))


def limit_lip_gap(landmarks: Floats, moves: Floats) -> Floats:
    """Return the moves with lips kept within half their gap, since a warp can make no teeth."""
    gap, change = ((p[_LOWER_LIP, 1] - p[_UPPER_LIP, 1]).mean() for p in (landmarks, moves))
    limit = max(gap - 3, 0) / 2  # dlib leaves closed lips a few pixels apart
    excess = change - np.clip(change, -limit, limit / 2)
    return np.asarray(moves - excess * np.outer(_PARTING, [0, 1]))


def _limit_mouth_and_nose(landmarks: Floats, moves: Floats) -> Floats:
    """Level off the changes in the width and curve of the mouth, and the width of the nose.

    Most of what a study shows of mouths is how far they smile. Carried on past a face at rest,
    that would pinch the lips, and the other way it would stretch closed ones into a grin.
    """
    moves = moves.copy()
    lips = landmarks[48:]
    nose = landmarks[31:36, 0]
    half = np.ptp(lips[:, 0]) / 2
    across = (lips[:, 0] - lips[:, 0].mean()) / half
    patterns = np.column_stack([across, (across**2).mean() - across**2]) * half

    def width_and_curve(points: Floats) -> Floats:
        return np.asarray((patterns * points).sum(axis=0) / (patterns**2).sum(axis=0))

    shift = moves[48:].mean(axis=0)
    change = width_and_curve(moves[48:])
    rest = moves[48:] - shift - change * patterns
    smile = np.array([1 - _RESTING_WIDTH / (2 * half), width_and_curve(lips)[1]]).clip(0)
    change = _level_off(change, _LEAST_MOUTH - smile, _MOST_MOUTH)
    rest *= _damping(rest.std() / half, -1, _LIPS + smile[0] / 2)
    moves[48:] = shift + change * patterns + rest
    flare = np.polyfit(nose, moves[31:36, 0], 1)[0]
    moves[31:36, 0] -= (flare - _level_off(flare, *_NOSE)) * (nose - nose.mean())
    return moves


def natural_skin(face: Face, shape: Floats, appearance: Floats) -> Floats:
    """Return a change of skin, limited so that it lightens a shadow little past the skin round it.

    A slope takes away the shadow of a heavy brow or a smile. On a face that lacks that shadow,
    it would paint a patch of light.
    """
    grey = halve(cv2.cvtColor(face.pixels, cv2.COLOR_RGB2GRAY)) + np.float32(BLACK_LEVEL)
    light = Spline(shape).pull(np.log(grey), face.landmarks)
    skin = ramp(depth_inside(outline(shape)), 0, 20) + np.float32(1e-6)
    around = cv2.GaussianBlur(light * skin, (0, 0), 10) / cv2.GaussianBlur(skin, (0, 0), 10)
    shadow = cv2.GaussianBlur((around - light).clip(0), (0, 0), 1.5)
    wanted = appearance[..., :3].mean(axis=2)
    tint = appearance[..., :3] - wanted[..., None]
    tint *= _damping(np.linalg.norm(tint, axis=2, keepdims=True), -1, _TINT)
    shading = _level_off(wanted, _DARKEST, _LIGHTEST + shadow / 2)
    shading += skin * (wanted - shading).sum() / skin.sum()  # the skin keeps its overall tone
    return np.dstack([tint + shading[..., None], _level_off(appearance[..., 3], *_TEXTURE)])


def _level_off(values: Floats, low: float | Floats, high: float | Floats) -> Floats:
    """Bring values smoothly within the limits, leaving those up to half of one nearly as is."""
    return values * _damping(values, low, high)


def _damping(values: Floats, low: float | Floats, high: float | Floats) -> Floats:
    return np.asarray((1 + (values / np.where(values < 0, low, high)) ** 4) ** -0.25, np.float32)

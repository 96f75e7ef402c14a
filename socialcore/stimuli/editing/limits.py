"""Limits on the changes of shape and skin, which keep a strong edit looking natural.

Each part of the change levels off where it would begin to look wrong, so that the others can go
further. The limits were set by eye.
"""

import cv2
import numpy as np

from socialcore.common.arrays import Floats
from socialcore.faces.frame import Face
from socialcore.faces.warp import Spline, depth_inside, halve, outline, ramp
from socialcore.stimuli.editing.skin import BLACK_LEVEL

_TEXTURE = -0.55, 0.6  # logs; past these, skin looks airbrushed or sharpened
_DARKEST, _LIGHTEST = -0.3, 0.06  # changes in log brightness
_TINT = 0.04  # more shows as a green or orange stain
# The change in a mouth's width and its corners' rise, as shares of half that width.
_LEAST_MOUTH, _MOST_MOUTH = np.array([-0.08, -0.2]), np.array([0.2, 0.35])
_LIPS = 0.035  # any other change in the lips, in the same unit
_RESTING_WIDTH = 68  # pixels of the frame; a wider mouth has a smile to lose first
_NOSE = -0.1, 0.16  # shares of its width
_UPPER_LIP, _LOWER_LIP = [61, 62, 63], [67, 66, 65]
# The share of the lips' parting that each landmark takes, from the jaw to the inner lips.
_PARTING = np.zeros(68)
_PARTING[4:13] = [0.1, 0.2, 0.35, 0.5, 0.5, 0.5, 0.35, 0.2, 0.1]
_PARTING[49:54], _PARTING[55:60] = [-0.35, -0.5, -0.5, -0.5, -0.35], [0.35, 0.5, 0.5, 0.5, 0.35]
_PARTING[_UPPER_LIP], _PARTING[_LOWER_LIP] = -0.5, 0.5


def natural_moves(landmarks: Floats, moves: Floats) -> Floats:
    """Limit the (68, 2) `moves` of the landmarks to what looks natural on this face."""
    return limit_lip_gap(landmarks, _limit_mouth_and_nose(landmarks, moves))


def limit_lip_gap(landmarks: Floats, moves: Floats) -> Floats:
    """Lips part or close by at most half their gap, since a warp can make no teeth."""
    gap, change = ((p[_LOWER_LIP, 1] - p[_UPPER_LIP, 1]).mean() for p in (landmarks, moves))
    limit = max(gap - 3, 0) / 2  # dlib leaves closed lips a few pixels apart
    excess = change - np.clip(change, -limit, limit / 2)
    return np.asarray(moves - excess * np.outer(_PARTING, [0, 1]))


def _limit_mouth_and_nose(landmarks: Floats, moves: Floats) -> Floats:
    """Level off the changes in the width and curve of the mouth, and the width of the nose.

    Most of what a study shows of mouths is how far they smile. Carried on past a face at rest,
    that would pinch the lips, and the other way it would stretch closed ones into a grin.
    """
    moves, lips, nose = moves.copy(), landmarks[48:], landmarks[31:36, 0]
    half = np.ptp(lips[:, 0]) / 2
    across = (lips[:, 0] - lips[:, 0].mean()) / half
    patterns = np.column_stack([across, (across**2).mean() - across**2]) * half

    def width_and_curve(points: Floats) -> Floats:
        return np.asarray((patterns * points).sum(axis=0) / (patterns**2).sum(axis=0))

    shift, change = moves[48:].mean(axis=0), width_and_curve(moves[48:])
    rest = moves[48:] - shift - change * patterns
    smile = np.array([1 - _RESTING_WIDTH / (2 * half), width_and_curve(lips)[1]]).clip(0)
    change = _level_off(change, _LEAST_MOUTH - smile, _MOST_MOUTH)
    rest *= _damping(rest.std() / half, -1, _LIPS + smile[0] / 2)
    moves[48:] = shift + change * patterns + rest
    flare = np.polyfit(nose, moves[31:36, 0], 1)[0]
    moves[31:36, 0] -= (flare - _level_off(flare, *_NOSE)) * (nose - nose.mean())
    return moves


def natural_skin(face: Face, shape: Floats, appearance: Floats) -> Floats:
    """Limit a change of skin, so that it lightens a shadow little past the skin round it.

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

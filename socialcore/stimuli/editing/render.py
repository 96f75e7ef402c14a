"""Applying a change of shape and skin to the photo's own pixels.

Both are smooth fields that reach exactly zero round the face. Nothing is cut out or pasted, so
there is no edge to hide, and the photo keeps its own detail at any resolution.
"""

import cv2
import numpy as np

from socialcore.common.arrays import Floats, Pixels, to_pixels
from socialcore.faces.frame import FRAME_SIZE, Face, invert, scale_of, transform
from socialcore.faces.warp import CELL, Spline, depth_inside, grid, outline, ramp, sample, to_cells
from socialcore.stimuli.editing.editor import Editor
from socialcore.stimuli.editing.limits import natural_moves, natural_skin
from socialcore.stimuli.editing.skin import BLACK_LEVEL, TEXTURE_SCALE

MARGIN = 32
"""Pixels of the frame round the face that give way when the jaw moves."""
_LOWER = np.array([0, MARGIN + 8])  # the grid is laid lower than the frame, to hold that margin
_EDGE = 20  # grey levels of detail, past which it is an edge and not texture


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
    """`offsets` (SIDE, SIDE, 2) are in pixels of the frame; `gains` (SIDE, SIDE, 4) are logs."""
    to_photo = invert(to_grid)
    corners = transform(to_photo, FRAME_SIZE / CELL * np.array([[0, 0], [0, 1], [1, 0], [1, 1]]))
    low = corners.min(axis=0).clip(0).astype(int)
    high = np.minimum(corners.max(axis=0), photo.shape[1::-1]).astype(int)
    box, size = np.s_[low[1] : high[1], low[0] : high[0]], tuple((high - low).tolist())
    to_photo[:, 2] -= low

    def enlarged(field: Floats) -> Floats:
        return np.asarray(cv2.warpAffine(field.astype(np.float32), to_photo, size))

    places = enlarged(offsets @ to_photo[:, :2].T / CELL)
    places += grid(size, size)
    region, gains, texture = photo[box], gains[..., :3], gains[..., 3]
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

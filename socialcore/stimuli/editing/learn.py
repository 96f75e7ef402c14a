"""Learning a study's directions: the slope of each landmark and each cell of skin on each trait.

This regresses faces on ratings, where a model regresses ratings on faces. A model's weights also
serve to cancel noise, so adding them to a face does not give a face. These slopes do.
"""

from collections.abc import Iterable, Mapping
from typing import Any

import cv2
import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter

from socialcore.arrays import Floats
from socialcore.faces.frame import FRAME_SIZE, Face
from socialcore.faces.warp import MIRROR, SIDE, Spline, depth_inside, halve, outline, ramp
from socialcore.models.wording import notice
from socialcore.stimuli.editing.editor import Editor
from socialcore.streams import batched

BLACK_LEVEL = 16
"""Added to pixels before their logarithm is taken, so that the darkest do not dominate."""
TEXTURE_SCALE = 2.5
"""Pixels of the frame. What a blur this wide removes is texture: pores, wrinkles, stubble."""
_BATCH = 64
_STEREOTYPES = "An edit changes what raters would say of a face, and follows their stereotypes."


def learn_editor(
    faces: Iterable[Face], landmarks: Floats, ratings: pd.DataFrame, study: Mapping[str, Any]
) -> Editor:
    """Learn an editor from faces, their (faces, 68, 2) landmarks and ratings, in one order."""
    scores = (ratings - ratings.mean()) / ratings.std()
    weights = (scores / (ratings.count() - 1)).fillna(0).to_numpy(np.float32).T
    mean_shape = _symmetric(landmarks.mean(axis=0), FRAME_SIZE - 1)
    spline, slopes = Spline(mean_shape), np.zeros((len(weights), SIDE, SIDE, 4), np.float32)
    for index, batch in enumerate(batched(faces, _BATCH)):
        pulled = np.array([spline.pull(_appearance(face), face.landmarks) for face in batch])
        own = weights[:, index * _BATCH : (index + 1) * _BATCH]
        slopes += np.tensordot(own, np.log(pulled), axes=1)
    traits, masks = [str(trait) for trait in ratings], _masks(mean_shape)
    correlations = np.where(np.eye(len(traits)), 1, ratings.corr().fillna(0))
    return Editor(
        dict(study),
        notice(study, traits, _STEREOTYPES),
        traits,
        correlations,
        mean_shape,
        _symmetric(np.tensordot(weights, landmarks, axes=1), 0),
        np.stack([_on_skin(slope, *masks) for slope in slopes]),
    )


def _appearance(face: Face) -> Floats:
    """(SIDE, SIDE, 4): red, green, blue, and the contrast of the texture there."""
    grey = cv2.cvtColor(face.pixels, cv2.COLOR_RGB2GRAY) + np.float32(BLACK_LEVEL)
    contrast = np.abs(grey / cv2.GaussianBlur(grey, (0, 0), TEXTURE_SCALE) - 1)
    colour, texture = (
        halve(face.pixels) + np.float32(BLACK_LEVEL),
        cv2.blur(halve(contrast), (3, 3)),
    )
    return np.asarray(cv2.merge([colour, texture + 0.002]))


def _symmetric(points: Floats, width: float) -> Floats:
    """Average points with their mirror image, which cancels a turn of the head."""
    return np.asarray((points + points[..., MIRROR, :] * [-1, 1] + [width, 0]) / 2)


def _masks(shape: Floats) -> tuple[Floats, Floats]:
    """(SIDE, SIDE, 1) weights: of the face, and of all but the eyes and the open mouth."""
    face, solid = ramp(depth_inside(outline(shape)), 2, 30), np.ones((SIDE, SIDE), np.float32)
    for opening, margin in ((shape[36:42], 4), (shape[42:48], 4), (shape[60:68], 12)):
        solid *= ramp(depth_inside(opening), -margin / 4, -margin)
    return face[..., None], solid[..., None]


def _on_skin(slope: Floats, face: Floats, solid: Floats) -> Floats:
    """Keep the shading of the skin, and drop what would show as a ghost or a mask."""
    slope, skin = (slope + slope[:, ::-1]) / 2, face * solid

    def smoothed(sigma: float) -> Floats:
        total, weight = (gaussian_filter(x, sigma, axes=(0, 1)) for x in (slope * skin, skin))
        return np.asarray(total / (weight + 1e-6))

    # Painted on, eyes and teeth would show double, so they take the change of the skin near them.
    # The broadest change is dropped, so that no edit lightens or darkens a person's skin.
    colour = solid * smoothed(0.8) + (1 - solid) * smoothed(4) - smoothed(20)
    return np.asarray(face * np.dstack([colour[..., :3], solid * smoothed(3)[..., 3:]]))

"""A face's skin as numbers: its colour and texture, on the cells of one common shape."""

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter

from socialcore.common.arrays import Floats
from socialcore.faces.frame import Face
from socialcore.faces.warp import SIDE, Spline, depth_inside, halve, outline, ramp

BLACK_LEVEL = 16
"""Added to pixels before their logarithm is taken, so that the darkest do not dominate."""
TEXTURE_SCALE = 2.5
"""Pixels of the frame. What a blur this wide removes is texture: pores, wrinkles, stubble."""
_PATCHES = (14, 14)


class Skin:
    """Measures faces on a symmetric (68, 2) `shape`, and makes their differences fit to paint."""

    def __init__(self, shape: Floats) -> None:
        self.shape = shape
        self._spline = Spline(shape)
        solid = np.ones((SIDE, SIDE), np.float32)  # all but the eyes and the open mouth
        for opening, margin in ((shape[36:42], 4), (shape[42:48], 4), (shape[60:68], 12)):
            solid *= ramp(depth_inside(opening), -margin / 4, -margin)
        self._solid = solid[..., None]
        self.weight = ramp(depth_inside(outline(shape)), 2, 30)[..., None]
        """(SIDE, SIDE, 1): 1 on the face, and 0 from its outline on."""
        self._inside = cv2.resize(self.weight, _PATCHES, interpolation=cv2.INTER_AREA) > 0.5

    def of(self, face: Face) -> Floats:
        """Return (SIDE, SIDE, 4) logs of red, green, blue, and the contrast of the texture."""
        grey = cv2.cvtColor(face.pixels, cv2.COLOR_RGB2GRAY) + np.float32(BLACK_LEVEL)
        contrast = np.abs(grey / cv2.GaussianBlur(grey, (0, 0), TEXTURE_SCALE) - 1)
        colour = halve(face.pixels) + np.float32(BLACK_LEVEL)
        both = cv2.merge([colour, cv2.blur(halve(contrast), (3, 3)) + 0.002])
        return np.log(self._spline.pull(both, face.landmarks))

    def paintable(self, change: Floats) -> Floats:
        """Return a change's shading and texture, without what would show as a ghost or a mask."""
        change = (change + change[:, ::-1]) / 2
        solid = self._solid
        skin = self.weight * solid

        def smoothed(sigma: float) -> Floats:
            total, weight = (gaussian_filter(x, sigma, axes=(0, 1)) for x in (change * skin, skin))
            return np.asarray(total / (weight + 1e-6))

        # Painted on, eyes and teeth would show double, so they take the change of the skin near
        # them. The broadest change is dropped, so that nobody's skin gets lighter or darker.
        colour = solid * smoothed(0.8) + (1 - solid) * smoothed(4) - smoothed(20)
        return self.weight * np.dstack([colour[..., :3], solid * smoothed(3)[..., 3:]])

    def coordinates(self, landmarks: Floats, appearance: Floats) -> Floats:
        """Return the landmarks, then each patch's colour against the whole face's, as one vector.

        It is linear, so it serves for a face and for a change alike.
        """
        patches = cv2.resize(appearance.astype(np.float32), _PATCHES, interpolation=cv2.INTER_AREA)
        patches = (patches + patches[:, ::-1])[self._inside] / 2
        return np.concatenate([landmarks.ravel(), (patches - patches.mean(axis=0))[:, :3].ravel()])

"""A copy of a picture with the light taken out, in which dlib finds dim and half-lit faces."""

import cv2
import numpy as np

from socialcore.common.arrays import Pixels

_NOISE = 2  # grey levels, below which black is not brightened


def evened(pixels: Pixels, reach: float) -> Pixels:
    """Return (height, width) grey: each pixel over the mean of those within about `reach`."""
    grey = cv2.cvtColor(pixels.astype(np.float32), cv2.COLOR_RGB2GRAY) + _NOISE
    light = cv2.stackBlur(grey, (2 * round(2.4 * reach) + 1,) * 2)  # as fast at any reach
    return np.asarray(cv2.convertScaleAbs(grey / light, alpha=128))

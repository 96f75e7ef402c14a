"""Faces masked, cropped and resized like lab stimuli, to teach a model to ignore such changes."""

import cv2
import numpy as np

from socialcore.faces.align import align
from socialcore.faces.frame import FRAME_SIZE, Face

_BACKGROUNDS = (255, 255, 255, 200, 128, 0)


def dress(face: Face, rng: np.random.Generator) -> Face:
    """Return the face as a random stimulus: an oval or a tight crop, maybe grey or coarse."""
    pixels = face.pixels
    if rng.random() < 0.25:
        pixels = np.repeat(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)[..., None], 3, axis=2)
    half_width = rng.uniform(88, 125)
    half = np.array([half_width, min(half_width * rng.uniform(1.25, 1.45), 160)])
    centre = np.array([FRAME_SIZE / 2, min(rng.uniform(175, 200), FRAME_SIZE - half[1])])
    if rng.random() < 0.75:
        y, x = np.ogrid[:FRAME_SIZE, :FRAME_SIZE]
        radius = np.hypot((x - centre[0]) / half[0], (y - centre[1]) / half[1])
        inside = np.clip((1 - radius) * half_width, 0, 1)[..., None]
        pixels = (inside * pixels + (1 - inside) * rng.choice(_BACKGROUNDS)).astype(np.uint8)
    (left, top), (right, bottom) = np.array([centre - half, centre + half]).astype(int)
    scale = min(rng.uniform(0.3, 1.3), 1)
    picture = cv2.resize(
        pixels[top:bottom, left:right], None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA
    )
    return align(np.asarray(picture), (face.landmarks - [left, top] + 0.5) * scale - 0.5)

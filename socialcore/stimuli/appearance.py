"""The measures of one face: the paper's, and those that stimuli are described and matched by."""

import math

import cv2
import numpy as np

from socialcore.common.arrays import Floats, Pixels
from socialcore.faces.frame import FRAME_SIZE, Face
from socialcore.faces.warp import hull
from socialcore.features import measures, skin
from socialcore.features.measures import REFERENCE_SHAPE

NAMES = [
    *("fwhr", "yaw", "pitch", "roll"),
    *("luminance", "contrast", "image_luminance", "image_contrast"),
    *measures.NAMES,
    *skin.NAMES,
]
# Round figures for how far landmarks stand in front of an adult's outer eye corners, in mm.
_DEPTHS = {
    (36, 45): 0, (39, 42): 6, (27,): 18, (28,): 24, (29,): 31, (30,): 38, (31, 35): 19, (33,): 26,
    (48, 54): 10, (51,): 26, (8,): 10, (0, 16, 1, 15): -50,
}  # fmt: skip
_PIXELS_A_MM = 1.3  # in the frame, for pupils 63 mm apart
_RIGID = [point for points in _DEPTHS for point in points]
_HEAD = np.column_stack(
    [REFERENCE_SHAPE[_RIGID], [_PIXELS_A_MM * mm for points, mm in _DEPTHS.items() for _ in points]]
)
_LARGEST = 2000  # pixels a side at which a whole image is measured


def measure_face(pixels: Pixels, face: Face) -> dict[str, float]:
    """Return each measure in NAMES, for a face and the photo that it is in."""
    inside = hull(face.landmarks, (FRAME_SIZE, FRAME_SIZE))
    every = math.ceil(max(pixels.shape) / _LARGEST)
    own, whole = to_lab(face.pixels)[inside > 0, 0], to_lab(pixels[::every, ::every])[..., 0]
    values = [
        fwhr(face.landmarks),
        *pose(face),
        *(own.mean(), own.std(), whole.mean(), whole.std()),
        *(value[0] for value in measures.measures(face.landmarks[None]).values()),
        *skin.skin(face),
    ]
    return dict(zip(NAMES, map(float, values), strict=True))


def fwhr(landmarks: Floats) -> float:
    """The face's greatest width over the height from upper eyelids to upper lip, when upright."""
    x, y = landmarks.T
    return float((x[14:17].max() - x[:3].min()) / (y[51] - y[[37, 38, 43, 44]].mean()))


def webmorph_fwhr(template: Floats) -> float:
    """WebMorph's formula on the FRL template. It works in the photo's own axes."""
    x, y = template.T
    return float(abs(x[112:115].max() - x[109:112].min()) / abs(y[90] - y[[20, 25]].min()))


def pose(face: Face) -> tuple[float, float, float]:
    """Yaw (to the image's right), pitch (up) and roll (clockwise), in degrees.

    Yaw and pitch are those of the distant camera that best maps an average head to the landmarks.
    """
    seen = face.landmarks[_RIGID]
    camera = np.linalg.lstsq(_HEAD - _HEAD.mean(axis=0), seen - seen.mean(axis=0))[0].T
    u, _, vt = np.linalg.svd(camera, full_matrices=False)
    right, down = (u @ vt)[:, 2].clip(-1, 1)  # where the head's forward axis points
    eyes = face.photo_landmarks[42:48].mean(axis=0) - face.photo_landmarks[36:42].mean(axis=0)
    yaw, pitch, roll = np.degrees([np.arcsin(right), -np.arcsin(down), np.arctan2(*eyes[::-1])])
    return yaw, pitch, roll


def to_lab(pixels: Pixels) -> Floats:
    """Return the picture in CIE L*a*b*, whose L* runs from 0 to 100."""
    return np.asarray(cv2.cvtColor(pixels.astype(np.float32) / 255, cv2.COLOR_RGB2Lab))

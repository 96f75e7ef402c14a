"""What is wrong with a face's photo, judged without a model.

No test reads how light the skin is: each is a ratio within the face, or reads its highlights.
"""

import cv2
import numpy as np

from socialcore.common.arrays import Floats, Pixels
from socialcore.faces.frame import Face, anchors_of

MIN_EYE_DISTANCE = 28  # pixels in the photo: half of what a network sees
MAX_TURN = 0.42  # how much nearer the nose is to one side of the face, as a share of its width
MIN_HIGHLIGHT = 100  # of 255, anywhere in the frame
MIN_FACE_HIGHLIGHT = 70  # of 255, from brows to mouth, for a face against the light
MIN_SIDE_LIGHT = 0.3  # the darker cheek's light over the other's
MIN_SHARPNESS = 2.15  # fine detail over coarse, along the worse of the two axes
MIN_EYE_LIGHT = 0.42  # round the eyes, over the cheeks
MIN_MOUTH_CONTRAST = 0.07
MIN_WARMTH_KEPT = 0.3  # the share of the upper face's red-over-blue that nose and cheeks have
MAX_BLANK_SURROUND = 0.93
MIN_WARMTH = -0.08  # the log of red over blue, which is above 0 in skin of every colour
MAX_CUT = 4  # pixels of the frame that a point of the face may lie beyond the photo
MIN_SHADING = 0.0009  # the change in light from pixel to pixel, as a share of that light
_HAIRLINE = (168, 60)

# Rows and columns of the frame.
_INNER = np.s_[130:275, 105:231]
_SIDES = np.s_[140:250, 110:150], np.s_[140:250, 186:226]
_ABOVE_A_MASK = np.s_[90:135, 120:216], np.s_[110:190, 110:226]  # the forehead, the eyes
# A ring round the face, through hair, ears and neck.
_ANGLES = np.linspace(0, 2 * np.pi, 120, endpoint=False)
_RING = (180 + 153 * np.sin(_ANGLES)).astype(int), (168 + 130 * np.cos(_ANGLES)).astype(int)


def photo_flags(face: Face) -> list[str]:
    """Return the flags of a face's photo, such as `dark`. docs/photos.md lists them."""
    left_eye, right_eye, _ = anchors_of(face.photo_landmarks)
    left, nose, right = face.landmarks[[1, 30, 15], 0]
    across, down = right_eye - left_eye
    tiny = np.hypot(across, down) < MIN_EYE_DISTANCE
    blurred = _is_blurred(face)
    found = {
        "tiny": tiny,
        "turned": abs(2 * nose - left - right) > MAX_TURN * abs(right - left),
        "rotated": across < abs(down),
        "dark": is_dark(face),
        "blurred": blurred and not tiny,
        "covered": _hides_eyes(face) or _is_masked(face, blurred) or _is_cut_out(face),
        "cropped": _is_cropped(face),
        "red-blue-swapped": max(_skin_warmth(face)) < MIN_WARMTH,
    }
    return list(dict.fromkeys([*(name for name in found if found[name]), *face.doubts]))


def is_dark(face: Face) -> bool:
    """Return whether the face is underexposed, against the light, or half in shadow."""
    pixels = face.pixels
    dimmer, brighter = sorted(np.percentile(_grey(pixels[side]), 70) for side in _SIDES)
    return bool(
        not _reaches(pixels, MIN_HIGHLIGHT)
        or not _reaches(pixels[_INNER], MIN_FACE_HIGHLIGHT)
        or dimmer < MIN_SIDE_LIGHT * brighter
    )


def is_shaded(face: Face) -> bool:
    """Return whether the light varies over most of the forehead or eyes, as it does on any skin.

    A cartoon, an emoji or a sign is filled with flat colour there.
    """
    light = np.log(cv2.GaussianBlur(_grey(face.pixels), (0, 0), 1.5))
    slopes = (np.hypot(*np.gradient(light[part])) for part in _ABOVE_A_MASK)
    return any(np.percentile(slope, 25) > MIN_SHADING for slope in slopes)


def _reaches(pixels: Pixels, level: int) -> bool:
    """Return whether more than a few stray values are at least `level`."""
    return bool(np.count_nonzero(pixels >= level) > pixels.size / 2000)


def _is_blurred(face: Face) -> bool:
    grey = _grey(face.pixels[_INNER])
    fine, coarse = (cv2.GaussianBlur(grey, (0, 0), sigma) for sigma in (1, 3))
    return any(
        np.diff(fine, 2, axis).std() < MIN_SHARPNESS * np.diff(coarse, 2, axis).std()
        for axis in (0, 1)
    )


def _hides_eyes(face: Face) -> bool:
    eyes = [_patch(face, np.add(eye, [0, 4]), 22, 12) for eye in anchors_of(face.landmarks)[:2]]
    light = max(np.percentile(_grey(eye), 75) for eye in eyes)
    return bool(light < MIN_EYE_LIGHT * np.median(_grey(np.vstack(_nose_and_cheeks(face)))))


def _is_masked(face: Face, blurred: bool) -> bool:
    """Return whether no mouth shows, or nose and cheeks lack the colour of the skin above."""
    mouth = anchors_of(face.landmarks)[2]
    lips = cv2.GaussianBlur(_grey(_patch(face, mouth, 30, 18)), (0, 0), 1.5)
    if not blurred and lips.std() < MIN_MOUTH_CONTRAST * lips.mean():
        return True
    upper, lower = _skin_warmth(face)
    return lower < min(MIN_WARMTH_KEPT * upper, upper - 0.2)  # in a grey photo both are 0


def _skin_warmth(face: Face) -> tuple[float, float]:
    """Return the warmth of the skin round the eyes, and that of the nose and cheeks."""
    above = [_patch(face, np.add(eye, [0, 12]), 10, 3) for eye in anchors_of(face.landmarks)[:2]]
    between = _patch(face, face.landmarks[27] - [0, 8], 7, 7)
    return _warmth([*above, between]), _warmth(_nose_and_cheeks(face))


def _is_cropped(face: Face) -> bool:
    """Return whether the photo's edge cuts into the forehead, a cheek or the chin."""
    if face.outline is None:
        return False
    edge = face.outline.astype(np.float32)
    points = [_HAIRLINE, *face.landmarks[:17].tolist()]
    return any(cv2.pointPolygonTest(edge, point, True) < -MAX_CUT for point in points)


def _is_cut_out(face: Face) -> bool:
    ring = face.pixels[_RING].astype(int)
    blank = np.abs(ring - np.median(ring, axis=0)).max(axis=1) <= 4
    return bool(blank.mean() > MAX_BLANK_SURROUND)


def _nose_and_cheeks(face: Face) -> list[Pixels]:
    points = face.landmarks
    centres = points[30], points[[2, 31]].mean(0), points[[14, 35]].mean(0)
    return [_patch(face, centre, 10, 10) for centre in centres]


def _warmth(patches: list[Pixels]) -> float:
    """Return the log of red over blue, which does not depend on the light's strength."""
    colours = np.array([np.median(patch, axis=(0, 1)) for patch in patches]) + 4
    return float(np.median(np.log(colours[:, 0] / colours[:, 2])))


def _patch(face: Face, centre: Floats, half_width: int, half_height: int) -> Pixels:
    size = 2 * half_width + 1, 2 * half_height + 1
    return np.asarray(cv2.getRectSubPix(face.pixels, size, centre.tolist()))


def _grey(pixels: Pixels) -> Floats:
    return np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), np.float32) + 2

"""A face from a template's points, in place of dlib's."""

from pathlib import Path

import numpy as np

from socialcore.common.arrays import Floats, Pixels
from socialcore.faces.align import align
from socialcore.faces.detect import detect
from socialcore.faces.find import Seen
from socialcore.faces.frame import anchors_of
from socialcore.faces.landmarks import locate_landmarks
from socialcore.faces.tem_files import FRL_POINTS, read_template

MISPLACED = "its template is not on the face; was the image resized or cropped?"
# How far a template's eyes may lie from those that dlib finds, in distances between the eyes.
_ON_THE_FACE, _NEAR_THE_FACE = 0.08, 0.6
_MIN_SPAN = 2  # pixels between the eyes and the mouth


def to_68(points: Floats) -> Floats:
    """Return dlib's 68 landmarks, interpolated along the outlines of an FRL template."""
    if len(points) != FRL_POINTS:
        return points

    def along(outline: list[int], *places: float) -> Floats:
        steps = np.arange(len(outline))
        return np.column_stack([np.interp(places, steps, axis) for axis in points[outline].T])

    jaw, brow = (0, 0.85, 1.6, 2.5, 3.6, 4.5, 5.3, 6.1), (0, 1.1, 2.4, 3.3, 4)
    bridge, eye = (0.3, 1.65, 3, 4.15), (0, 1.3, 2.7, 4, 5.35, 6.65)
    outlines = [
        along([109, 110, 111, 125, 126, 127, 128, 129], *jaw, 7),
        along([112, 113, 114, 133, 132, 131, 130, 129], *jaw[::-1]),
        along([71, 72, 73, 74, 75], *brow),
        along([82, 81, 80, 79, 78], *brow[::-1]),
        (along([50, 51, 52, 53, 54, 55], *bridge) + along([56, 57, 58, 59, 60, 55], *bridge)) / 2,
        along([64, 55, 69], 0, 0.45, 1, 1.55, 2),
        along([18, 19, 20, 21, 22, 30, 29, 28], *eye),
        along([23, 24, 25, 26, 27, 33, 32, 31], *eye),
        points[87:94],
        along([108, 107, 106, 105, 104], 0.3, 1.3, 2, 2.7, 3.7),
        along([87, 94, 95, 96, 97, 98, 93], 0.5, 2, 3, 4, 5.5),
        points[[102, 101, 100]],
    ]
    return np.vstack(outlines)


def place(seen: Seen, template: Path) -> Seen:
    """Align a photo's face by a template's points, even where the detector finds no face."""
    if (pixels := seen.pixels) is None:
        return seen
    landmarks = to_68(read_template(template))
    anchors = anchors_of(landmarks)
    inside = ((anchors >= 0) & (anchors < pixels.shape[1::-1])).all()
    if not inside or np.ptp(anchors, axis=0).min() < _MIN_SPAN:
        return seen._replace(status=MISPLACED)
    face = align(pixels, landmarks).doubting(*seen.doubts)
    # The aligned copy is searched first, since it shows a small or tilted face large and upright.
    gaps = _gaps(face.pixels, face.landmarks)
    if not gaps or min(gaps) > _ON_THE_FACE:
        gaps += _gaps(pixels, landmarks)
    if (gap := min(gaps, default=0)) > _NEAR_THE_FACE:
        return seen._replace(status=MISPLACED)
    return seen._replace(faces=[face.doubting("template-off") if gap > _ON_THE_FACE else face])


def _gaps(pixels: Pixels, landmarks: Floats) -> list[float]:
    """Return how far each face's eyes are from the template's. dlib's mouths are less sure."""
    eyes = anchors_of(landmarks)[:2]
    found = [anchors_of(locate_landmarks(pixels, box))[:2] for box in detect(pixels)]
    return [np.linalg.norm(f - eyes, axis=1).mean() / np.linalg.norm(f[1] - f[0]) for f in found]

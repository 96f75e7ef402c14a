"""WebMorph's and Psychomorph's `.tem` files, and a face from their points in place of dlib's.

A file holds the number of points, an `x y` line for each, the number of lines, and for each line
whether it is closed, its length and its points. y runs down from the top left of the image.
Reading and writing one needs neither dlib nor OpenCV.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from socialcore.common.arrays import Floats, Pixels
from socialcore.common.errors import SocialcoreError
from socialcore.faces.frame import anchors_of

if TYPE_CHECKING:
    from socialcore.faces.find import Seen

FRL_POINTS = 189
KINDS = {FRL_POINTS: "189-point FRL templates", 68: "68-point templates"}
MISPLACED = "its template is not on the face; was the image resized or cropped?"
# How far a template's eyes may lie from those that dlib finds, in distances between the eyes.
_ON_THE_FACE = 0.08
_NEAR_THE_FACE = 0.6
_MIN_SPAN = 2  # pixels between the eyes and the mouth


def read_template(path: Path) -> Floats:
    """Return (189, 2) or (68, 2) x and y. Like webmorphR, skip blank lines and `#` comments."""
    lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines()
    rows = [line.split() for line in lines if line.strip()[:1] not in ("", "#")]
    try:
        count = int(rows[0][0])
        points = np.array(rows[1 : count + 1], dtype=float)
        is_whole = points.shape == (count, 2) and np.isfinite(points).all()
    except (IndexError, ValueError):
        is_whole = False
    if not is_whole:
        raise SocialcoreError(
            f"{path} is not a whole template: the number of points, then an `x y` line for each."
        )
    if count not in KINDS:
        raise SocialcoreError(
            f"{path} has {count} points. Only the FRL template's {FRL_POINTS} and dlib's 68 are "
            "read: convert it in WebMorph."
        )
    return points


def template_text(points: Floats, lines: Sequence[Sequence[int]]) -> str:
    """Return a file's text. A closed line ends on its first point and is marked open, as in FRL."""
    rows = [len(points), *(f"{x:.3f}\t{y:.3f}" for x, y in points), len(lines)]
    for line in lines:
        rows += [0, len(line), " ".join(map(str, line))]
    return "".join(f"{row}\n" for row in rows)


def to_68(points: Floats) -> Floats:
    """Return dlib's 68 landmarks, interpolated along the outlines of an FRL template."""
    if len(points) != FRL_POINTS:
        return points

    def along(outline: list[int], *places: float) -> Floats:
        steps = np.arange(len(outline))
        return np.column_stack([np.interp(places, steps, axis) for axis in points[outline].T])

    jaw = (0, 0.85, 1.6, 2.5, 3.6, 4.5, 5.3, 6.1)
    brow = (0, 1.1, 2.4, 3.3, 4)
    bridge = (0.3, 1.65, 3, 4.15)
    eye = (0, 1.3, 2.7, 4, 5.35, 6.65)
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


def place(seen: "Seen", template: Path) -> "Seen":
    """Return the photo with a face aligned by a template, even where the detector finds none."""
    from socialcore.faces.align import align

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
    from socialcore.faces.detect import detect, locate_landmarks

    eyes = anchors_of(landmarks)[:2]
    found = [anchors_of(locate_landmarks(pixels, box))[:2] for box in detect(pixels)]
    return [np.linalg.norm(f - eyes, axis=1).mean() / np.linalg.norm(f[1] - f[0]) for f in found]

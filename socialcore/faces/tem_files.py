"""WebMorph's and Psychomorph's `.tem` files.

A file holds the number of points, an `x y` line for each, the number of lines, and for each line
whether it is closed, its length and its points. y runs down from the top left of the image.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from socialcore.common.arrays import Floats
from socialcore.common.errors import SocialcoreError

FRL_POINTS = 189
KINDS = {FRL_POINTS: "189-point FRL templates", 68: "68-point templates"}


def read_template(path: Path) -> Floats:
    """(189, 2) or (68, 2) x and y. Blank lines and `#` comments are skipped, as in webmorphR."""
    lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines()
    rows = [line.split() for line in lines if line.strip()[:1] not in ("", "#")]
    try:
        count = int(rows[0][0])
        points = np.array(rows[1 : count + 1], dtype=float)
    except (IndexError, ValueError):
        count, points = 0, np.empty(0)
    if points.shape != (count, 2) or not np.isfinite(points).all():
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
    """A closed line ends on its first point and is marked open, as in the FRL template."""
    rows = [len(points), *(f"{x:.3f}\t{y:.3f}" for x, y in points), len(lines)]
    for line in lines:
        rows += [0, len(line), " ".join(map(str, line))]
    return "".join(f"{row}\n" for row in rows)

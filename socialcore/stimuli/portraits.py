"""The faces to measure or blend, with points from a template, or from dlib and corrected.

dlib now and then takes a beard's edge for the mouth. Stored models depend on that one fit as it
is. A measure or a blend does not, so a bad fit gives way to the median of fits from several starts.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from socialcore.common.arrays import Floats, Pixels
from socialcore.common.errors import SocialcoreError
from socialcore.common.messages import log
from socialcore.common.progress import track_threads
from socialcore.faces.align import align
from socialcore.faces.decode import Photo, UnusableImageError
from socialcore.faces.detect import UPRIGHT_BOX, landmarks_in
from socialcore.faces.find import Seen, read, search
from socialcore.faces.flags import photo_flags
from socialcore.faces.frame import FRAME_SIZE, Face, invert, transform
from socialcore.faces.photo_sets import AnyPath
from socialcore.faces.templates import FRL_POINTS, place, read_template
from socialcore.faces.warp import MIRROR
from socialcore.stimuli.cut import Extent
from socialcore.stimuli.writing import Row
from socialcore.studies.templates import match_templates

_SHIFTS = (-0.1, -0.05, 0, 0.05, 0.1)  # of the starting box, down, as shares of its side
_MAX_GAP = 4  # mean pixels of the frame between two fits of brows, eyes, nose and mouth


class Portrait(NamedTuple):
    """A photo's largest face. Its pixels are read again when needed, so memory stays flat."""

    path: Path
    extent: Extent
    face: Face
    template: Floats | None
    """(189, 2) points in the photo, if it has an FRL template."""


def find_templates(photos: Sequence[Path], folder: AnyPath | None) -> dict[Path, Path]:
    """Return each photo's .tem file: in the folder if one is given, or else beside the photo."""
    beside = {photo: file for photo in photos if (file := photo.with_suffix(".tem")).is_file()}
    if found := match_templates(Path(folder), photos) if folder else beside:
        log.info(f"Templates place the points on {len(found):,} of {len(set(photos)):,} photos.")
    return found


def look_at(
    photo: Photo, templates: Mapping[Path, Path], all_faces: bool = False
) -> tuple[Seen, Floats | None]:
    """Return the photo with its faces, and the points of its template if it has one."""
    if isinstance(photo, str | Path) and (file := templates.get(Path(photo))):
        return place(read(photo), file), read_template(file)
    return search(read(photo), all_faces), None


def open_portrait(photo: Path, templates: Mapping[Path, Path]) -> Portrait:
    """Return a photo's largest face, or raise UnusableImageError."""
    seen, points = look_at(photo, templates)
    if seen.pixels is None or not seen.faces:
        raise UnusableImageError(seen.status)
    face = seen.faces[0]
    if flags := photo_flags(face):
        log.warning(f"{photo} is flagged ({' '.join(flags)}): look at what is made of it.")
    if points is None:
        face = refit(seen.pixels, face) or face
    elif len(points) != FRL_POINTS:
        points = None
    return Portrait(photo, Extent.of(seen.pixels), face, points)


def open_portraits(
    photos: Collection[Path], templates: Mapping[Path, Path]
) -> tuple[list[Portrait], list[Row]]:
    """Return the usable photos, and a manifest's row for each of the others."""
    portraits = []
    failed = []
    for photo, found in _try_each(photos, templates):
        if isinstance(found, Portrait):
            portraits.append(found)
        else:
            log.warning(f"{photo} is left out: {found}.")
            failed.append({"source": str(photo), "status": found})
    if not portraits:
        cause = "{source}: {status}".format(**failed[0]) if failed else "there is no image"
        raise SocialcoreError(f"No photo has a usable face ({cause}).")
    return portraits, failed


def usable_portraits(
    photos: Collection[Path], templates: Mapping[Path, Path]
) -> dict[Path, Portrait]:
    """Return each usable photo's portrait. The others are left for the writer to report."""
    tried = _try_each(photos, templates)
    return {photo: found for photo, found in tried if isinstance(found, Portrait)}


def _try_each(
    photos: Collection[Path], templates: Mapping[Path, Path]
) -> Iterator[tuple[Path, Portrait | str]]:
    """Yield each photo with its portrait, or the reason that it has none."""

    def attempt(photo: Path) -> Portrait | str:
        try:
            return open_portrait(photo, templates)
        except UnusableImageError as error:
            return str(error)

    return zip(photos, track_threads(attempt, photos, "Finding faces"), strict=True)


def is_misfit(face: Face) -> bool:
    """Return whether fits from other starts agree on other landmarks than the face's."""
    return bool(np.linalg.norm(_median_fit(face) - face.landmarks, axis=1)[17:].mean() > _MAX_GAP)


def refit(pixels: Pixels, face: Face) -> Face | None:
    """Return the face with corrected landmarks, or None if they needed no correction."""
    if not is_misfit(face):
        return None
    # Once more, from an alignment that the bad fit has not skewed.
    face = align(pixels, transform(invert(face.to_frame), _median_fit(face)))
    return align(pixels, transform(invert(face.to_frame), _median_fit(face)))


def _median_fit(face: Face) -> Floats:
    mirrored = _fits(np.ascontiguousarray(face.pixels[:, ::-1]))[:, MIRROR]
    fits = np.vstack([_fits(face.pixels), mirrored * [-1, 1] + [FRAME_SIZE - 1, 0]])
    return np.median(fits, axis=0)


def _fits(pixels: Pixels) -> Floats:
    """Return an aligned face's (starts, 68, 2) landmarks, fitted from each starting box."""
    down = np.array([0, 1, 0, 1]) * (UPRIGHT_BOX[3] - UPRIGHT_BOX[1])
    boxes = FRAME_SIZE * (UPRIGHT_BOX + np.outer(_SHIFTS, down))
    return np.array([landmarks_in(pixels, box) for box in boxes])

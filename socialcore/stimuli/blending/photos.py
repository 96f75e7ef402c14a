"""The photos to blend, each with its face from a template or from dlib."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from socialcore.common.arrays import Floats
from socialcore.common.errors import SocialcoreError
from socialcore.common.messages import log
from socialcore.common.progress import prefetch, track
from socialcore.faces.find import read, search
from socialcore.faces.flags import photo_flags
from socialcore.faces.frame import Face
from socialcore.faces.tem_files import FRL_POINTS, read_template
from socialcore.faces.templates import place
from socialcore.faces.warp import Size
from socialcore.stimuli.pictures import AnyPath
from socialcore.stimuli.refitting import refit
from socialcore.studies.templates import match_templates


class Portrait(NamedTuple):
    """A photo's largest face. Its pixels are read again when needed, so memory stays flat."""

    path: Path
    size: Size
    face: Face
    template: Floats | None
    """(189, 2) points in the photo, if it has an FRL template."""


def find_templates(photos: Sequence[Path], folder: AnyPath | None) -> dict[Path, Path]:
    """Return each photo's .tem file: in the folder if one is given, or else beside the photo."""
    beside = {photo: file for photo in photos if (file := photo.with_suffix(".tem")).is_file()}
    if found := match_templates(Path(folder), photos) if folder else beside:
        log.warning(f"Templates place the points on {len(found):,} of {len(set(photos)):,} photos.")
    return found


def open_portraits(
    photos: Iterable[Path], templates: Mapping[Path, Path]
) -> tuple[list[Portrait], list[dict[str, str]]]:
    """Return the usable photos, and a manifest's row for each of the others."""
    portraits, failed, photos = [], [], list(photos)
    for photo, opened in zip(
        track(photos, "Finding faces"), prefetch(map(read, photos)), strict=True
    ):
        template = templates.get(photo)
        seen = place(opened, template) if template else search(opened)
        if seen.pixels is None or not seen.faces:
            log.warning(f"{photo} is left out: {seen.status}.")
            failed.append({"source": str(photo), "status": seen.status})
            continue
        if flags := photo_flags(face := seen.faces[0]):
            log.warning(f"{photo} is flagged ({' '.join(flags)}): look at what is made of it.")
        points = read_template(template) if template else face.landmarks
        face = face if template else refit(seen.pixels, face) or face
        size = seen.pixels.shape[1], seen.pixels.shape[0]
        portraits.append(Portrait(photo, size, face, points if len(points) == FRL_POINTS else None))
    if not portraits:
        cause = f"{photos[0]}: {failed[0]['status']}" if photos else "there is no image"
        raise SocialcoreError(f"No photo has a usable face ({cause}).")
    return portraits, failed

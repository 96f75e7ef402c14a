"""A table of measures from photos, with dlib's landmarks or a lab's own templates."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from socialcore.common.arrays import Pixels
from socialcore.common.errors import SocialcoreError
from socialcore.common.files import write_text
from socialcore.common.messages import log
from socialcore.common.progress import prefetch, track
from socialcore.faces.find import Photos, each_photo, read, search
from socialcore.faces.flags import photo_flags
from socialcore.faces.sheets import STROKES, draw_sheet, with_landmarks
from socialcore.faces.tem_files import FRL_POINTS, read_template, template_text
from socialcore.faces.templates import place
from socialcore.stimuli.appearance import NAMES, measure_face, webmorph_fwhr
from socialcore.stimuli.pictures import (
    SHEET_FACES,
    AnyPath,
    check_sheet,
    relative_names,
    save_sheet,
)
from socialcore.stimuli.refitting import refit
from socialcore.studies.templates import match_templates

COLUMNS = ["file", "face_index", "status", "flags", *NAMES]
MAX_TILT = 5  # degrees, beyond which WebMorph's formula is off by several per cent


def measure(
    photos: Photos,
    *,
    templates: AnyPath | None = None,
    write_templates: AnyPath | None = None,
    sheet: AnyPath | None = None,
    all_faces: bool = False,
) -> pd.DataFrame:
    """Measure the shape, pose, skin, luminance and contrast of each face.

    Parameters
    ----------
    photos : path, bytes, array, PIL image, or an iterable of them
        Photos, or folders of them.
    templates : path, optional
        A folder of WebMorph `.tem` files, named after the photos, whose points replace dlib's.
    write_templates : path, optional
        A folder to write each photo's 68 points to, as `.tem` files. None is overwritten.
    sheet : path, optional
        A `.png` or `.jpg` file to draw the faces and their points in.
    all_faces : bool
        Measure every face in a photo, and not only the largest.

    Returns
    -------
    pandas.DataFrame
        A row a face: `file`, `face_index`, `status`, `flags`, then the measures, such as `fwhr`.

    Examples
    --------
    >>> socialcore.measure("photos")[["file", "fwhr", "luminance"]]
    """
    photos = list(each_photo(photos))
    paths = [Path(photo) for photo in photos if isinstance(photo, str | Path)]
    check_sheet(sheet, paths)
    if len(paths) == len(photos) and not any(path.exists() for path in paths):
        raise SocialcoreError(f"There is no image at {paths[0] if paths else 'the paths given'}.")
    given = match_templates(Path(templates), paths) if templates else {}
    targets = _template_files(Path(write_templates), paths) if write_templates else {}
    if kept := sum(file.exists() for file in targets.values()):
        log.warning(f"Templates already in {write_templates}, and left as they are: {kept:,}.")
    if len({len(read_template(file)) for file in given.values()}) > 1:
        raise SocialcoreError(
            f"{templates} mixes FRL and 68-point templates, whose measures differ in level. "
            "Measure each kind apart."
        )
    rows, tiles, labels = list[dict[str, object]](), list[Pixels](), []
    for position, opened in enumerate(prefetch(map(read, track(photos, "Measuring")))):
        path = Path(opened.photo) if isinstance(opened.photo, str | Path) else None
        template = given.get(path) if path else None
        seen = place(opened, template) if template else search(opened, all_faces)
        name = str(seen.photo) if path else f"<{position}>"
        if seen.pixels is None or not seen.faces:
            rows.append({"file": name, "status": seen.status, "flags": ""})
            continue
        for index, found in enumerate(seen.faces if all_faces else seen.faces[:1]):
            better = None if template else refit(seen.pixels, found)
            face = better.doubting(*found.doubts) if better else found
            values, flags = measure_face(seen.pixels, face), photo_flags(face)
            if template and len(points := read_template(template)) == FRL_POINTS:
                values["fwhr"] = webmorph_fwhr(points)
                if abs(values["roll"]) > MAX_TILT:
                    flags.append("tilted")
            if better:
                flags.append("refitted")
            if given and not template:
                flags.append("no-template")
            row = {"file": name, "face_index": index, "status": "ok", "flags": " ".join(flags)}
            rows.append(row | values)
            if sheet and len(tiles) < SHEET_FACES:
                tiles.append(with_landmarks(face))
                labels.append(f"{Path(name).name}\nfwhr {values['fwhr']:.2f} {row['flags']}")
            if index == 0 and path in targets and not targets[path].exists():
                write_text(targets[path], template_text(face.photo_landmarks, STROKES))
    if sheet and tiles:
        title = f"Landmarks on the first {len(tiles)} faces. Correct a bad fit in its template."
        save_sheet(Path(sheet), draw_sheet(tiles, labels, title, columns=10))
    return pd.DataFrame(rows, columns=COLUMNS).astype({"face_index": "Int64"})


def _template_files(folder: Path, paths: Sequence[Path]) -> dict[Path, Path]:
    owners: dict[Path, Path] = {}
    for path, name in relative_names(paths).items():
        if (other := owners.setdefault(file := (folder / name).with_suffix(".tem"), path)) != path:
            raise SocialcoreError(f"{other} and {path} would share {file}. Rename one.")
    return {path: file for file, path in owners.items()}

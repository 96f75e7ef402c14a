"""`measure`: the paper's measures of a face, and those that stimuli are matched by."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from socialcore.common.arguments import checked
from socialcore.common.arrays import Floats, Pixels
from socialcore.common.errors import SocialcoreError
from socialcore.common.files import write_text
from socialcore.common.messages import log
from socialcore.common.progress import track, track_threads
from socialcore.faces.decode import Photo, decode_with_flags
from socialcore.faces.find import Photos, each_photo, name_of
from socialcore.faces.flags import photo_flags
from socialcore.faces.frame import FRAME_SIZE, Face
from socialcore.faces.photo_sets import AnyPath, relative_names
from socialcore.faces.sheets import STROKES, with_landmarks
from socialcore.faces.templates import FRL_POINTS, read_template, template_text
from socialcore.faces.warp import hull
from socialcore.features import measures, skin
from socialcore.features.measures import REFERENCE_SHAPE
from socialcore.stimuli.pictures import SHEET_FACES, Tile, check_sheet, light_of, write_sheet
from socialcore.stimuli.portraits import is_misfit, look_at, refit
from socialcore.stimuli.writing import Row
from socialcore.studies.images import StudyImages
from socialcore.studies.templates import match_templates

_OF_IMAGE = ["image_luminance", "image_contrast"]
NAMES = ["fwhr", "yaw", "pitch", "roll", "luminance", "contrast", *_OF_IMAGE]
NAMES += [*measures.NAMES, *skin.NAMES]
_OF_FACE = [name for name in NAMES if name not in _OF_IMAGE]
_TO_THE_TOP = [
    *("face_length", "forehead_length", "pupils_to_top", "brow_to_top"),
    *("face_shape", "lip_fullness", "eye_size", "upper_head_length", "midface_length"),
    *("chin_size", "forehead_height", "cheekbone_height", "cheekbone_prominence", "roundness"),
]
CUES = [name for name in _OF_FACE if name not in _TO_THE_TOP]
"""The measures that do not run to the frame's edge, nor are divided by one that does."""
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
COLUMNS = ["file", "face_index", "status", "flags", *NAMES]
MAX_TILT = 5  # degrees, beyond which WebMorph's formula is off by several per cent


@checked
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
    paths = _paths_among(photos)
    check_sheet(sheet, paths)
    given = _given_templates(Path(templates), paths) if templates else {}
    targets = _new_templates(Path(write_templates), paths) if write_templates else {}
    rows: list[Row] = []
    tiles: list[Tile] = []
    looks = track_threads(lambda photo: look_at(photo, given, all_faces), photos, "Measuring")
    for position, (seen, points) in enumerate(looks):
        name = name_of(seen.photo, position)
        if seen.pixels is None or not seen.faces:
            rows.append({"file": name, "status": seen.status, "flags": ""})
            continue
        for index, found in enumerate(seen.faces if all_faces else seen.faces[:1]):
            face, row = _measure(seen.pixels, found, points, has_templates=bool(given))
            rows.append({"file": name, "face_index": index, "status": "ok", **row})
            if sheet and len(tiles) < SHEET_FACES:
                label = f"{Path(name).name}\nfwhr {row['fwhr']:.2f} {row['flags']}"
                tiles.append((with_landmarks(face), label))
            if target := targets.pop(Path(name), None):
                write_text(target, template_text(face.photo_landmarks, STROKES))
    if sheet and tiles:
        title = f"Landmarks on the first {len(tiles)} faces. Correct a bad fit in its template."
        write_sheet(Path(sheet), tiles, title, columns=10)
    return pd.DataFrame(rows, columns=COLUMNS).astype({"face_index": "Int64"})


def _measure(
    pixels: Pixels, found: Face, points: Floats | None, has_templates: bool
) -> tuple[Face, Row]:
    """Return the face as it was measured, and its measures and flags. `points` is its template."""
    better = refit(pixels, found) if points is None else None
    face = better.doubting(*found.doubts) if better else found
    every = math.ceil(max(pixels.shape) / _LARGEST)
    values = measure_face(face, points)
    values |= zip(_OF_IMAGE, light_of(pixels[::every, ::every]), strict=True)
    flags = photo_flags(face)
    if better:
        flags.append("refitted")
    if points is None:
        if has_templates:
            flags.append("no-template")
    elif len(points) == FRL_POINTS and abs(values["roll"]) > MAX_TILT:
        flags.append("tilted")
    return face, {"flags": " ".join(flags), **values}


def _paths_among(photos: Sequence[Photo]) -> list[Path]:
    """Return those of the photos that are paths. Refuses a list of missing files alone."""
    paths = [Path(photo) for photo in photos if isinstance(photo, str | Path)]
    if len(paths) == len(photos) and not any(map(Path.exists, paths)):
        raise SocialcoreError(f"There is no image at {paths[0] if paths else 'the paths given'}.")
    return paths


def _given_templates(folder: Path, paths: Sequence[Path]) -> dict[Path, Path]:
    """Return each photo's template, if they are all of one kind."""
    given = match_templates(folder, paths)
    if len({len(read_template(file)) for file in given.values()}) > 1:
        raise SocialcoreError(
            f"{folder} mixes FRL and 68-point templates, whose measures cannot be compared. "
            "Measure each kind separately."
        )
    return given


def _new_templates(folder: Path, paths: Sequence[Path]) -> dict[Path, Path]:
    """Return the template to write for each photo that has none in the folder."""
    if not paths:
        raise SocialcoreError("`write_templates` needs photos that are files, to name them after.")
    owners: dict[Path, Path] = {}
    for path, name in relative_names(paths).items():
        file = (folder / name).with_suffix(".tem")
        if owners.setdefault(file, path) != path:
            raise SocialcoreError(f"{owners[file]} and {path} would share {file}. Rename one.")
    if kept := sum(map(Path.exists, owners)):
        log.warning(f"Templates already in {folder}, and left as they are: {kept:,}.")
    return {path: file for file, path in owners.items() if not file.exists()}


def measure_study(images: StudyImages, ids: Sequence[str]) -> pd.DataFrame:
    """Return the CUES of a study's faces, with the values that `measure` gives."""
    rows = []
    for name, face in zip(track(ids, "Measuring faces"), images.faces(ids), strict=True):
        file = images.images[name]
        if not file.template and is_misfit(face):
            face = refit(decode_with_flags(file.path)[0], face) or face
        rows.append(measure_face(face, read_template(file.template) if file.template else None))
    return pd.DataFrame(rows, pd.Index(ids, name="face"))[CUES]


def measure_face(face: Face, template: Floats | None) -> dict[str, float]:
    """Return each measure in NAMES that is of the face alone."""
    inside = hull(face.landmarks, (FRAME_SIZE, FRAME_SIZE))
    is_webmorphs = template is not None and len(template) == FRL_POINTS
    values = [
        webmorph_fwhr(np.asarray(template)) if is_webmorphs else fwhr(face.landmarks),
        *pose(face),
        *light_of(face.pixels, inside > 0),
        *(value[0] for value in measures.measures(face.landmarks[None]).values()),
        *skin.skin(face),
    ]
    return dict(zip(_OF_FACE, map(float, values), strict=True))


def fwhr(landmarks: Floats) -> float:
    """Return the upright face's greatest width over its height from eyelids to upper lip."""
    x, y = landmarks.T
    return float((x[14:17].max() - x[:3].min()) / (y[51] - y[[37, 38, 43, 44]].mean()))


def webmorph_fwhr(template: Floats) -> float:
    """Return fWHR by WebMorph's formula on the FRL template, in the photo's own axes."""
    x, y = template.T
    return float(abs(x[112:115].max() - x[109:112].min()) / abs(y[90] - y[[20, 25]].min()))


def pose(face: Face) -> Floats:
    """Return yaw (to the image's right), pitch (up) and roll (clockwise), in degrees.

    Yaw and pitch are those of the distant camera that best maps an average head to the landmarks.
    """
    seen = face.landmarks[_RIGID]
    camera = np.linalg.lstsq(_HEAD - _HEAD.mean(axis=0), seen - seen.mean(axis=0))[0].T
    u, _, vt = np.linalg.svd(camera, full_matrices=False)
    right, down = (u @ vt)[:, 2].clip(-1, 1)  # where the head's forward axis points
    eyes = face.photo_landmarks[42:48].mean(axis=0) - face.photo_landmarks[36:42].mean(axis=0)
    return np.degrees([np.arcsin(right), -np.arcsin(down), np.arctan2(*eyes[::-1])])

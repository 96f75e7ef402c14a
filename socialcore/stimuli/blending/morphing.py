"""`average`, `morph` and `transform`: pictures made from several faces."""

from collections.abc import Iterator, Mapping, Sequence
from hashlib import sha256
from itertools import compress
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from socialcore.common.arguments import as_tuple, checked
from socialcore.common.errors import SocialcoreError
from socialcore.common.files import file_digest
from socialcore.common.messages import count, listed, log
from socialcore.common.progress import track
from socialcore.common.tables import to_csv
from socialcore.faces.photo_sets import AnyPath, Paths, distinct_photos
from socialcore.faces.saving import description_of, write_file
from socialcore.faces.warp import Size
from socialcore.stimuli.blending.blend import between, mean_face
from socialcore.stimuli.blending.difference import Difference
from socialcore.stimuli.blending.framing import common_zoom
from socialcore.stimuli.cut import check_size
from socialcore.stimuli.editing.request import MAX_LEVEL
from socialcore.stimuli.naming import manifest_in, methods_beside, photos_for, step_names
from socialcore.stimuli.pictures import check_new, check_picture, mark_of, stimulus_data
from socialcore.stimuli.portraits import (
    find_templates,
    open_portrait,
    open_portraits,
    usable_portraits,
)
from socialcore.stimuli.writing import COLUMNS, Made, Writer, check_any_used, content_of, paragraph

_AVERAGE = "The faces were warped to their mean shape, and their colours were averaged into one"


@checked
def average(
    photos: Paths,
    output: AnyPath,
    *,
    size: Size | None = None,
    texture: bool = True,
    templates: AnyPath | None = None,
) -> pd.DataFrame:
    """Make one face of the photos' mean shape and colour.

    Parameters
    ----------
    photos : path or iterable of paths
        Photos, or folders of them.
    output : path
        A `.png` or `.jpg` file. The manifest gets its name, with `.csv`.
    size : (width, height), optional
        Align the face and cut it to this size. By default it is cropped to what all photos show.
    texture : bool
        Give the skin as much texture as the photos have. Without it, an average is smooth.
    templates : path, optional
        A folder of `.tem` files. By default, those beside the photos.

    Returns
    -------
    pandas.DataFrame
        The manifest, with a row a photo: `source`, `status` and `file`.

    Examples
    --------
    >>> socialcore.average("women", "woman.png")
    """
    file = Path(output)
    paths = distinct_photos(photos)
    check_size(size)
    check_picture(file, paths, mark=mark_of("average_of"))
    portraits, failed = open_portraits(paths, find_templates(paths, templates))
    used = [portrait.path for portrait in portraits]
    rows = [{"source": str(photo), "status": "ok", "file": str(file)} for photo in used]
    table = pd.DataFrame(rows + failed)
    how = _AVERAGE + (", and its skin was given as much texture as theirs." if texture else ".")
    has_templates = any(portrait.template is not None for portrait in portraits)
    manifest = file.with_suffix(".csv")
    texts = {
        manifest: to_csv(table).encode(),
        methods_beside(manifest): paragraph(1, len(used), len(failed), has_templates, how).encode(),
    }
    checksums = " ".join(sha256(text).hexdigest()[:16] for text in texts.values())
    for path in texts:
        is_ours = path.is_file() and file_digest(path)[:16] in checksums + description_of(file)
        if path.is_symlink() or not is_ours:
            check_new([path])
    with threadpool_limits(1):  # or the idle threads of BLAS would spin on every core
        pixels = mean_face(portraits, size, texture)
    write_file(file, stimulus_data(file, pixels, *used, average_of=len(used), manifest=checksums))
    for path, text in texts.items():
        write_file(path, text)
    log.info(f"{manifest} lists what was made.")
    return table


@checked
def morph(
    first: AnyPath,
    last: AnyPath,
    output: AnyPath,
    *,
    steps: int = 11,
    size: Size | None = None,
    templates: AnyPath | None = None,
) -> pd.DataFrame:
    """Make even steps in shape and colour from one face to another, both included.

    Parameters
    ----------
    first, last : path
        The two photos.
    output : path
        The folder for the PNG files and `manifest.csv`.
    steps : int
        The number of pictures.
    size : (width, height), optional
        Align the faces and cut them to this size. By default they have the framing of `first`,
        cropped to what both photos show.
    templates : path, optional
        As for `average`.

    Returns
    -------
    pandas.DataFrame
        The manifest, in order: `source`, `status`, `file`, `target`, and `by`, the target's share.

    Examples
    --------
    >>> socialcore.morph("a.jpg", "b.jpg", "continuum", steps=7)
    """
    paths = [Path(first), Path(last)]
    if steps < 2 or any(map(Path.is_dir, paths)):
        raise SocialcoreError("A morph takes two photos, and 2 or more `steps`.")
    check_size(size)
    manifest = manifest_in(Path(output))
    given = find_templates(paths, templates)
    pair, failed = open_portraits(paths, given)
    if failed:
        raise SocialcoreError("{source}: {status}.".format(**failed[0]))

    def make(todo: Mapping[Path, float], *photos: Path) -> Iterator[Made]:
        pictures = between(pair, size, list(todo.values()))
        for (file, share), pixels in zip(track(todo.items(), "Morphing"), pictures, strict=True):
            data = stimulus_data(file, pixels, *photos, morph=round(share, 4))
            yield Made(file, data, {"by": share})

    shares = np.linspace(0, 1, steps).tolist()
    numbered = {f"_{n:0{len(str(steps))}}": share for n, share in enumerate(shares, start=1)}
    writer = Writer(manifest, [*COLUMNS, "target", "by"], ["morph", size], numbered, given)
    name = writer.free_name(f"{paths[0].stem}_{paths[1].stem}", paths)
    how = (
        f"Each pair of faces was morphed in {steps} even steps of shape and colour, both ends "
        "included, by thin-plate splines and optical flow, and the skin's texture was restored."
    )
    return check_any_used(writer.write({name: paths}, make, lambda _: how))


@checked
def transform(
    photos: Paths,
    start: Paths,
    end: Paths,
    output: AnyPath,
    *,
    by: float | Sequence[float] = 0.5,
    shape: bool = True,
    colour: bool = True,
    size: Size | None = None,
    templates: AnyPath | None = None,
) -> pd.DataFrame:
    """Move each face along the difference between two sets, such as from women to men.

    Parameters
    ----------
    photos : path or iterable of paths
        The photos to change, or folders of them.
    start, end : path or iterable of paths
        The two sets, each of one photo or more.
    output : path
        The folder for the PNG files and `manifest.csv`.
    by : float or sequence of float
        Shares of the difference between the sets' averages, from -3 to 3.
    shape, colour : bool
        Whether each is changed. Colour includes the amount of texture.
    size, templates
        As for `average`.

    Returns
    -------
    pandas.DataFrame
        The manifest, with a row a file: `source`, `status`, `file` and `by`.

    Examples
    --------
    >>> socialcore.transform("photos", "women", "men", "masculinity", by=[-0.5, 0.5], colour=False)
    """
    levels = step_names(as_tuple(by))
    if not levels or not all(abs(level) <= MAX_LEVEL for level in levels):
        raise SocialcoreError(
            "`by` is a share of the difference, such as 0.5, and must be from -3 to 3."
        )
    if not (shape or colour):
        raise SocialcoreError("Nothing is left to change: choose the shape, the colour or both.")
    check_size(size)
    manifest = manifest_in(Path(output))
    paths = photos_for(photos, manifest.parent)
    starts = distinct_photos(start)
    ends = distinct_photos(end)
    given = find_templates([*paths, *starts, *ends], templates)
    start_faces = open_portraits(starts, given)[0]
    end_faces = open_portraits(ends, given)[0]
    difference = Difference(start_faces, end_faces, shape, colour)
    portraits = usable_portraits(paths, given) if size else {}
    settings = [content_of(starts, given), content_of(ends, given), shape, colour, size]
    steps = {f"_{step}": level for level, step in levels.items()}
    writer = Writer(manifest, [*COLUMNS, "by"], settings, steps, given)
    zoom = 1.0
    if size:
        zoom = writer.settle(lambda: {"zoom": common_zoom(list(portraits.values()), size)})["zoom"]

    def make(todo: Mapping[Path, float], photo: Path) -> Iterator[Made]:
        portrait = portraits.get(photo) or open_portrait(photo, given)
        pictures = difference.added_to(portrait, todo.values(), size, zoom)
        for (file, level), pixels in zip(todo.items(), pictures, strict=True):
            data = stimulus_data(file, pixels, photo, transform=level, shape=shape, colour=colour)
            yield Made(file, data, {"by": level})

    changed = " and ".join(compress(["shape", "skin colour and texture"], [shape, colour]))
    how = (
        f"Each face was changed in {changed} by {listed(levels.values(), None)} times the "
        f"difference, made symmetric, from the average of {count(len(start_faces), 'face')} to "
        f"that of {len(end_faces)}."
    )
    return check_any_used(writer.write(writer.jobs(paths), make, lambda _: how, together=True))

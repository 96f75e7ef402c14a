"""`average` and `morph`."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from socialcore.common.errors import SocialcoreError
from socialcore.common.progress import track
from socialcore.faces import frame
from socialcore.faces.warp import Size
from socialcore.stimuli.blending import blend
from socialcore.stimuli.blending.photos import find_templates, open_portraits
from socialcore.stimuli.cut import WHOLE_HEAD, check_size, placement
from socialcore.stimuli.pictures import AnyPath, check_new, list_photos
from socialcore.stimuli.writing import (
    MANIFEST,
    check_folder,
    check_outputs,
    save_picture,
    write_manifest,
)


def average(
    photos: AnyPath | Iterable[AnyPath],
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
        Align the face and cut it to this size. By default it is framed as the photos are.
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
    file, paths = Path(output), list(dict.fromkeys(list_photos(photos)))
    check_size(size)
    check_outputs(paths, [file])
    manifest = file.with_suffix(".csv")
    if not (manifest.is_file() and manifest.read_bytes().startswith(b"source,status,file\n")):
        check_new([manifest])
    portraits, failed = open_portraits(paths, find_templates(paths, templates))
    canvas = (
        blend.Canvas(size, placement(size, WHOLE_HEAD)) if size else blend.own_canvas(portraits)
    )
    pixels = blend.mean_face(portraits, canvas, texture)
    save_picture(file, pixels, {"average_of": len(portraits)}, portraits[0].path)
    used = [{"source": str(p.path), "status": "ok", "file": str(file)} for p in portraits]
    return write_manifest(manifest, used + failed)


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
        Align the faces and cut them to this size. By default they keep their framing, or take that
        of `first` if the photos differ in size.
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
    paths, folder = [Path(first), Path(last)], Path(output)
    if steps < 2 or any(path.is_dir() for path in paths):
        raise SocialcoreError("A morph takes two photos, and 2 or more --steps.")
    check_size(size)
    numbers = (f"{n:0{len(str(steps))}}" for n in range(1, steps + 1))
    files = [folder / f"{paths[0].stem}_{paths[1].stem}_{number}.png" for number in numbers]
    check_folder(folder, files)
    pair, failed = open_portraits(paths, find_templates(paths, templates))
    if failed:
        raise SocialcoreError(f"{failed[0]['source']}: {failed[0]['status']}.")
    places = [placement(size, WHOLE_HEAD) if size else frame.invert(p.face.to_frame) for p in pair]
    places = places if pair[0].size == pair[1].size else places[:1] * 2
    layers, ends = [], []
    for portrait, points, place in zip(pair, blend.points_of(pair), places, strict=True):
        layers.append(blend.layer_of(portrait, points, max(map(frame.scale_of, places))))
        ends.append(frame.transform(place, frame.transform(portrait.face.to_frame, points)))
    shares, rows = np.linspace(0, 1, steps).tolist(), []
    pictures = blend.between(layers[0], layers[1], np.stack(ends), size or pair[0].size, shares)
    for file, share, pixels in zip(track(files, "Morphing"), shares, pictures, strict=True):
        save_picture(file, pixels, {"morph": round(share, 4)}, paths[0])
        row = {"source": str(first), "status": "ok", "file": str(file)}
        rows.append(row | {"target": str(last), "by": share})
    return write_manifest(folder / MANIFEST, rows)

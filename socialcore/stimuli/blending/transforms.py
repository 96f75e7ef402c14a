"""`transform`: moving faces along the difference between two sets."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from socialcore.common.arrays import Floats, to_pixels
from socialcore.common.errors import SocialcoreError
from socialcore.common.progress import track
from socialcore.faces.decode import decode
from socialcore.faces.warp import Size, symmetric
from socialcore.stimuli.blending.head import skin_mask
from socialcore.stimuli.blending.photos import find_templates, open_portraits
from socialcore.stimuli.cut import WHOLE_HEAD, check_size, cut
from socialcore.stimuli.editing.limits import limit_lip_gap
from socialcore.stimuli.editing.render import change_face
from socialcore.stimuli.editing.request import MAX_LEVEL
from socialcore.stimuli.editing.skin import BLACK_LEVEL, Skin
from socialcore.stimuli.pictures import AnyPath, as_paths, list_photos
from socialcore.stimuli.writing import (
    MANIFEST,
    check_folder,
    output_names,
    save_picture,
    step_names,
    write_manifest,
)


def transform(
    photos: AnyPath | Iterable[AnyPath],
    start: AnyPath | Iterable[AnyPath],
    end: AnyPath | Iterable[AnyPath],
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
    levels, folder = step_names(np.ravel(by).tolist()), Path(output)
    if not levels or not all(abs(level) <= MAX_LEVEL for level in levels):
        raise SocialcoreError("--by is a share of the difference, such as 0.5: from -3 to 3.")
    if not (shape or colour):
        raise SocialcoreError("Give --shape-only or --colour-only, and not both.")
    check_size(size)
    files = {
        photo: [folder / f"{name.removesuffix('.png')}_{step}.png" for step in levels.values()]
        for photo, name in output_names(as_paths(photos), folder).items()
    }
    check_folder(folder, (file for own in files.values() for file in own))
    sets = [list_photos(start), list_photos(end)]
    given = find_templates([*files, *sets[0], *sets[1]], templates)
    one, other = ([portrait.face for portrait in open_portraits(s, given)[0]] for s in sets)
    shapes = [symmetric(np.mean([f.landmarks for f in faces], axis=0)) for faces in (one, other)]
    skin = Skin(np.mean(shapes, axis=0))
    looks: list[Any] = [sum(map(skin.of, faces)) / len(faces) for faces in (one, other)]
    moves, difference = shape * (shapes[1] - shapes[0]), colour * (looks[1] - looks[0])
    shading = skin.paintable(difference)
    tone: Floats = (difference * skin.weight).sum(axis=(0, 1))[:3] / skin.weight.sum()
    portraits, failed = open_portraits(files, given)
    rows = []
    for path, _, face, _ in track(portraits, "Transforming"):
        photo = decode(path)
        # The overall tone goes on the neck and ears as well, or the face would look like a mask.
        own = tone if np.ptp(photo, axis=2).any() else tone.mean()  # a grey photo stays grey
        toning = own * skin_mask(photo, face) if colour else 0
        for level, file in zip(levels, files[path], strict=True):
            toned = to_pixels((photo + float(BLACK_LEVEL)) * np.exp(level * toning) - BLACK_LEVEL)
            limited = limit_lip_gap(face.landmarks, level * moves)
            pixels = to_pixels(change_face(toned, face, limited, level * shading, skin.shape))
            how = {"transform": level, "shape": shape, "colour": colour}
            save_picture(
                file, cut(pixels, face, size, path, WHOLE_HEAD) if size else pixels, how, path
            )
            rows.append({"source": str(path), "status": "ok", "file": str(file), "by": level})
    return write_manifest(folder / MANIFEST, [*rows, *failed])

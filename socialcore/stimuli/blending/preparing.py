"""`prepare`: photos made alike in framing and, if asked, in background and in light."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from socialcore.common.arguments import checked
from socialcore.common.errors import SocialcoreError
from socialcore.common.progress import track_threads
from socialcore.faces.photo_sets import AnyPath, Paths
from socialcore.faces.warp import Size
from socialcore.stimuli.blending.look import Look, MaskName
from socialcore.stimuli.naming import manifest_in, photos_for
from socialcore.stimuli.pictures import stimulus_data
from socialcore.stimuli.portraits import find_templates, open_portrait, usable_portraits
from socialcore.stimuli.writing import COLUMNS, Made, Row, Writer, check_any_used

_LIGHT = ["luminance", "contrast", "luminance_before", "contrast_before"]


@checked
def prepare(
    photos: Paths,
    output: AnyPath,
    *,
    size: Size = (600, 800),
    zoom: float | None = None,
    mask: MaskName | None = None,
    oval: bool = False,
    background: str | None = None,
    grey: bool = False,
    match: bool = False,
    templates: AnyPath | None = None,
) -> pd.DataFrame:
    """Align photos and crop them to one size. Their colours stay as they are, unless asked.

    Parameters
    ----------
    photos : path or iterable of paths
        Photos, or folders of them.
    output : path
        The folder for the PNG files and `manifest.csv`.
    size : (width, height)
        In pixels.
    zoom : float, optional
        From 0.5 to 2. Above 1 the face is larger. By default it is 1, or as much more as the
        photos need to fill the picture. With a zoom given, what a photo lacks is filled in plain.
    mask : {"face", "oval"}, optional
        Show only the face, cut along its own jaw, or an oval that is the same for every face.
    oval : bool
        The same as `mask="oval"`.
    background : str, optional
        A colour such as "white" or "#808080", round the mask (by default grey) or the person.
    grey : bool
        Take out the colour.
    match : bool
        Give each face the set's mean of CIE L* and its mean standard deviation. This also makes
        light and dark skin alike.
    templates : path, optional
        As for `average`.

    Returns
    -------
    pandas.DataFrame
        The manifest: `source`, `status`, `file`, then `luminance` and `contrast` as written, and
        `luminance_before` and `contrast_before`.

    Examples
    --------
    >>> socialcore.prepare("photos", "stimuli", oval=True, grey=True)
    """
    if oval and mask == "face":
        raise SocialcoreError("Choose either `oval` or `mask`.")
    mask = "oval" if oval else mask
    look = Look(size, zoom, mask, background, grey)
    manifest = manifest_in(Path(output))
    paths = photos_for(photos, manifest.parent)
    given = find_templates(paths, templates)
    portraits = usable_portraits(paths, given)
    settings = [size, zoom and float(zoom), mask, background, grey, match]
    writer = Writer(manifest, COLUMNS + _LIGHT, settings, {"": None}, given)

    def from_all_photos() -> Row:
        look.fit(list(portraits.values()))
        if not (match and portraits):
            return {"zoom": look.zoom}
        lights = sorted(track_threads(look.light, portraits.values(), "Measuring"))
        return {"zoom": look.zoom, "light": np.mean(lights, axis=0).tolist()}

    basis = writer.settle(from_all_photos)
    look.zoom = basis["zoom"]
    goal = np.array(basis["light"]) if "light" in basis else None

    def make(todo: Iterable[Path], photo: Path) -> Iterator[Made]:
        (file,) = todo
        portrait = portraits.get(photo) or open_portrait(photo, given)
        pixels, *light = look.draw(portrait, goal)
        data = stimulus_data(
            file, pixels, photo, prepared=True, mask=mask, grey=grey, matched=match
        )
        yield Made(file, data, dict(zip(_LIGHT, light, strict=True)))

    sentences = {
        f"Each face was aligned, and cut to {size[0]} × {size[1]} pixels.": True,
        f"A mask hid all but the {'face' if mask == 'face' else 'same oval'}.": mask,
        f"The background was made {background or 'grey'}.": mask or background,
        "A tone curve gave each face the same mean and standard deviation of CIE L*.": match,
        "Colour was removed.": grey,
    }
    how = " ".join(sentence for sentence, applies in sentences.items() if applies)
    # The network that finds the person takes all the cores by itself.
    is_light = bool(mask) or not background
    return check_any_used(writer.write(writer.jobs(paths), make, lambda _: how, is_light))

"""`prepare`: photos made alike in framing, background, luminance and contrast."""

from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from PIL import ImageColor
from scipy.optimize import least_squares
from scipy.special import expit, logit

from socialcore.common.arguments import checked
from socialcore.common.arrays import Floats, Mask, Pixels, to_pixels
from socialcore.common.errors import SocialcoreError
from socialcore.common.messages import log
from socialcore.common.progress import track
from socialcore.faces.align import align
from socialcore.faces.decode import decode
from socialcore.faces.frame import invert, scale_of, transform
from socialcore.faces.photo_sets import AnyPath, Paths
from socialcore.faces.warp import Size, grid, hull
from socialcore.stimuli.blending.head import behind
from socialcore.stimuli.cut import WHOLE_HEAD, check_size, cut, filler, placement
from socialcore.stimuli.pictures import light_of, to_lab
from socialcore.stimuli.portraits import Portrait, find_templates, open_portraits
from socialcore.stimuli.writing import (
    MANIFEST,
    check_folder,
    manifest_row,
    output_names,
    save_picture,
    write_manifest,
)

_OVAL_CENTRE = np.array([167.5, 182])  # in the frame
_OVAL_RADII = np.array([82, 116])
_OVAL_FILL = 1.25
_ROUNDS = 2  # of matching, since a colour that a screen cannot show is clipped
_SAMPLE = 20_000  # pixels that the tone curve is fitted on


@checked
def prepare(
    photos: Paths,
    output: AnyPath,
    *,
    size: Size = (600, 800),
    zoom: float = 1,
    oval: bool = False,
    background: str | None = None,
    grey: bool = False,
    match: bool = True,
    templates: AnyPath | None = None,
) -> pd.DataFrame:
    """Align and crop photos, and give all their faces one luminance and contrast.

    Parameters
    ----------
    photos : path or iterable of paths
        Photos, or folders of them.
    output : path
        The folder for the PNG files and `manifest.csv`.
    size : (width, height)
        In pixels.
    zoom : float
        From 0.5 to 2. Above 1 the face is larger, for photos with little room round it.
    oval : bool
        Show only an oval from forehead to chin, the same for every face.
    background : str, optional
        A colour such as "white" or "#808080", round the oval (by default grey) or the person.
    grey : bool
        Take out the colour.
    match : bool
        Give each face, or oval, the set's mean of CIE L* and its mean standard deviation.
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
    check_size(size)
    if not 0.5 <= zoom <= 2:
        raise SocialcoreError("`zoom` is from 0.5 to 2.")
    colour = _colour(background or "grey")
    folder = Path(output)
    files = {photo: folder / name for photo, name in output_names(photos, folder).items()}
    check_folder(folder, files.values())
    portraits, failed = open_portraits(files, find_templates(list(files), templates))
    fill = zoom * (_OVAL_FILL if oval else WHOLE_HEAD)
    place = placement(size, fill)
    outside = _outside_the_oval(size, place)

    def framed(portrait: Portrait, name: Path | None = None) -> tuple[Pixels, Floats, Mask]:
        """Return the cut, its landmarks, and the pixels that are matched."""
        landmarks = transform(place, portrait.face.landmarks)
        region = outside[..., 0] == 0 if oval else hull(landmarks, size) > 0
        return cut(decode(portrait.path), portrait.face, size, name, fill), landmarks, region

    cuts = map(framed, track(portraits, "Measuring"))
    before = np.array([light_of(pixels, region) for pixels, _, region in cuts])
    if match:
        log.warning(
            "Matching also evens out how light the faces' skin is. `match=False` leaves that."
        )
    rows = []
    for portrait, (luminance, contrast) in zip(track(portraits, "Preparing"), before, strict=True):
        pixels, landmarks, region = framed(portrait, None if oval else portrait.path)
        share, person = (outside, pixels) if oval else behind(pixels, align(pixels, landmarks))
        share = np.maximum(share, filler(portrait.size, portrait.face, size, fill)[..., None])
        wall = colour
        if not (oval or background):
            person = wall = pixels
        if match:
            person = _matched(person, region, before.mean(axis=0), grey)
        made = to_pixels(share * wall + (1 - share) * person)
        if grey:
            made = _to_rgb(to_lab(made), grey)
        file = files[portrait.path]
        save_picture(file, made, portrait.path, prepared=True, oval=oval, grey=grey, matched=match)
        row = manifest_row(portrait.path, file)
        row["luminance"], row["contrast"] = light_of(made, region)
        rows.append(row | {"luminance_before": luminance, "contrast_before": contrast})
    return write_manifest(folder / MANIFEST, rows + failed)


def _colour(name: str) -> Pixels:
    try:
        return np.array(ImageColor.getcolor(name, "RGB"), np.uint8)
    except ValueError:
        raise SocialcoreError(
            f"`background` {name!r} is no colour. Try white or #808080."
        ) from None


def _outside_the_oval(size: Size, place: Floats) -> Floats:
    """Return (height, width, 1): 0 in the oval and 1 round it, with an edge one pixel wide."""
    points = transform(invert(place), grid(size, size))
    radius = np.linalg.norm((points - _OVAL_CENTRE) / _OVAL_RADII, axis=2, keepdims=True)
    return np.asarray((0.5 + (radius - 1) * _OVAL_RADII[0] * scale_of(place)).clip(0, 1))


def _matched(pixels: Pixels, region: Mask, goal: Floats, grey: bool) -> Pixels:
    """Return the picture under the tone curve that gives the region the goal's mean and SD.

    The curve is a straight line in the log odds of lightness, so black and white stay as they are.
    """
    lab = to_lab(pixels)
    odds = logit((lab[..., 0] / 100).clip(1e-3, 1 - 1e-3))
    some = odds[region][:: 1 + region.sum() // _SAMPLE]

    def errors(curve: Floats, wanted: Floats) -> Floats:
        lightness = 100 * expit(curve[0] + np.exp(curve[1]) * some.astype(float))
        return np.asarray([lightness.mean(), lightness.std()] - wanted)

    wanted = goal
    for _ in range(_ROUNDS):
        shift, stretch = least_squares(errors, [0, 0], args=[wanted]).x
        lab[..., 0] = 100 * expit(shift + np.exp(stretch) * odds)
        made = _to_rgb(lab, grey)
        wanted = wanted + goal - light_of(made, region)
    return made


def _to_rgb(lab: Floats, grey: bool) -> Pixels:
    within = lab.clip([0, -128, -128], [100, 127, 127]) * [1, not grey, not grey]
    values = 255 * cv2.cvtColor(within.astype(np.float32), cv2.COLOR_Lab2RGB)
    return to_pixels(values[..., [1, 1, 1]] if grey else values)

"""How a prepared picture looks: its framing, its mask, its background and its tones."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import cv2
import numpy as np
from PIL import ImageColor
from scipy.optimize import least_squares
from scipy.special import expit, logit

from socialcore.common.arrays import Floats, Mask, Pixels, to_pixels
from socialcore.common.errors import SocialcoreError
from socialcore.faces.decode import UnusableImageError, decode
from socialcore.faces.frame import Face, invert, scale_of, transform
from socialcore.faces.warp import Size, grid, hull, outline, ramp
from socialcore.stimuli.blending.framing import TOO_TIGHT, common_zoom
from socialcore.stimuli.blending.matting import cut_out
from socialcore.stimuli.cut import (
    WHOLE_HEAD,
    check_size,
    cut,
    off_white,
    opacity_of,
    placement,
    to_cut,
)
from socialcore.stimuli.pictures import light_of, to_lab
from socialcore.stimuli.portraits import Portrait

_OVAL_CENTRE = np.array([167.5, 182])  # in the frame
_OVAL_RADII = np.array([82, 116])
_FILLS = {None: WHOLE_HEAD, "oval": 1.25, "face": 0.95}
_LEAST_CUT = 0.05  # of a photo: less transparency, as in rounded corners, is no cut
_MOST_CHROMA = 27  # CIE C*, past which skin looks orange
_ROUNDS = 2  # of matching, since a colour that a screen cannot show is clipped
_SAMPLE = 20_000  # pixels that the tone curve is fitted on

MaskName = Literal["oval", "face"]


class Prepared(NamedTuple):
    """A picture, and the mean and standard deviation of its face's CIE L*, now and as it was."""

    pixels: Pixels
    luminance: float
    contrast: float
    luminance_before: float
    contrast_before: float


class Look:
    """What a set of prepared pictures has in common. The arguments are those of `prepare`."""

    def __init__(
        self,
        size: Size,
        zoom: float | None,
        mask: MaskName | None,
        background: str | None,
        grey: bool,
    ) -> None:
        check_size(size)
        if zoom is not None and not 0.5 <= zoom <= 2:
            raise SocialcoreError("`zoom` must be from 0.5 to 2.")
        self.zoom = zoom or 1
        self._must_fill = zoom is None and not mask
        self._must_fit = zoom is None and mask == "face"
        self._size = size
        self._mask = mask
        self._colour = _colour(background or "grey") if background or mask else None
        self._grey = grey

    def fit(self, portraits: Sequence[Portrait]) -> None:
        """Come as close as the photos need to fill the picture, unless a zoom was given."""
        if self._must_fill:
            self.zoom = common_zoom(portraits, self._size)

    @property
    def _fill(self) -> float:
        return self.zoom * _FILLS[self._mask]

    def light(self, portrait: Portrait) -> tuple[float, float]:
        """Return the luminance and contrast that a face has before any matching."""
        pixels = cut(decode(portrait.path), portrait.face, self._size, None, self._fill)
        return light_of(pixels, self._region(portrait.face) == 1)

    def draw(self, portrait: Portrait, goal: Floats | None = None) -> Prepared:
        """Return the picture, matched to the `goal` luminance and contrast if there is one.

        Raises UnusableImageError for a photo that cannot be made to look right.
        """
        photo = decode(portrait.path)
        region = self._region(portrait.face) == 1
        missing = portrait.extent.unseen(to_cut(portrait.face, self._size, self._fill), self._size)
        if (missing[region].any() and self._mask) or (missing.any() and self._must_fill):
            raise UnusableImageError(TOO_TIGHT)
        if self._must_fit and region[1:-1, 1:-1].sum() < region.sum():
            raise UnusableImageError("the face reaches past the picture's edge")
        name = None if self._mask else portrait.path
        made = cut(photo, portrait.face, self._size, name, self._fill)
        before = light_of(made, region)
        if self._colour is not None:
            share, made = self._person(portrait, photo, made, self._colour)
        if goal is not None:
            made = _matched(made, region, goal, self._grey)
        if self._colour is not None:
            share = share * ~missing[..., None]
            made = to_pixels(share * made + (1 - share) * self._colour)
        if self._grey:
            made = _to_rgb(to_lab(made), grey=True)
        return Prepared(made, *light_of(made, region), *before)

    def _person(
        self, portrait: Portrait, photo: Pixels, pixels: Pixels, colour: Pixels
    ) -> tuple[Floats, Pixels]:
        """Return the (height, width, 1) share of each pixel that is kept, and its colours."""
        face = portrait.face
        kept: Any = self._region(face)[..., None] if self._mask else 1
        opacity = opacity_of(portrait.path)
        if opacity is not None and (opacity == 0).mean() > _LEAST_CUT:
            alpha = cut(opacity, face, self._size, None, self._fill)[..., :1]
            return kept * (alpha / 255), off_white(pixels, alpha)[..., :3]
        if self._mask:
            return kept, pixels
        from socialcore.stimuli.blending.segment import person_odds  # which imports PyTorch

        to_photo = invert(to_cut(face, self._size, self._fill))
        odds = person_odds(photo, face, transform(to_photo, grid(self._size, self._size)))
        return cut_out(pixels, odds, scale_of(placement(self._size, self._fill)), colour)

    def _region(self, face: Face) -> Floats:
        """Return each pixel's share of the mask, or of the face. Its light counts where 1."""
        place = placement(self._size, self._fill)
        zoom = scale_of(place)
        if not self._mask:
            return hull(transform(place, face.landmarks), self._size).astype(float)
        if self._mask == "oval":
            points = transform(invert(place), grid(self._size, self._size))
            radius = np.linalg.norm((points - _OVAL_CENTRE) / _OVAL_RADII, axis=2)
            return np.asarray((0.5 + (1 - radius) * _OVAL_RADII[0] * zoom).clip(0, 1))
        # Blurring rounds the corners, and a level above a half keeps just inside the jaw.
        inside = hull(transform(place, outline(face.landmarks)), self._size).astype(np.float32)
        return ramp(cv2.GaussianBlur(inside, (0, 0), 8 * zoom), 0.58, 0.65)


def _colour(name: str) -> Pixels:
    try:
        return np.array(ImageColor.getcolor(name, "RGB"), np.uint8)
    except ValueError:
        raise SocialcoreError(
            f"`background` {name!r} is no colour. Try white or #808080."
        ) from None


def _matched(pixels: Pixels, region: Mask, goal: Floats, grey: bool) -> Pixels:
    """Return the picture under the tone curve that gives the region the goal's mean and SD.

    The curve is a straight line in the log odds of lightness, so black and white stay as they are.
    Hue stays. What is lightened gains chroma, or dark skin would turn ashen.
    """
    lab = to_lab(pixels)
    odds = logit((lab[..., 0] / 100).clip(1e-3, 1 - 1e-3))
    chroma = np.hypot(*np.median(lab[region, 1:], axis=0))
    most_gain = max(1, _MOST_CHROMA / (chroma + 1))
    some = odds[region][:: 1 + region.sum() // _SAMPLE]

    def errors(curve: Floats, wanted: Floats) -> Floats:
        lightness = 100 * expit(curve[0] + np.exp(curve[1]) * some.astype(float))
        return np.asarray([lightness.mean(), lightness.std()] - wanted)

    wanted = goal
    for _ in range(_ROUNDS):
        shift, stretch = least_squares(errors, [0, 0], args=[wanted]).x
        lightness = 100 * expit(shift + np.exp(stretch) * odds)
        gain = ((lightness + 4) / (lab[..., 0] + 4)).clip(1, most_gain)
        made = _to_rgb(np.dstack([lightness, lab[..., 1:] * gain[..., None]]), grey)
        wanted = wanted + goal - light_of(made, region)
    return made


def _to_rgb(lab: Floats, grey: bool) -> Pixels:
    within = lab.clip([0, -128, -128], [100, 127, 127]) * [1, not grey, not grey]
    values = 255 * cv2.cvtColor(within.astype(np.float32), cv2.COLOR_Lab2RGB)
    return to_pixels(values[..., [1, 1, 1]] if grey else values)

"""From a file's own colour space and depth to the 8-bit sRGB that a viewer shows."""

import io
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageCms

from socialcore.common.arrays import Pixels

_WHITES = [2**bits - 1 for bits in (8, 10, 12, 14, 16)]
_SAME_COLOUR = 2  # levels of 255, by which the many profiles of sRGB differ
_LEVELS = np.arange(0, 256, 15, dtype=np.uint8)
_PROBE = Image.fromarray(np.stack(np.meshgrid(*[_LEVELS] * 3), -1).reshape(1, -1, 3))
_DISPLAY_P3 = 12  # its number in ITU-T H.273. It has sRGB's curve and white.
_P3_TO_SRGB = np.array([[1.2249, -0.2249, 0], [-0.0421, 1.0421, 0], [-0.0196, -0.0786, 1.0982]])


def to_srgb(image: Image.Image, info: dict[Any, Any]) -> Image.Image:
    """Return opaque RGB, through the colour profile in a file's `info` if it has one."""
    mode = "CMYK" if image.mode == "CMYK" else Image.getmodebase(image.mode).replace("P", "RGB")
    if (profile := info.get("icc_profile")) and (transform := _transform(profile, mode)):
        return transform.apply(image.convert(mode))
    image = image if image.mode == "RGB" else image.convert("RGB")
    if not profile and info.get("nclx_profile", {}).get("color_primaries") == _DISPLAY_P3:
        return _from_display_p3(image)
    return image


@lru_cache(8)
def _transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """Return a profile's way to sRGB, or None if it is sRGB in effect, or too broken to apply."""
    try:
        srgb = ImageCms.createProfile("sRGB")
        transform = ImageCms.buildTransform(io.BytesIO(profile), srgb, mode, "RGB")
    except ImageCms.PyCMSError:
        return None
    probe = _PROBE.convert(mode)
    change = np.asarray(transform.apply(probe), int) - np.asarray(probe.convert("RGB"))
    return transform if np.abs(change).max() > _SAME_COLOUR else None


def _from_display_p3(image: Image.Image) -> Image.Image:
    """Convert a HEIC file that names its colour space, which Pillow has no profile for."""
    levels = np.linspace(0, 1, 256)
    light = np.where(levels <= 0.04045, levels / 12.92, ((levels + 0.055) / 1.055) ** 2.4)
    mixed = light.astype(np.float32)[np.asarray(image)] @ _P3_TO_SRGB.T.astype(np.float32)
    return Image.fromarray(np.searchsorted((light[1:] + light[:-1]) / 2, mixed).astype(np.uint8))


def to_8_bits(values: NDArray[np.integer], image: Image.Image, data: bytes) -> tuple[Pixels, bool]:
    """Return 16-bit values on 0-255, and whether their depth is in doubt.

    Cameras write fewer bits into 16-bit files, and seldom say so. A file that does not is taken at
    its 16 bits, unless it would then be black, or its highlights end exactly where 14 bits do.
    """
    top = values.max()
    fewest = next((white for white in _WHITES if top <= white), _WHITES[-1])
    white = _stated_white(values, image, data)
    if in_doubt := white is None and fewest < _WHITES[-1]:
        white = fewest if top == fewest or fewest < 2**12 else None
    pixels = (values / ((white or _WHITES[-1]) / 255)).round().clip(0, 255)
    return np.asarray(pixels, np.uint8), in_doubt


def _stated_white(values: NDArray[np.integer], image: Image.Image, data: bytes) -> int | None:
    if not (values % 257).any():  # 8 bits, stretched to 16
        return _WHITES[-1]
    if image.format == "PNG" and (at := data.find(b"sBIT", 0, data.find(b"IDAT"))) > 0:
        # The standard has the significant bits moved up, but some writers leave them low.
        step = 2 ** max(16 - data[at + 4], 0)
        is_low = values.max() < 2**16 // step and (values % step > 1).any()
        return 2**16 // step - 1 if is_low else _WHITES[-1]
    tags = getattr(image, "tag_v2", {})
    stated = [*tags.get(ExifTags.Base.MaxSampleValue, ())]
    stated += [2**bits - 1 for bits in tags.get(ExifTags.Base.BitsPerSample, ()) if bits < 16]
    return next((white for white in stated if white in _WHITES and white >= values.max()), None)

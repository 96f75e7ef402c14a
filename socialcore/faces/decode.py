"""Any ordinary image file to upright 8-bit sRGB."""

import io
import os
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np
import pillow_heif
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError, features

from socialcore.common.arrays import Pixels
from socialcore.common.errors import SocialcoreError
from socialcore.faces.colour import to_8_bits, to_srgb

MAX_MEGAPIXELS = 120
# Pillow hands some formats (EPS) to other programs, so only photo formats are tried.
FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "HEIF", "AVIF", "BMP", "GIF", "PPM")

Photo = str | Path | bytes | Pixels | Image.Image | None
"""None stands for a table's empty cell."""

pillow_heif.register_heif_opener()
if not features.check("avif"):  # conda's Pillow is built without it
    with suppress(ModuleNotFoundError):
        import pillow_avif  # type: ignore[import-untyped,import-not-found,unused-ignore]  # noqa: F401


class UnusableImageError(SocialcoreError):
    """One image cannot be used. The message is its status; other images go on."""


def as_photo(value: object) -> Photo:
    """Return the value as a photo, or None for an empty cell. Any other type is an error."""
    if isinstance(value, str):
        return value or None  # as a path, "" would be the working folder
    if isinstance(value, os.PathLike):
        return Path(value)
    if isinstance(value, bytes | np.ndarray | Image.Image):
        return value
    if value is None or str(value) in ("nan", "<NA>"):  # as NumPy and pandas spell it
        return None
    raise SocialcoreError(
        f"A photo cannot be of type {type(value).__name__}. Give a path, a file's bytes, a PIL "
        "image, or a NumPy uint8 array of height × width × RGB."
    )


def decode(photo: Photo) -> Pixels:
    """Return (height, width, 3) sRGB from a path, a file's bytes, a PIL image or an RGB array."""
    return decode_with_flags(photo)[0]


def decode_with_flags(photo: Photo) -> tuple[Pixels, list[str]]:
    """Return what `decode` does, and the flag `bit-depth` if the file leaves that in doubt."""
    if (photo := as_photo(photo)) is None:
        raise UnusableImageError("no photo given")
    try:
        if isinstance(photo, np.ndarray):
            return _to_rgb(_from_array(photo))
        if isinstance(photo, Image.Image):
            return _to_rgb(photo)
        if not (data := photo if isinstance(photo, bytes) else Path(photo).read_bytes()):
            raise UnusableImageError("empty file")
        with Image.open(io.BytesIO(data), formats=FORMATS) as image:
            return _to_rgb(image, data)
    except Image.DecompressionBombError:
        raise UnusableImageError(f"larger than {MAX_MEGAPIXELS} megapixels") from None
    except UnidentifiedImageError:
        raise UnusableImageError("not an image") from None
    except FileNotFoundError:
        raise UnusableImageError("no such file") from None
    except PermissionError:
        raise UnusableImageError("no permission to read") from None
    except (OSError, SyntaxError, ValueError, EOFError, RuntimeError):
        raise UnusableImageError("truncated or damaged") from None


def _from_array(array: Pixels) -> Image.Image:
    if array.dtype != np.uint8 or array.ndim < 2 or array.shape[2:] not in [(), (3,), (4,)]:
        raise UnusableImageError("not a uint8 array of height × width × RGB")
    return Image.fromarray(array)


def _to_rgb(source: Image.Image, data: bytes = b"") -> tuple[Pixels, list[str]]:
    if source.width * source.height > MAX_MEGAPIXELS * 1e6:
        raise UnusableImageError(f"larger than {MAX_MEGAPIXELS} megapixels")
    if 0 in source.size:
        raise UnusableImageError("empty image")
    if source.mode == "F":
        raise UnusableImageError("floating-point pixels; save it with 8 or 16 bits")
    image = ImageOps.exif_transpose(source) if source.getexif().get(0x0112, 1) != 1 else source
    in_doubt = False
    if (deep := _deep_values(image, data if source.format in ("PNG", "TIFF") else b"")) is not None:
        pixels, in_doubt = to_8_bits(deep, source, data)
        image = Image.fromarray(pixels)
    if has_alpha := image.has_transparency_data:
        image = image.convert("LA" if image.mode in ("L", "LA") else "RGBA")
    rgb = to_srgb(image, source.info)
    if has_alpha:
        layer = Image.merge("RGBA", [*rgb.split(), image.getchannel("A")])
        rgb = Image.alpha_composite(Image.new("RGBA", image.size, "white"), layer).convert("RGB")
    return np.asarray(rgb), ["bit-depth"] if in_doubt else []


def _deep_values(image: Image.Image, data: bytes) -> NDArray[np.integer] | None:
    """Return a picture's 16-bit values, where Pillow's own way to 8 bits may be wrong."""
    if image.mode.startswith("I"):  # grey, which convert() would clip to white
        return np.asarray(image)
    if (
        data and image.mode == "RGB" and np.asarray(image).max() < 64
    ):  # of colour it keeps the high byte
        deep = cv2.imdecode(
            np.frombuffer(data, np.uint8), cv2.IMREAD_ANYDEPTH | cv2.IMREAD_COLOR_RGB
        )
        return np.asarray(deep) if deep is not None and deep.dtype == np.uint16 else None
    return None

"""Any ordinary image file to upright 8-bit RGB."""

import io
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np
import pillow_heif
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError, features

from socialcore.arrays import Pixels
from socialcore.errors import SocialcoreError

MAX_MEGAPIXELS = 120
# Pillow hands some formats (EPS) to other programs, so only photo formats are tried.
FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "HEIF", "AVIF", "BMP", "GIF", "PPM")
# Cameras write fewer bits than 16 into 16-bit files, and seldom say how many.
_WHITES = [2**bits - 1 for bits in (8, 10, 12, 14, 16)]

Photo = str | Path | bytes | Pixels | Image.Image

pillow_heif.register_heif_opener()
if not features.check("avif") and find_spec("pillow_avif"):  # conda's Pillow is built without it
    import_module("pillow_avif")


class UnusableImageError(SocialcoreError):
    """One image cannot be used. The message is its status; other images go on."""


def decode(photo: Photo) -> Pixels:
    """Return (height, width, 3) RGB from a path, a file's bytes, a PIL image or an RGB array."""
    try:
        if isinstance(photo, np.ndarray):
            return _to_rgb(_from_array(photo))
        if isinstance(photo, Image.Image):
            return _to_rgb(photo)
        if not (len(photo) if isinstance(photo, bytes) else Path(photo).stat().st_size):
            raise UnusableImageError("empty file")
        source = io.BytesIO(photo) if isinstance(photo, bytes) else photo
        with Image.open(source, formats=FORMATS) as image:
            pixels = _to_rgb(image)
            shallow = image.format in ("PNG", "TIFF") and image.mode == "RGB" and pixels.max() < 64
        return _with_low_bits(photo, pixels) if shallow else pixels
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


def _to_rgb(image: Image.Image) -> Pixels:
    if image.width * image.height > MAX_MEGAPIXELS * 1e6:
        raise UnusableImageError(f"larger than {MAX_MEGAPIXELS} megapixels")
    if image.getexif().get(0x0112, 1) != 1:
        image = ImageOps.exif_transpose(image)
    if image.mode.startswith("I"):  # 16-bit grey, which convert() would clip to white
        image = Image.fromarray(_to_8_bits(np.asarray(image)))
    if image.mode == "F":
        raise UnusableImageError("floating-point pixels; save it with 8 or 16 bits")
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))


def _with_low_bits(photo: str | Path | bytes, pixels: Pixels) -> Pixels:
    """Decode 16-bit colour again: Pillow keeps the high byte, which is dark in a 12-bit picture."""
    data = np.frombuffer(photo if isinstance(photo, bytes) else Path(photo).read_bytes(), np.uint8)
    deep = cv2.imdecode(data, cv2.IMREAD_ANYDEPTH | cv2.IMREAD_COLOR_RGB)
    return _to_8_bits(deep) if deep is not None and deep.dtype == np.uint16 else pixels


def _to_8_bits(values: NDArray[np.integer]) -> Pixels:
    white = next((white for white in _WHITES if values.max() <= white), _WHITES[-1])
    return np.asarray((values / (white / 255)).round().clip(0, 255), np.uint8)

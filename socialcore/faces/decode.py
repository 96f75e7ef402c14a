"""Any ordinary image file to upright 8-bit RGB."""

import io
from pathlib import Path

import numpy as np
import pillow_heif
from PIL import Image, ImageOps, UnidentifiedImageError

from socialcore.arrays import Pixels
from socialcore.errors import SocialcoreError

MAX_MEGAPIXELS = 120
# Pillow hands some formats (EPS) to other programs, so only photo formats are tried.
FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "HEIF", "AVIF", "BMP", "GIF", "PPM")

Photo = str | Path | bytes | Pixels | Image.Image

pillow_heif.register_heif_opener()


class UnusableImageError(SocialcoreError):
    """One image cannot be used. The message is its status; other images go on."""


def decode(photo: Photo) -> Pixels:
    """(height, width, 3) RGB from a path, a file's bytes, a PIL image or an RGB array."""
    try:
        if isinstance(photo, np.ndarray):
            return _to_rgb(_from_array(photo))
        if isinstance(photo, Image.Image):
            return _to_rgb(photo)
        if not (len(photo) if isinstance(photo, bytes) else Path(photo).stat().st_size):
            raise UnusableImageError("empty file")
        source = io.BytesIO(photo) if isinstance(photo, bytes) else photo
        with Image.open(source, formats=FORMATS) as image:
            return _to_rgb(image)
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
        image = Image.fromarray((np.asarray(image) / 257).round().clip(0, 255).astype(np.uint8))
    if image.mode == "F":
        raise UnusableImageError("floating-point pixels; save it with 8 or 16 bits")
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))

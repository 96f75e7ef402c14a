"""What the commands that take one photo and write a picture have in common."""

from collections.abc import Iterable
from pathlib import Path

from socialcore.arrays import Pixels
from socialcore.errors import SocialcoreError
from socialcore.faces.align import find_faces
from socialcore.faces.decode import UnusableImageError, decode
from socialcore.faces.frame import Face


def open_photo(photo: Path) -> tuple[Pixels, Face]:
    """The upright photo and its largest face."""
    if photo.is_dir():
        raise SocialcoreError(f"{photo} is a folder. Name one photo.")
    try:
        pixels = decode(photo)
        return pixels, find_faces(pixels)[0]
    except UnusableImageError as error:
        raise SocialcoreError(f"{photo}: {error}.") from None


def check_outputs(photo: Path, outputs: Iterable[Path]) -> None:
    for output in outputs:
        if output.is_dir() or output.suffix.lower() not in (".jpg", ".jpeg", ".png"):
            raise SocialcoreError(f"The output {output} must be a file that ends in .png or .jpg.")
        if output.exists() and output.samefile(photo):
            raise SocialcoreError(f"{output} is the photo itself. Choose another --output.")

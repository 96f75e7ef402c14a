"""Which image each `.tem` file belongs to."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from socialcore.common.errors import SocialcoreError
from socialcore.common.files import list_files
from socialcore.common.messages import listed
from socialcore.ratings import names


def match_templates(folder: Path, images: Iterable[Path]) -> dict[Path, Path]:
    """The template of each image that has one: its namesake, and then the nearest by folders."""
    by_name = defaultdict(list)
    for file in list_files(folder):
        if file.suffix.lower() == ".tem":
            by_name[names.bare(file.stem)].append(file)
    images = list(dict.fromkeys(images))
    pairs = [(image, file) for image in images for file in by_name[names.bare(image.name)]]
    found: dict[Path, Path] = {}
    taken: dict[Path, tuple[int, Path]] = {}
    for image, file in sorted(pairs, key=lambda pair: -_shared_folders(*pair)):
        depth = _shared_folders(image, file)
        rivals = [taken[path] for path in (image, file) if path in taken]
        if not rivals:
            found[image], taken[image], taken[file] = file, (depth, file), (depth, image)
        elif all(other == depth for other, _ in rivals):
            raise SocialcoreError(
                f"It is unclear which template goes with which image among {image}, {file} and "
                f"{rivals[0][1]}. Keep templates in subfolders named like the images'."
            )
    if not found:
        raise SocialcoreError(
            f"{folder} holds no .tem file named after an image, as "
            f"{listed([f'{image.stem}.tem' for image in images[:1]])} would be."
        )
    return found


def _shared_folders(image: Path, template: Path) -> int:
    pairs = zip(image.absolute().parents, template.absolute().parents, strict=False)
    same = [names.fold(a.name) == names.fold(b.name) for a, b in pairs]
    return [*same, False].index(False)

"""Which image each `.tem` file belongs to."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from os.path import commonprefix
from pathlib import Path

import pandas as pd

from socialcore.common.errors import SocialcoreError
from socialcore.common.files import list_files
from socialcore.common.messages import listed
from socialcore.faces.templates import KINDS, read_template
from socialcore.ratings import names


def match_templates(folder: Path, images: Iterable[Path]) -> dict[Path, Path]:
    """Return the template of each image that has one: of its namesakes, the nearest by folders."""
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
            found[image] = file
            taken[image] = (depth, file)
            taken[file] = (depth, image)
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


def study_templates(
    folder: Path | None, images: Path, matches: pd.DataFrame, notes: list[str]
) -> tuple[dict[str, str], str | None]:
    """Return the template of each image in use that has one, and their kinds in words."""
    if folder is None:
        return {}, None
    found = match_templates(folder.absolute(), [images / file for file in matches["file"] if file])
    used = matches["file"][matches["status"] == "ok"]
    templates = {file: found[images / file] for file in used if images / file in found}
    kinds = Counter(KINDS[len(read_template(file))] for file in templates.values())
    words = " and ".join(f"{kind} for {n:,} of {len(used):,} faces" for kind, n in kinds.items())
    rest = " The other faces have dlib's." if len(templates) < len(used) else ""
    notes.append(f"Landmarks come from {words or 'no template'}.{rest}")
    return {file: str(template) for file, template in templates.items()}, words or None


def _shared_folders(*files: Path) -> int:
    """Return how many folders have the same names, going up from the two files."""
    upwards = [[names.fold(up.name) for up in file.absolute().parents] for file in files]
    return len(commonprefix(upwards))  # noqa: RUF071

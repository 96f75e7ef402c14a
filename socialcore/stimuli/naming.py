"""The names of stimuli: each is its photo's, and no two photos share one on any file system."""

import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from itertools import chain, count
from pathlib import Path

from socialcore.common.errors import SocialcoreError
from socialcore.faces.photo_sets import Paths, as_paths, distinct_photos, relative_names
from socialcore.stimuli.pictures import PICTURE_SUFFIXES

MANIFEST = "manifest.csv"


def manifest_in(folder: Path) -> Path:
    """Return an output folder's manifest. Refuses a name that is a file's."""
    if not folder.is_dir() and (folder.exists() or folder.suffix.lower() in PICTURE_SUFFIXES):
        raise SocialcoreError(
            f"For several pictures `output` is a folder, but {folder} is the name of a file."
        )
    return folder / MANIFEST


def methods_beside(manifest: Path) -> Path:
    """Return a manifest's methods file: methods.txt, or me-methods.txt for me.csv."""
    return manifest.with_name(
        "methods.txt" if manifest.name == MANIFEST else f"{manifest.stem}-methods.txt"
    )


def photos_for(photos: Paths, folder: Path) -> list[Path]:
    """Return each photo once, without those of an output folder that lies among them."""

    def is_inside(path: Path) -> bool:
        return path.resolve().is_relative_to(folder.resolve())

    given = as_paths(photos)
    if any(map(is_inside, given)):
        raise SocialcoreError(f"{folder} holds photos to be edited. Choose another `output`.")
    if found := [photo for photo in distinct_photos(given) if not is_inside(photo)]:
        return found
    raise SocialcoreError(f"There are no images in {', '.join(map(str, given))}.")


def folded(name: str) -> str:
    """Return the name as a file system sees it that ignores case, and how accents are spelt."""
    return unicodedata.normalize("NFC", name).casefold()


def name_photos(
    photos: Collection[Path], endings: Collection[str], earlier: Mapping[Path, str]
) -> dict[Path, str]:
    """Return each photo's name, which no ending makes equal to another's with any ending.

    It is the `earlier` one, or else the first that is free of `a`, `a.jpg`, `a.jpg-2` and so on.
    """

    def files(*names: str) -> set[str]:
        return {folded(name + ending) for name in names for ending in endings}

    whole = relative_names(photos)
    short = {photo: name.removesuffix(photo.suffix) for photo, name in whole.items()}
    uses = Counter(map(folded, short.values()))
    names = dict(earlier)
    taken = files(*names.values())
    for photo in sorted(whole.keys() - names, key=whole.__getitem__):
        plain = [short[photo]] if uses[folded(short[photo])] == 1 else []
        choices = chain(plain, [whole[photo]], (f"{whole[photo]}-{n}" for n in count(2)))
        names[photo] = next(name for name in choices if taken.isdisjoint(files(name)))
        taken |= files(names[photo])
    return names


def step_names(levels: Iterable[float]) -> dict[float, str]:
    """Return the levels in order, to three digits, each as it stands in a file's name: `+0.5`."""
    rounded = {float(f"{round(level, 9):.3g}") + 0 for level in levels}
    return {level: f"{level:+g}" for level in sorted(rounded)}

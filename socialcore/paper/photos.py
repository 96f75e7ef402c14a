"""The photos that networks are trained on, and who is in them. Standard library only."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from socialcore.common.errors import SocialcoreError
from socialcore.common.files import list_images

# With fewer, the validation or the test faces would hold one person and so no pair of two.
MIN_PEOPLE = 10


def list_photos(folders: Sequence[str], identity: str | None) -> dict[Path, str]:
    """Return each photo's person: what `identity` finds in its path, or "" if it finds nothing.

    Without `identity`, every photo is a person of its own.
    """
    try:
        pattern = re.compile(identity or "")
    except re.error as error:
        raise SocialcoreError(f"`training.identity` is not a valid pattern: {error}.") from error
    photos = {}
    for folder in (Path(name).expanduser().absolute() for name in folders):
        if not (paths := list_images(folder)):
            raise SocialcoreError(f"{folder} holds no images. Correct `training.images`.")
        for path in paths:
            match = pattern.search(path.relative_to(folder).as_posix())
            person = match[min(1, pattern.groups)] if match else ""
            photos[path] = (person or "") if identity else str(path)
    if not any(photos.values()):
        example = path.relative_to(folder).as_posix()
        raise SocialcoreError(f"`training.identity` ({identity}) matches no path like {example}.")
    return photos


def lack_of_pairs(people: Iterable[str]) -> str | None:
    """Return why these photos cannot train the Siamese network, or None if they can."""
    found = sum(count > 1 for person, count in Counter(people).items() if person)
    if found >= MIN_PEOPLE:
        return None
    return (
        f"The Siamese network needs {MIN_PEOPLE} people with two or more photos each, and its "
        f"training photos have {found}. Set `training.images` to folders of such photos, and "
        "`training.identity` to a pattern that finds the person in a file's path."
    )

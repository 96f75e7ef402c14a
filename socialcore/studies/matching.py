"""Finding each rated face's image."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

import pandas as pd

from socialcore.common.errors import SocialcoreError
from socialcore.common.files import image_names
from socialcore.common.messages import listed
from socialcore.ratings import names
from socialcore.ratings.photos import ImageIndex


def match_images(
    spellings: Mapping[str, Sequence[str]], files: Iterable[str], folder: object
) -> dict[str, str]:
    """Return the image of each face that has one. No face has two, and no image has two faces."""
    # Ids without any folder cannot say whether they mean a.jpg or smiling/a.jpg.
    index = ImageIndex(files, paths_are_whole=any("/" in face for face in spellings))
    owners: dict[str, str] = {}
    for face, known_as in spellings.items():
        found = next(filter(None, map(index.find, known_as)), [])
        if len(found) > 1:
            raise SocialcoreError(
                f"Face '{face}' could be several images in {folder}: {listed(found)}. If only "
                "one folder was rated, give that folder as `images`. Otherwise, write each "
                "photo's full file name in the ratings."
            )
        if found and owners.setdefault(found[0], face) != face:
            raise SocialcoreError(
                f"Faces '{owners[found[0]]}' and '{face}' are both the image {found[0]} in "
                f"{folder}. Give each face one id and its own image."
            )
    return {face: file for file, face in owners.items()}


def list_matches(
    spellings: Mapping[str, Sequence[str]], folder: Path, exclude: Sequence[str] = ()
) -> pd.DataFrame:
    """Return `face`, `file` and `status` of every image and rated id, in natural order."""
    files = image_names(folder)
    found = match_images(spellings, files, folder)
    rows = [
        [face, found.get(face, ""), "ok" if face in found else "no image"] for face in spellings
    ]
    for file in sorted(set(files) - set(found.values())):
        rows.append([f"./{file}" if file in spellings else file, file, "no rating"])
    matches = pd.DataFrame(rows, columns=["face", "file", "status"])
    if exclude:
        find_face = face_finder(matches)
        if unknown := [name for name in exclude if not find_face(name)]:
            raise SocialcoreError(
                f"`exclude` lists '{unknown[0]}', which is not the id of one face. Ids look like "
                f"{listed(matches['face'], 3)}; put quotes around those with leading zeros."
            )
        matches.loc[matches["face"].isin(map(find_face, exclude)), "status"] = "excluded"
    order = sorted(matches.index, key=lambda row: names.natural(rows[row][0]))
    return matches.loc[order].reset_index(drop=True)


def face_finder(matches: pd.DataFrame) -> Callable[[str], str | None]:
    """Return a function from a face's id or its image's name to that one face, or else None."""
    by_id = {names.fold(face): face for face in matches["face"]}
    by_file = dict(zip(matches["file"], matches["face"], strict=True))
    index = ImageIndex(filter(None, by_file))

    def find_face(name: str) -> str | None:
        files = index.find(name)
        return by_id.get(names.fold(name)) or (by_file[files[0]] if len(files) == 1 else None)

    return find_face


def match_notes(matches: pd.DataFrame) -> list[str]:
    """Return notes on the faces and images that are not used."""
    kinds = {
        "no image": "Rated ids with no image",
        "no rating": "Images with no rating",
        "excluded": "Faces excluded in the config",
    }
    found = {kinds[status]: matches["face"][matches["status"] == status] for status in kinds}
    return [f"{kind}: {len(ids):,} ({listed(ids)})." for kind, ids in found.items() if len(ids)]

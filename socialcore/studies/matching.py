"""Finding each rated face's image."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import pandas as pd

from socialcore.common.errors import SocialcoreError
from socialcore.common.files import list_images
from socialcore.common.messages import listed
from socialcore.ratings import names

_LONDON = re.compile(r"(\d{3})_\d\d")  # person and view
_CHICAGO = re.compile(r"cfd-([a-z]{2})-(\d+)-(\d+(?:-\d)?)-n")  # the neutral image is the rated one


class ImageIndex:
    """Images by every name that a rating table may call them."""

    def __init__(self, files: Iterable[str]) -> None:
        self._exact: dict[str, list[str]] = defaultdict(list)
        self._published: dict[str, list[str]] = defaultdict(list)
        self._folders: set[str] = set()
        for file in files:
            self._folders.update(names.fold(file).split("/")[:-1])
            for tail in _tails(names.fold(file)):
                self._exact[tail].append(file)
                self._exact[names.without_suffix(tail)].append(file)
            for name in _published_ids(names.bare(file)):
                self._published[name].append(file)

    def find(self, spelling: str) -> list[str]:
        """Return the images that fit a name most exactly."""
        name = names.fold(spelling)
        for tail in _tails(name):
            if found := self._exact.get(tail) or self._exact.get(names.without_suffix(tail)):
                return found
            if "/" in tail and tail.partition("/")[0] in self._folders:
                return []  # its own folder is here, so a namesake in another is not it
        stem = names.bare(name)
        digits = stem[1:] if re.match(r"x\d", stem) else stem  # R puts an X before a number
        return self._exact.get(digits) or self._published.get(digits, [])


def _tails(path: str) -> Iterator[str]:
    parts = path.split("/")
    return ("/".join(parts[start:]) for start in range(len(parts)))


def _published_ids(stem: str) -> list[str]:
    if london := _LONDON.fullmatch(stem):
        return [london[1]]
    if chicago := _CHICAGO.fullmatch(stem):
        group, person, shot = chicago.groups()
        return [f"{group}-{person}", f"{group}{person}-{shot}", f"{group}-{person}-{shot}"]
    return []


def match_images(
    spellings: Mapping[str, Sequence[str]], files: Iterable[str], folder: object
) -> dict[str, str]:
    """Return the image of each face that has one. No face has two, and no image has two faces."""
    index = ImageIndex(files)
    owners: dict[str, str] = {}
    for face, known_as in spellings.items():
        found = next(filter(None, map(index.find, known_as)), [])
        if len(found) > 1:
            raise SocialcoreError(
                f"Face '{face}' could be several images in {folder}: {listed(found)}. "
                "Point `images` at the folder of the rated ones, remove the others, or give "
                "the full file name in the ratings."
            )
        if found and owners.setdefault(found[0], face) != face:
            raise SocialcoreError(
                f"Faces '{owners[found[0]]}' and '{face}' are both the image {found[0]} in "
                f"{folder}. Give each face one id and its own image."
            )
    return {face: file for file, face in owners.items()}


def coverage_notes(unmatched: Sequence[str], unrated: Sequence[str], matched: int) -> list[str]:
    """Return what is left over on each side, with a warning where it suggests a misread id."""
    sides = {"Rated ids with no image": unmatched, "Images with no rating": unrated}
    notes = [f"{side}: {len(ids):,} ({listed(ids)})." for side, ids in sides.items() if ids]
    if len(unmatched) > matched:
        notes.append("Warning: most ids match no image. Check the face column and the folder.")
    elif len(unrated) >= matched:
        notes.append(
            "Warning: there are far fewer rated faces than images. If all were rated, the face's "
            "id may be spread over several columns."
        )
    return notes


def image_names(folder: Path) -> list[str]:
    """Return the path of each image within a folder, which must hold some."""
    if files := list_images(folder):
        return [file.relative_to(folder).as_posix() for file in files]
    raise SocialcoreError(f"{folder} is no folder of images.")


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
        files = index.find(names.as_path(name))
        return by_id.get(names.fold(name)) or (by_file[files[0]] if len(files) == 1 else None)

    return find_face


def match_notes(matches: pd.DataFrame) -> list[str]:
    """Return notes on the faces and images that are not used."""
    unmatched, unrated, excluded, matched = (
        list(matches["face"][matches["status"] == status])
        for status in ("no image", "no rating", "excluded", "ok")
    )
    notes = coverage_notes(unmatched, unrated, len(matched) + len(excluded))
    if excluded:
        notes.append(f"Faces excluded in the config: {len(excluded):,} ({listed(excluded)}).")
    return notes


def check_images(spellings: Mapping[str, Sequence[str]], folder: Path) -> list[str]:
    """Return notes on how a rating file's faces match a folder's images."""
    matches = list_matches(spellings, folder)
    if not (count := (matches["status"] == "ok").sum()):
        raise SocialcoreError(
            f"No rated id ({listed(spellings, 3)}) matches an image in {folder} "
            f"({listed(filter(None, matches['file']), 3)}). Ids are text, so 001 is not 1. "
            "Check which column names the faces."
        )
    return [f"Faces with an image: {count:,}.", *match_notes(matches)]

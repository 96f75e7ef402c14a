"""Finding the faces that can be chosen, their identities and their photos."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from socialcore.common.errors import SocialcoreError
from socialcore.common.files import list_images
from socialcore.common.messages import listed
from socialcore.ratings import names
from socialcore.stimuli.selection.sources import Joined, match_ids


def find_photos(joined: Joined, folder: Path | None) -> dict[str, Path]:
    """Find each face's photo in `folder`, or else among the paths that a table lists."""
    if folder:
        if not (files := [image.relative_to(folder).as_posix() for image in list_images(folder)]):
            raise SocialcoreError(f"{folder} is no folder of images.")
        return {face: folder / f for face, f in match_ids(joined.faces, files, str(folder)).items()}
    for source in joined.sources:
        if files := [f for f in source.faces if names.is_image(f) and Path(f).is_file()]:
            return {
                face: Path(f) for face, f in match_ids(joined.faces, files, source.name).items()
            }
    return {}


def filter_candidates(
    pool: pd.DataFrame,
    joined: Joined,
    where: Mapping[str, str | Sequence[str]],
    files: Mapping[str, Path] | None,
    notes: list[str],
) -> pd.DataFrame:
    """Keep the faces that pass `where` and have a photo and every value. Note who is left out."""
    tests = {}
    for name, wanted in where.items():
        values = list(map(str, wanted)) if isinstance(wanted, list | tuple) else [str(wanted)]
        texts = joined.column(name, as_text=True).fillna("").map(str).map(names.fold)
        for value in values:
            if names.fold(value) not in set(texts):
                raise SocialcoreError(
                    f"No face has '{value}' in '{name}'. It holds {listed(texts.unique())}."
                )
        tests[f"another {name}"] = texts.isin(map(names.fold, values))
    if files is not None:
        tests["no photo"] = pd.Series(pool.index.isin(list(files)), pool.index)
    tests |= {f"no value of {name}": pool[name].notna() for name in pool}
    for reason, passed in tests.items():
        if len(out := pool.index[~passed[pool.index]]):
            notes.append(f"Left out for {reason}: {len(out):,} ({listed(out, 3)}).")
        pool = pool.drop(out)
    return pool


def find_identities(joined: Joined, identity: str | None, notes: list[str]) -> pd.Series:
    usual = (name for name in ("person", "identity") if joined.find(name))
    if (identity := identity or next(usual, None)) is None:
        notes.append("Each face counts as another person. If some are not, set --identity.")
        return pd.Series("", joined.faces)
    if joined.find(identity):
        found = joined.column(identity, as_text=True).fillna("")
    else:
        try:
            pattern = re.compile(identity)
        except re.error as error:
            raise SocialcoreError(f"'{identity}' is no column and no pattern: {error}.") from error
        hits = (pattern.search(f if "/" in identity else Path(f).name) for f in joined.faces)
        texts = [(hit[min(pattern.groups, 1)] or "") if hit else "" for hit in hits]
        if not any(texts):
            raise SocialcoreError(f"'{identity}' is neither a column nor a pattern in any id.")
        found = pd.Series(texts, joined.faces)
    notes.append(f"Each person is used once, by '{identity}'.")
    if unknown := (found == "").sum():
        notes[-1] += f" Faces without one count as people of their own: {unknown:,}."
    return found

"""A manipulation check: how people's ratings of a manifest's pictures change from step to step."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd
from scipy.special import stdtrit

from socialcore.common.errors import SocialcoreError
from socialcore.common.messages import listed, log
from socialcore.ratings import names
from socialcore.ratings.photos import ImageIndex
from socialcore.ratings.read import Ratings
from socialcore.studies.identity import read_manifest
from socialcore.studies.traits import counterparts

COLUMNS = [
    *("edited", "step", "against", "trait", "role"),
    *("faces", "change", "change_low", "change_high"),
]
_SPELLINGS = {"gender": "sex", "smile": "happy", "smiling": "happy"}


def check_manipulation(path: Path, ratings: Ratings, like: Mapping[str, str]) -> pd.DataFrame:
    """Return the mean rated change at each step, within faces, with its 95% interval over them."""
    manifest = read_manifest(path).drop_duplicates("file")
    is_short = manifest.get("reached", manifest["file"]).str.upper() == "FALSE"
    if is_short.any():
        log.warning(
            f"These are left out, as they fell short of their level: {is_short.sum():,} pictures."
        )
    manifest = manifest[~is_short]
    steps = _steps(manifest, path)
    rated = _by_face_and_step(ratings, manifest, steps)
    cells = (cell.replace(" (not measured)", "") for cell in manifest.get("held", []))
    held = [name for cell in cells for name in cell.split("; ") if name]
    counterpart = _counterparts(list(rated), [*steps, *held], like)
    rows = []
    for edited in steps:
        levels = rated.index.unique(edited).sort_values()
        base = 0.0 if 0 in levels else levels[0]
        for step in levels.drop(base):
            change = rated.xs(step, level=edited) - rated.xs(base, level=edited)
            # In a grid, each face's change is its mean over the other traits' levels.
            for trait, changes in change.groupby(level="").mean().items():
                role = "held" if trait in counterpart else "other"
                if counterpart.get(str(trait)) == edited:
                    role = "edited"
                rows.append([edited, step, base, trait, role, *_summary(changes.dropna())])
    table = pd.DataFrame(rows, columns=COLUMNS)
    if not table["faces"].any():
        raise SocialcoreError(f"No face of {path} has been rated at two of its steps.")
    return table


def _by_face_and_step(
    ratings: Ratings, manifest: pd.DataFrame, steps: pd.DataFrame
) -> pd.DataFrame:
    """Return the mean ratings, indexed by the face (a level without a name) and by `steps`."""
    files = manifest["file"].map(names.as_path)
    pictures = steps.set_axis(files)
    faces = manifest["source"].map(names.as_path) + manifest.get("target", "")  # or morphed pairs
    pictures.insert(0, "", faces.to_numpy())
    if steps.shape[1] == 1 and (steps != 0).all(axis=None):  # the photos themselves are step 0
        sources = faces.unique()
        originals = pd.DataFrame({"": sources, steps.columns[0]: 0.0}, sources)
        pictures = pd.concat([pictures, originals])
    rated = _by_file(ratings, list(pictures.index), set(files))
    is_made = rated.index.isin(files)
    made = pictures.loc[rated.index[is_made]]
    lacking = sorted(set(made[""]) - set(rated.index))
    if lacking and not is_made.all() and made[steps.columns[0]].nunique() > 1:
        log.warning(
            "The source photos are not step 0 of the comparison, because some of them were not "
            f"rated: {listed(lacking)}."
        )
        rated = rated[is_made]
    return rated.groupby([column for _, column in pictures.loc[rated.index].items()]).mean()


def _counterparts(
    rated: list[str], controlled: list[str], like: Mapping[str, str]
) -> dict[str, str]:
    """Return, for each rated trait that was edited or held, its name in the manifest."""
    known = [_SPELLINGS.get(name, name) for name in dict.fromkeys(controlled)]
    paired = counterparts(rated, [*known, *_SPELLINGS], like)
    paired = {trait: _SPELLINGS.get(name, name) for trait, name in paired.items()}
    if unrated := [name for name in known if name not in [*paired.values(), "transform", "morph"]]:
        log.warning(
            f"These traits were not rated, and so are not checked: {', '.join(unrated)}. If they "
            "were rated under other names, pair those with `like`."
        )
    return {trait: name for trait, name in paired.items() if name in known}


def _steps(manifest: pd.DataFrame, path: Path) -> pd.DataFrame:
    """Return each picture's level of each edited trait."""
    for mode in ("by", "strength"):
        levels = manifest.filter(regex=f"^{mode}(_|$)").replace(",", ".", regex=True)
        levels = levels.apply(pd.to_numeric, errors="coerce")
        if levels.size and levels.notna().all(axis=None):
            kinds = manifest.get(
                "trait", pd.Series("morph" if "target" in manifest else "transform")
            )
            if kinds.nunique() > 1:
                raise SocialcoreError(
                    f"{path} joins edits of several traits. Check each trait's edits separately."
                )
            return levels.rename(columns=lambda name: name[len(mode) + 1 :] or kinds.iloc[0])  # noqa: B023
    raise SocialcoreError(f"{path} has no picture at a level of `by` or `strength` to compare.")


def _by_file(ratings: Ratings, files: list[str], made: set[str]) -> pd.DataFrame:
    """Return the mean ratings by file. A name that fits a source and its edit means the edit."""
    index = ImageIndex(files)
    faces: dict[str, str] = {}
    for face in ratings.means.index:
        found = next(filter(None, map(index.find, ratings.spellings[face])), [])
        found = [file for file in found if file in made] or found
        if len(found) > 1 or (found and faces.setdefault(found[0], face) != face):
            raise SocialcoreError(
                f"It is unclear whether the rated '{face}' is {listed(found)}. "
                "Name each picture with its folder in the ratings."
            )
    if not faces:
        raise SocialcoreError(
            f"No rated id ({listed(ratings.means.index, 3)}) is a picture of the manifest "
            f"({listed(files, 3)})."
        )
    if unknown := len(ratings.means) - len(faces):
        log.warning(
            f"These are left out, as the manifest does not list them: {unknown:,} rated pictures."
        )
    return ratings.means.loc[list(faces.values())].set_axis(list(faces))


def _summary(changes: pd.Series) -> tuple[float, ...]:
    """Return the count, the mean and its 95% interval."""
    count = len(changes)
    mean = changes.mean()
    margin = stdtrit(count - 1, 0.975) * changes.sem()
    return count, mean, mean - margin, mean + margin

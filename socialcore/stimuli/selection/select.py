"""From candidates to matched groups of faces, with their balance, their copies and a sheet."""

import math
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from socialcore.common.errors import SocialcoreError
from socialcore.common.files import atomic
from socialcore.common.progress import track
from socialcore.faces.photo_sets import relative_names
from socialcore.models.vocabulary import find_trait
from socialcore.scoring.scorer import Scorer
from socialcore.stimuli.pictures import SHEET_FACES, photo_tile, write_sheet
from socialcore.stimuli.selection.candidates import Candidates
from socialcore.stimuli.selection.solve import Match, Problem, solve, suggest_changes

TOLERANCE = 0.1
_TILE = 176

Tolerance = float | Literal["exact"] | None


@dataclass(frozen=True)
class Selection:
    """The groups of faces that `select` returns.

    Attributes
    ----------
    faces : pandas.DataFrame
        `face`, `group`, then the columns used. The highest group and face come first.
    balance : pandas.DataFrame
        `column`, each group's mean (or a category's count), and `difference`: the largest between
        two groups, in standard deviations of the candidates. With two, it is high minus low.
        Every column of names or codes in the tables, such as sex, is counted, matched or not.
    optimal : bool
        False if time ran out before the choice was shown to be the best.
    files : dict of str to Path
        The photo of each chosen face, where it is known.
    notes : list of str
        Which faces were left out and why, and any warnings.

    Examples
    --------
    >>> socialcore.select("ratings.csv", "trustworthy", 10, match=["age"]).balance
    """

    faces: pd.DataFrame
    balance: pd.DataFrame
    optimal: bool
    files: dict[str, Path]
    notes: list[str]


def choose(
    candidates: Candidates,
    tolerances: Mapping[str, Tolerance],
    count: int,
    levels: int | None,
    apart: bool,
    scorer: Scorer | None,
    time_limit: float,
) -> Selection:
    """Return the groups that differ most in the candidates' first column. See `select`."""
    pool = candidates.pool
    trait = pool.columns[0]
    labels = [str(level + 1) for level in range(levels)] if levels else ["low", "high"]
    groups = len(labels)
    if not pd.api.types.is_numeric_dtype(pool[trait]):
        raise SocialcoreError(f"'{trait}' holds text, so no face is high or low in it.")
    if (available := len(set(candidates.people))) < groups * count:
        raise SocialcoreError(
            f"{groups} groups of {count} take {groups * count} people, and there are {available}. "
            + " ".join(candidates.notes)
        )
    if pool[trait].nunique() < 2:
        raise SocialcoreError(f"'{trait}' is the same for every face.")
    categories = [name for name in tolerances if _is_category(pool[name], tolerances[name])]
    standard = _standardised(pool.drop(columns=categories), scorer)
    matches = {
        n: _match(standard.get(n, pool[n]), t, n in categories) for n, t in tolerances.items()
    }
    groupings = pool[categories].join(candidates.groupings([trait, *categories]))
    problem = Problem(standard[trait].to_numpy(), candidates.people, matches, count, groups, apart)
    members, gap = solve(problem, time_limit)
    if members is None:
        cause = f"None was found in {time_limit:g} s" if gap else "There is no such choice"
        raise SocialcoreError(
            f"{cause}: {groups} matched groups of {count} from {len(pool):,} faces. "
            + suggest_changes(problem, time_limit)
        )
    chosen = {
        label: pool.iloc[rows].sort_values(trait, ascending=False, kind="stable")
        for label, rows in zip(labels[::-1], members[::-1], strict=True)
    }
    table = pd.concat(chosen).rename(columns={"face": "face (column)", "group": "group (column)"})
    table = table.swaplevel().reset_index(names=["face", "group"])
    files = {candidates.ids[f]: candidates.files[f] for f in table["face"] if f in candidates.files}
    table["face"] = table["face"].map(candidates.ids)
    notes = candidates.notes + _quality_notes(list(chosen.values()), problem, trait, gap)
    balance, unequal = _balance(chosen, standard, groupings)
    return Selection(table, balance, not gap, files, notes + unequal)


def _is_category(values: pd.Series, tolerance: Tolerance) -> bool:
    if tolerance == "exact" or not pd.api.types.is_numeric_dtype(values):
        return True
    return tolerance is None and values.nunique() <= 2 and bool((values % 1 == 0).all())


def _match(values: pd.Series, tolerance: Tolerance, category: bool) -> Match:
    if category and tolerance not in (None, "exact"):
        raise SocialcoreError(f"'{values.name}' holds text, which takes no tolerance.")
    if category:
        return Match(pd.get_dummies(values, dtype=float).to_numpy().T, 0.0)
    tolerance = TOLERANCE if tolerance is None else tolerance
    if isinstance(tolerance, str) or not 0 <= tolerance < math.inf:
        raise SocialcoreError(f"The tolerance of '{values.name}' must be 0 or more, or exact.")
    return Match(values.to_numpy()[None], tolerance)


def _standardised(pool: pd.DataFrame, scorer: Scorer | None) -> pd.DataFrame:
    """Return the columns in standard deviations: the model's for its traits, or else their own."""
    spreads = pool.std().where(pool.nunique() > 1, math.inf)
    if scorer:
        model = scorer.model
        traits = {name: find_trait(name.rpartition(":")[2], model.all_traits) for name in pool}
        if not any(traits.values()):
            raise SocialcoreError("`model` has none of these columns as a trait. Leave it out.")
        spreads.update({name: model.summary(trait).sd for name, trait in traits.items() if trait})
    return (pool - pool.mean()) / spreads


def _balance(
    chosen: Mapping[str, pd.DataFrame], standard: pd.DataFrame, groupings: pd.DataFrame
) -> tuple[pd.DataFrame, list[str]]:
    """Return each group's means and counts, and a warning for each column of unequal counts."""
    rows = []
    for name in standard:
        means = {label: faces[name].mean() for label, faces in chosen.items()}
        z = [standard[name][faces.index].mean() for faces in chosen.values()]
        difference = z[0] - z[1] if len(chosen) == 2 else np.ptp(z)
        rows.append({"column": name, **means, "difference": difference})
    unequal = []
    for name in groupings:
        tallies = {k: groupings[name][faces.index].value_counts() for k, faces in chosen.items()}
        counts = pd.DataFrame(tallies).fillna(0)
        rows += [{"column": f"{name} = {value}", **row} for value, row in counts.iterrows()]
        if counts.nunique(axis=1).max() > 1:
            unequal.append(
                f"Warning: the groups differ in '{name}'. "
                f"`match={ {name: 'exact'} }` prevents that."
            )
    return pd.DataFrame(rows), unequal


def _quality_notes(
    chosen: Sequence[pd.DataFrame], problem: Problem, trait: str, gap: float
) -> list[str]:
    notes = [f"This is the best choice among {len(problem.trait):,} faces."]
    if gap:
        better = f"part the groups by at most {gap:.3f} SD more"
        if problem.groups > 2:
            better = (
                f"bring the mean squared miss of the levels down by {gap / problem.groups:.3f} SD²"
            )
        notes = [
            "Time ran out. These groups are matched as you asked, but the best choice could "
            f"{better}."
        ]
    if any(a[trait].min() < b[trait].max() for a, b in pairwise(chosen)):
        notes.append(f"Warning: the groups overlap in '{trait}'. `apart=True` prevents that.")
    return notes


def copy_photos(selection: Selection, folder: Path) -> None:
    """Copy the photos into a subfolder for each group."""
    names = relative_names(_files(selection))
    for (file, name), group in zip(names.items(), selection.faces["group"], strict=True):
        with atomic(folder / group / name) as scratch:
            shutil.copyfile(file, scratch)


def write_chosen_sheet(selection: Selection, path: Path) -> None:
    """Draw the whole photos, as raters will see them. Each group starts a row."""
    trait = selection.faces.columns[2]
    groups = selection.faces.assign(_file=_files(selection)).groupby("group", sort=False)
    count = min(len(selection.faces), SHEET_FACES) // len(groups)
    columns = math.ceil(count / math.ceil(count / 10))
    tiles = []
    for group, faces in track(groups, "Drawing the sheet"):
        for face, value, file in faces[["face", trait, "_file"]].to_numpy()[:count]:
            tiles.append((photo_tile(file, _TILE), f"{face}\n{group}: {value:.3g}"))
        tiles += [(np.full_like(tiles[0][0], 255), "")] * (-count % columns)
    title = f"Chosen by {trait}. A rating or score is raters' impression, not what anyone is like."
    write_sheet(path, tiles, title, columns)


def _files(selection: Selection) -> list[Path]:
    if unknown := [face for face in selection.faces["face"] if face not in selection.files]:
        raise SocialcoreError(f"'{unknown[0]}' has no known photo. Name its folder in `images`.")
    return [selection.files[face] for face in selection.faces["face"]]

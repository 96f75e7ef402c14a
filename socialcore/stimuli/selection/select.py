"""`select`: from tables to groups of faces, and how well the groups are matched."""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from socialcore.common.errors import SocialcoreError
from socialcore.ratings import names
from socialcore.stimuli.selection.advice import suggest_changes
from socialcore.stimuli.selection.candidates import filter_candidates, find_identities, find_photos
from socialcore.stimuli.selection.solve import Match, Problem, solve
from socialcore.stimuli.selection.sources import AnyTable, Joined, read_source
from socialcore.studies.identity import number_people

TOLERANCE = 0.1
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


def select(
    tables: AnyTable | Sequence[AnyTable],
    trait: str,
    count: int,
    match: Sequence[str] | Mapping[str, Tolerance] = (),
    *,
    levels: int | None = None,
    apart: bool = False,
    where: Mapping[str, str | Sequence[str]] | None = None,
    identity: str | None = None,
    images: str | os.PathLike[str] | None = None,
    model: str | Path | None = None,
    time_limit: float = 30,
    encoding: str = "utf-8-sig",
) -> Selection:
    """Choose groups of faces that differ in one trait and are matched on other columns.

    Parameters
    ----------
    tables : path, DataFrame, or a sequence of them
        Rating files, or tables with a row a face, such as scores. They are joined by face.
    trait : str
        The column in which a high and a low group lie as far apart as they can.
    count : int
        Faces in each group.
    match : sequence of str, or mapping of str to tolerance
        Columns whose group means differ by at most 0.1 standard deviations, or by the tolerance.
        One of text, of two whole numbers, or mapped to "exact" has the same counts in each group.
    levels : int, optional
        Make this many evenly spaced groups, in place of high and low.
    apart : bool
        Take each group from its own half (third…) of the faces, so that none overlap.
    where : mapping of str to values, optional
        Consider only the faces with these values in these columns.
    identity : str, optional
        A column, or a regular expression over ids, that names each face's person. Each person is
        used once. By default, the column `person` or `identity`.
    images : path, optional
        Consider only the faces with a photo in this folder.
    model : str or path, optional
        The model that gave the scores. Its traits are then in its standard deviations, which for
        a ready model are among real adults. Otherwise they are the candidates'.
    time_limit : float
        Seconds after which the best choice so far is taken.
    encoding : str
        The files' text encoding.

    Returns
    -------
    Selection

    Examples
    --------
    >>> chosen = socialcore.select(["scores.csv", "faces.csv"], "happy", 10, match=["age", "sex"])
    >>> chosen.faces.groupby("group")["happy"].mean()
    """
    if count < 1 or (levels is not None and levels < 2) or not time_limit > 0:
        raise SocialcoreError("It takes a count of 1 or more, 2 or more levels, and some time.")
    listed = [tables] if isinstance(tables, str | os.PathLike | pd.DataFrame) else tables
    joined = Joined([read_source(t, n, encoding) for n, t in enumerate(listed, 1)], trait)
    match = [match] if isinstance(match, str) else match
    tolerances = dict(match) if isinstance(match, Mapping) else dict.fromkeys(match)
    if names.fold(trait) in map(names.fold, tolerances):
        raise SocialcoreError(f"The groups cannot both differ in '{trait}' and be matched on it.")
    notes: list[str] = []
    pool = pd.DataFrame({name: joined.column(name) for name in [trait, *tolerances]})
    if not pd.api.types.is_numeric_dtype(pool[trait]):
        raise SocialcoreError(f"'{trait}' holds text, so no face is high or low in it.")
    files = find_photos(joined, Path(images) if images else None)
    pool = filter_candidates(pool, joined, where or {}, files if images else None, notes)
    people = number_people(find_identities(joined, identity, notes)[pool.index])
    groups, available = levels or 2, len(set(people))
    if available < groups * count:
        raise SocialcoreError(
            f"{groups} groups of {count} take {groups * count} people, and there are {available}. "
            + " ".join(notes)
        )
    if pool[trait].nunique() < 2:
        raise SocialcoreError(f"'{trait}' is the same for every face.")
    categories = [name for name in tolerances if _is_category(pool[name], tolerances[name])]
    standard = _standardised(pool.drop(columns=categories), model)
    matches = {
        n: _match(standard.get(n, pool[n]), t, n in categories) for n, t in tolerances.items()
    }
    problem = Problem(standard[trait].to_numpy(), people, matches, count, groups, apart)
    members, gap = solve(problem, time_limit)
    if members is None:
        cause = f"None was found in {time_limit:g} s" if gap else "There is no such choice"
        raise SocialcoreError(
            f"{cause}: {groups} matched groups of {count} from {len(pool):,} faces. "
            + suggest_changes(problem, time_limit)
        )
    labels = [str(level + 1) for level in range(levels)] if levels else ["low", "high"]
    chosen = {
        label: pool.iloc[rows].sort_values(trait, ascending=False, kind="stable")
        for label, rows in reversed(list(zip(labels, members, strict=True)))
    }
    notes += _quality_notes(list(chosen.values()), problem, trait, gap)
    table = pd.concat(chosen).rename(columns={n: f"{n} (column)" for n in ("face", "group")})
    table, ids = table.reset_index(names=["group", "face"]), names.face_ids(joined.faces)
    files = {ids[face]: files[face] for face in table["face"] if face in files}
    table.insert(0, "face", table.pop("face").map(ids))
    return Selection(table, _balance(pool, chosen, standard), not gap, files, notes)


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


def _standardised(pool: pd.DataFrame, model: str | Path | None) -> pd.DataFrame:
    """Return the columns in standard deviations: the model's for its traits, or else their own."""
    spreads = pool.std().where(pool.nunique() > 1, math.inf)
    if model:
        from socialcore.api.models import load_model

        known = load_model(model).model
        spreads.update({trait: known.summary(trait).sd for trait in known.all_traits})
    return (pool - pool.mean()) / spreads


def _balance(
    pool: pd.DataFrame, chosen: Mapping[str, pd.DataFrame], standard: pd.DataFrame
) -> pd.DataFrame:
    rows = []
    for name, values in pool.items():
        if name not in standard:
            for value in values.unique():
                counts = {label: (faces[name] == value).sum() for label, faces in chosen.items()}
                if any(counts.values()):
                    rows.append({"column": f"{name} = {value}", **counts})
            continue
        means = {label: faces[name].mean() for label, faces in chosen.items()}
        z = [standard[name][faces.index].mean() for faces in chosen.values()]
        difference = z[0] - z[1] if len(chosen) == 2 else np.ptp(z)
        rows.append({"column": name, **means, "difference": difference})
    return pd.DataFrame(rows)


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
        notes = [f"Time ran out. The matches hold, and the best choice could {better}."]
    if any(a[trait].min() < b[trait].max() for a, b in pairwise(chosen)):
        notes.append(f"Warning: the groups overlap in '{trait}'. --apart prevents that.")
    return notes

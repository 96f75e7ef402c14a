"""A reading, applied and checked: the mean ratings and the trials behind them."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from html import escape
from itertools import takewhile
from typing import Any

import pandas as pd

from socialcore.config.study import Screening
from socialcore.errors import SocialcoreError
from socialcore.ratings import names
from socialcore.ratings.answers import about_faces, gather, having, relabel, spreads
from socialcore.ratings.checks import check
from socialcore.ratings.norms import credible
from socialcore.ratings.reading import Reading
from socialcore.ratings.screening import careless_raters, check_trials, without_leniency

TRIAL_COLUMNS = ["face", "trait", "rater", "rating", "repeat"]


@dataclass(frozen=True, repr=False, eq=False)
class Ratings:
    """A rating file as it is understood, as `read_ratings` returns it.

    Attributes
    ----------
    means : DataFrame
        A row a face and a column a trait, indexed by `face`.
    trials : DataFrame
        `face`, `trait`, `rater`, `rating` and `repeat`. Empty for a table of means.
    left_out : DataFrame
        `what` was left out (rows, columns or raters), the `count` and the `reason`.
    raters : DataFrame
        The columns that `rater_groups` names, as text, indexed by `rater`.
    reliability : dict
        For paired choices, each trait's split-half reliability.
    keys : dict
        The keys that repeat this reading exactly.
    """

    means: pd.DataFrame
    trials: pd.DataFrame
    spreads: pd.DataFrame
    """`face`, `trait`, `sd`, `n`, where a table of means gives a credible SD and count."""
    spellings: dict[str, list[str]]
    """The names under which each face's image may be found, the most exact first."""
    identities: dict[str, str]
    dropped_raters: dict[str, str]
    notes: list[str]
    reading: Reading
    raters: pd.DataFrame = field(
        default_factory=lambda: pd.DataFrame(index=pd.Index([], name="rater", dtype=str))
    )
    reliability: dict[str, float] = field(default_factory=dict)

    @property
    def source(self) -> str:
        return self.reading.table.source

    @property
    def keys(self) -> dict[str, Any]:
        return dict(self.reading.keys)

    @property
    def left_out(self) -> pd.DataFrame:
        table = self.reading.table
        rows = [("rows", count, reason) for count, reason in table.left_out]
        rows += [("columns", 1, f"'{table.name(c)}' is no rating") for c in self.reading.unread()]
        rows += [("raters", n, why) for why, n in Counter(self.dropped_raters.values()).items()]
        return pd.DataFrame(rows, columns=["what", "count", "reason"])

    def __repr__(self) -> str:
        return "\n".join([f"Ratings with {self.summary()}.", *self.notes])

    def _repr_html_(self) -> str:
        return f"<p>{escape(repr(self))}</p>{self.means.round(3).to_html(max_rows=10)}"

    def summary(self) -> str:
        faces, traits, raters = self.means.index, self.means.columns, self.trials["rater"].nunique()
        return (
            f"faces: {len(faces):,} ({names.listing(faces, 3)}); "
            f"traits: {len(traits):,} ({names.listing(traits, 4)})"
            + (f"; raters: {raters:,}" if raters else "")
        )


def apply(reading: Reading) -> Ratings:
    rows = gather(reading)
    _require_raters(reading, rows)
    failures, rows = check_trials(reading, rows)
    notes = list(reading.table.notes)
    if unread := [reading.table.name(column) for column in reading.unread()]:
        notes.append(f"Columns not read as ratings: {names.listing(unread, 20)}.")
    rows = _choose_traits(_without_checks(rows, reading, notes), reading)
    written = list(rows["face"].unique())
    ids = face_ids(written)
    rows = rows.assign(face=relabel(rows["face"], ids.get))
    notes += check(reading, rows)
    spread = spreads(reading, rows)
    normed = [reading.trait or t for t in rows["trait"].unique() if t in reading.spreads]
    rows = _name_trait(rows, reading)
    if reading.layout != "means" and rows["rater"].notna().all():
        first_looks = rows.sort_values("repeat", kind="stable")
        rows["repeat"] |= first_looks.duplicated(["face", "trait", "rater"])
    rows, dropped = _screen(rows, reading, failures, notes)
    rated_once = not rows.duplicated(["face", "trait"]).any()
    aliases, identities = about_faces(reading, "alias"), about_faces(reading, "identity")
    spellings: dict[str, list[str]] = defaultdict(list)
    for name in written:
        spellings[ids[name]] += filter(None, [names.as_path(name), aliases.get(name)])
    means = _means(rows, reading.adjust_leniency, notes)
    spread, doubts = credible(_name_trait(spread, reading), means, normed, reading.cells.scale)
    return Ratings(
        means=means,
        trials=rows[TRIAL_COLUMNS].iloc[: 0 if rated_once else None],
        spreads=spread,
        spellings=dict(spellings),
        identities={ids[name]: who for name, who in identities.items() if name in ids},
        dropped_raters=dropped,
        notes=notes + doubts,
        reading=reading,
    )


def face_ids(written: Iterable[str]) -> dict[str, str]:
    """Each name's id: without the folders and suffix that tell no two faces apart."""
    paths = {name: names.as_path(name) for name in written}
    images = {name: path for name, path in paths.items() if names.is_image(path) and "/" in path}
    levels = zip(*(path.split("/")[:-1] for path in images.values()), strict=False)
    shared = len(list(takewhile(lambda folders: len(set(folders)) == 1, levels)))
    short = paths | {name: path.split("/", shared)[-1] for name, path in images.items()}
    files = defaultdict(set)
    for path in filter(names.is_image, short.values()):
        files[names.fold(names.without_suffix(path))].add(names.fold(path))
    ids = {}
    for name, path in short.items():
        stem = names.without_suffix(path)
        ids[name] = (path if len(files[names.fold(stem)]) > 1 else stem) or name
    spelling = names.one_spelling(sorted(ids.values()))
    return {name: spelling[face] for name, face in ids.items()}


def _require_raters(reading: Reading, rows: pd.DataFrame) -> None:
    is_needed = reading.adjust_leniency or reading.screening != Screening()
    if is_needed and (reading.layout == "means" or rows["rater"].isna().any()):
        raise SocialcoreError(
            f"{reading.table.source} does not say who gave each rating, which `screening` and "
            "`adjust_leniency` need. Give single ratings and set `columns: rater`, or remove "
            "those keys."
        )


def _without_checks(rows: pd.DataFrame, reading: Reading, notes: list[str]) -> pd.DataFrame:
    asked = {names.fold(trait) for trait in reading.traits or []}
    catch = having(rows["trait"], lambda t: names.is_check(t) and names.fold(t) not in asked)
    catch |= having(rows["face"], lambda face: names.is_check(names.bare(face)))
    if catch.any():
        notes.append(f"Answers to catch questions, left out: {catch.sum():,}.")
    return rows[~catch]


def _choose_traits(rows: pd.DataFrame, reading: Reading) -> pd.DataFrame:
    source = reading.table.source
    if rows.empty:
        raise SocialcoreError(f"{source} holds no ratings: every rating cell is empty.")
    if reading.traits:
        found = [reading.trait] if reading.trait else list(rows["trait"].unique())
        known = {names.squash(trait): trait for trait in found} | {t: t for t in found}
        kept = [known.get(trait) or known.get(names.squash(trait)) for trait in reading.traits]
        if None in kept:
            raise SocialcoreError(
                f"{source} has no ratings of '{reading.traits[kept.index(None)]}', which `traits` "
                f"lists. Its traits are {names.listing(found, 50)}."
            )
        rows = rows if reading.trait else rows[rows["trait"].isin(kept)]
    return rows.reset_index(drop=True)


def _name_trait(rows: pd.DataFrame, reading: Reading) -> pd.DataFrame:
    source, found = reading.table.source, list(rows["trait"].unique())
    if reading.trait and len(found) > 1:
        raise SocialcoreError(
            f"{source} holds several traits ({names.listing(found)}), but `trait` names a "
            "table's only one. Use `traits` to choose among them."
        )
    if "face" in ([reading.trait] if reading.trait else found):
        raise SocialcoreError(f"{source}: a trait cannot be called 'face'. Rename it.")
    return rows.assign(trait=relabel(rows["trait"], lambda name: reading.trait or name))


def _screen(
    rows: pd.DataFrame, reading: Reading, failures: dict[str, list[str]], notes: list[str]
) -> tuple[pd.DataFrame, dict[str, str]]:
    screening, path = reading.screening, reading.table.source
    if screening == Screening():
        return rows, {}
    raters = set(rows["rater"].unique())
    reasons = careless_raters(rows, screening)
    for name, failed in failures.items():
        reasons |= dict.fromkeys(failed, f"failed the attention check '{name}'")
    dropped = {r: reasons[r] for r in sorted(raters & set(reasons), key=names.natural)}
    if len(dropped) == len(raters):
        rater, reason = next(iter(dropped.items()))
        raise SocialcoreError(f"{path}: `screening` drops every rater ('{rater}' {reason}).")
    notes.append(f"Screening dropped {len(dropped):,} of {len(raters):,} raters.")
    if screening.min_repeat_agreement is not None and not rows["repeat"].any():
        notes.append("No rater saw a face twice, so `min_repeat_agreement` did nothing.")
    return rows[~rows["rater"].isin(list(dropped))], dropped


def _means(rows: pd.DataFrame, adjust: bool, notes: list[str]) -> pd.DataFrame:
    if adjust:
        rows = rows.assign(rating=without_leniency(rows))
        notes.append("The means are adjusted for each rater's leniency.")
    means = rows.groupby(["face", "trait"], observed=True)["rating"].mean().unstack()
    means = means.reindex(list(rows["face"].unique()))
    means.index, means.columns = pd.Index(list(means.index), name="face"), list(means.columns)
    return means

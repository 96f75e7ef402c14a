"""A checked reading, summed up: the mean ratings, and the trials and raters behind them."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from html import escape
from typing import Any

import numpy as np
import pandas as pd

from socialcore.common.errors import SocialcoreError
from socialcore.common.messages import listed
from socialcore.common.study_settings import Screening
from socialcore.ratings import choices, headers, names
from socialcore.ratings.answers import Reading
from socialcore.ratings.cells import MISSING, as_numbers
from socialcore.ratings.doubt import config_lines
from socialcore.ratings.norms import credible
from socialcore.ratings.screening import careless_raters, in_general, without_leniency


@dataclass(frozen=True, repr=False, eq=False)
class Ratings:
    """A rating file as it is understood, as `read_ratings` returns it.

    Attributes
    ----------
    means : DataFrame
        A row a face and a column a trait, indexed by `face`. For paired choices, the scores.
    trials : DataFrame
        `face`, `trait`, `rater`, `rating` and `repeat`. Empty for means and for paired choices.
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
    left_out: pd.DataFrame
    raters: pd.DataFrame
    reliability: dict[str, float]
    spreads: pd.DataFrame
    """`face`, `trait`, `sd`, `n`, where a table of means gives a credible SD and count."""
    spellings: dict[str, list[str]]
    """The names under which each face's image may be found, the most exact first."""
    identities: dict[str, str]
    dropped_raters: dict[str, str]
    notes: list[str]
    reading: Reading
    answers: pd.DataFrame
    """The reading's answers that count."""

    @property
    def source(self) -> str:
        return self.reading.table.source

    @property
    def keys(self) -> dict[str, Any]:
        return self.reading.settings.model_dump(mode="json", exclude_defaults=True)

    def __repr__(self) -> str:
        return "\n".join([f"Ratings with {self.summary()}.", *self.notes])

    def _repr_html_(self) -> str:
        return f"<p>{escape(repr(self))}</p>{self.means.round(3).to_html(max_rows=10)}"

    def summary(self) -> str:
        """Return the faces, raters, traits and range in a line."""
        (faces, traits), raters = self.means.axes, self.answers["rater"].nunique()
        values = self.means.stack() if "loser" in self.answers else self.answers["rating"]
        return (
            f"faces: {len(faces):,} ({listed(faces, 3)}); raters: {raters or 'not named'}; "
            f"traits: {len(traits):,} ({listed(traits, 4)}); "
            f"range: {values.min():.3g} to {values.max():.3g}"
        )

    def explanation(self) -> str:
        """Return each column's role, and the config that pins this reading."""
        table, roles = self.reading.table, self.reading.roles()
        width = min(40, max(len(table.titles[column]) for column in roles))
        lines = [f"{len(table):,} rows give {self.summary()}.", ""]
        lines += [f"{table.titles[column]:{width}}  {role}" for column, role in roles.items()]
        lines += ["", "These lines in the study's config pin this reading:"]
        return "\n".join([*lines, *(f"    {line}" for line in config_lines(self.keys)), ""])

    def means_by(self, *columns: str) -> pd.DataFrame:
        """Return `face`, these columns of `raters`, and each trait's mean in that rater group."""
        if not columns or not all(isinstance(c, str) and c in self.raters for c in columns):
            raise SocialcoreError("Name one or more of the columns that `rater_groups` listed.")
        answers, tables = self.answers, []
        for labels, raters in self.raters.groupby(list(columns)):
            means = _means(answers[answers["rater"].isin(raters.index)], self.reading)
            tables.append(means.assign(**dict(zip(columns, labels, strict=True))).reset_index())
        if not tables or {"face", *self.means} & set(columns):
            raise SocialcoreError(f"{self.source}: {listed(columns)} gives no rater groups.")
        table = pd.concat(tables).reindex(columns=["face", *columns, *self.means])
        return table.sort_values("face", key=self.means.index.get_indexer, kind="stable")


def summed_up(reading: Reading, reasons: dict[int, str], notes: list[str]) -> Ratings:
    """Screen the raters and average the answers. `reasons` say why columns are not read."""
    table, settings, rows = reading.table, reading.settings, reading.answers.copy(deep=False)
    has_raters = settings.layout != "means" and rows["rater"].notna().all()
    if (settings.needs_raters or settings.rater_groups) and not has_raters:
        raise SocialcoreError(
            f"{table.source} does not say who gave each rating, which `screening`, `rater_groups` "
            "and `adjust_leniency` need. Give single ratings and set `columns: rater`."
        )
    unread, said = defaultdict(list), list(table.notes)
    for column in reading.unread():
        unread[reasons.get(column, "the keys pass them over")].append(table.titles[column])
    for why, own in unread.items():
        said += [f"Columns not read as ratings: {listed(own, 20)}. ({len(own):,}: {why}.)"]
    notes = said + notes
    if settings.layout == "choices":
        losers = table.labels(table.column(choices.LOSER))[rows["row"]]
        rows["loser"] = pd.Series(losers, dtype=object).map(reading.ids)
    elif has_raters:
        first_looks = rows.sort_values("repeat", kind="stable")
        rows["repeat"] |= first_looks.duplicated(["face", "trait", "rater"])
    rows, dropped = _screen(rows, reading, notes)
    means, reliability = _means(rows, reading), choices.reliability(rows) if "loser" in rows else {}
    notes += _remarks(reading, reliability)
    spread = _spreads(reading)
    normed = list(spread["trait"].unique())
    spread, doubts = credible(spread[spread["sd"] >= 0], means, normed, settings.scale)
    images = _about_faces(reading, settings.columns.image)
    spellings: dict[str, list[str]] = defaultdict(list)
    for name, face in reading.ids.items():
        spellings[face] += filter(None, [names.as_path(name), images.get(face)])
    left_out = [("rows", count, reason) for count, reason in table.left_out]
    left_out += [("columns", len(n), f"{', '.join(n)}: {why}") for why, n in unread.items()]
    left_out += [("raters", n, why) for why, n in Counter(dropped.values()).items()]
    are_single = "loser" not in rows and len(rows) > means.count().sum()
    return Ratings(
        means,
        rows[["face", "trait", "rater", "rating", "repeat"]].iloc[: None if are_single else 0],
        pd.DataFrame(left_out, columns=["what", "count", "reason"]),
        _raters(reading, rows),
        reliability,
        spread,
        dict(spellings),
        _about_faces(reading, settings.identity),
        dropped,
        notes + doubts,
        reading,
        rows,
    )


def _remarks(reading: Reading, reliability: dict[str, float]) -> Iterator[str]:
    settings, ratings = reading.settings, reading.answers["rating"]
    if settings.missing:
        yield f"Read as no answer: {listed(settings.missing)}."
    if settings.adjust_leniency:
        yield "The means are adjusted for each rater's leniency."
    if settings.platform == "jspsych" and ratings.min() == 0 and ratings.max() < 11:
        yield "jsPsych counts buttons and Likert options from 0. They are read as saved."
    if settings.headers == headers.BY_POSITION:
        yield "Faces are numbered in their columns' order. `questions` can name them."
    if settings.layout == "choices":
        said = listed((f"{trait} {r:.2f}" for trait, r in reliability.items()), 40)
        yield "The scores are Bradley–Terry log odds of being chosen over an average face."
        yield f"Split-half reliability over raters: {said or 'unknown, without two raters'}."


def _screen(
    rows: pd.DataFrame, reading: Reading, notes: list[str]
) -> tuple[pd.DataFrame, dict[str, str]]:
    screening = reading.settings.screening
    if screening == Screening():
        return rows, {}
    raters = set(rows["rater"].unique())
    reasons = {} if "loser" in rows else careless_raters(rows, screening)
    for name, failed in reading.failures.items():
        reasons |= dict.fromkeys(failed, f"failed the attention check '{name}'")
    dropped = {r: reasons[r] for r in sorted(raters & set(reasons), key=names.natural)}
    kinds = Counter(map(in_general, dropped.values()))
    why = "".join(f" {count:,} {kind}." for kind, count in kinds.items())
    if dropped and reading.settings.platform == "socialcore":
        why += " `keep_inattentive` keeps those who failed a check."
    if len(dropped) == len(raters):
        raise SocialcoreError(f"{reading.table.source}: `screening` drops every rater.{why}")
    notes.append(f"Screening dropped {len(dropped):,} of {len(raters):,} raters.{why}")
    if screening.min_repeat_agreement is not None and not rows["repeat"].any():
        notes.append("No rater saw a face twice, so `min_repeat_agreement` did nothing.")
    return rows[~rows["rater"].isin(list(dropped))], dropped


def _means(rows: pd.DataFrame, reading: Reading) -> pd.DataFrame:
    if "loser" in rows:
        return choices.scores(rows, reading.table.source).sort_index(key=lambda i: i.map(str))
    if reading.settings.adjust_leniency:
        rows = rows.assign(rating=without_leniency(rows))
    means = rows.groupby(["face", "trait"])["rating"].mean().unstack()
    means = means.reindex(list(rows["face"].unique()))
    means.index, means.columns = pd.Index(list(means.index), name="face"), list(means.columns)
    return means


def _spreads(reading: Reading) -> pd.DataFrame:
    """Return `face`, `trait`, `sd` and `n` of the means that have such columns."""
    table, answers = reading.table, reading.answers
    own = answers[answers["column"].isin(list(map(table.column, reading.settings.spreads)))]
    found = own[["face", "trait"]].assign(sd=np.nan, n=np.nan)
    for mean, pair in reading.settings.spreads.items():
        rows = own["row"][own["column"] == table.column(mean)]
        values = as_numbers(table, list(map(table.column, pair)))
        found.loc[rows.index, ["sd", "n"]] = values.to_numpy()[rows]
    return found


def _about(reading: Reading, rows: pd.DataFrame, owner: str, name: str) -> pd.Series:
    """Return the one value that a column has for each face or rater."""
    column = reading.table.column(name)
    values = reading.table.labels(column)[rows["row"]]
    pairs = pd.DataFrame({owner: rows[owner].array, "value": values}).drop_duplicates()
    blanks = [text for text in values.categories if text.lower() in MISSING - {"none"}]
    pairs = pairs[~pairs["value"].isin(blanks)].dropna(subset="value").astype(object)
    if (twice := pairs[owner].duplicated()).any():
        raise SocialcoreError(
            f"{reading.table.source}: {owner} '{pairs[owner][twice].iloc[0]}' has several values "
            f"in column '{name}', which must describe the {owner}. Give each {owner} one."
        )
    return pairs.set_index(owner)["value"]


def _about_faces(reading: Reading, name: str | None) -> dict[str, str]:
    has_column = name and reading.settings.columns.face and reading.table.find(name)
    return dict(_about(reading, reading.answers, "face", name or "")) if has_column else {}


def _raters(reading: Reading, rows: pd.DataFrame) -> pd.DataFrame:
    found = {name: _about(reading, rows, "rater", name) for name in reading.settings.rater_groups}
    index = pd.Index(list(rows["rater"].dropna().unique()), name="rater", dtype=str)
    return pd.DataFrame(found).reindex(index).astype("str")

"""A checked reading, summed up: the mean ratings, and the trials and raters behind them."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from html import escape
from typing import Any

import numpy as np
import pandas as pd

from socialcore.common.errors import SocialcoreError
from socialcore.common.messages import count, listed
from socialcore.common.study_settings import TableSettings
from socialcore.ratings import choices, headers, names
from socialcore.ratings.cells import MISSING, values
from socialcore.ratings.norms import credible
from socialcore.ratings.screening import screen, without_leniency
from socialcore.ratings.table import Table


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
    keys: dict[str, Any]
    spreads: pd.DataFrame
    """`face`, `trait`, `sd`, `n`, where a table of means gives a credible SD and count."""
    spellings: dict[str, list[str]]
    """The names under which each face's image may be found, the most exact first."""
    identities: dict[str, str]
    dropped_raters: dict[str, str]
    notes: list[str]
    source: str
    settings: TableSettings
    roles: dict[str, list[str]]
    """The columns that have each role."""
    answers: pd.DataFrame
    """The answers that count."""

    def __repr__(self) -> str:
        return "\n".join([f"Ratings of {self.summary()}.", *self.notes])

    def _repr_html_(self) -> str:
        return f"<p>{escape(repr(self))}</p>{self.means.round(3).to_html(max_rows=10)}"

    def summary(self) -> str:
        """Return the faces, raters, traits and range in a line."""
        faces, traits = self.means.axes
        values = self.means.stack() if self.keys["layout"] == "choices" else self.answers["rating"]
        raters = self.answers["rater"].nunique()
        return (
            f"{count(len(faces), 'face')} ({listed(faces, 3)}), "
            f"{count(raters, 'rater') if raters else 'no named raters'} and "
            f"{count(len(traits), 'trait')} ({listed(traits, 4)}), "
            f"with values from {round(values.min(), 2):g} to {round(values.max(), 2):g}"
        )

    def means_by(self, *columns: str) -> pd.DataFrame:
        """Return `face`, these columns of `raters`, and each trait's mean in that rater group.

        Raters who have nothing in such a column are a group of their own, with a blank there.
        """
        if not columns or not all(isinstance(c, str) and c in self.raters for c in columns):
            raise SocialcoreError("Name one or more of the columns that `rater_groups` listed.")
        if {"face", *self.means} & set(columns):
            raise SocialcoreError(
                f"{self.source}: {listed(columns)} gives no rater groups, since it names the "
                "faces or a trait."
            )
        tables = []
        for labels, raters in self.raters.groupby(list(columns), dropna=False):
            means = _means(
                self.answers[self.answers["rater"].isin(raters.index)], self.settings, self.source
            )
            tables.append(means.assign(**dict(zip(columns, labels, strict=True))).reset_index())
        table = pd.concat(tables).reindex(columns=["face", *columns, *self.means])
        return table.sort_values("face", key=self.means.index.get_indexer, kind="stable")


def mark_repeats(table: Table, answers: pd.DataFrame) -> None:
    """Mark a rater's later answers on a face and trait as repeats."""
    settings = table.settings
    has_raters = settings.layout != "means" and answers["rater"].notna().all()
    if (settings.needs_raters or settings.rater_groups) and not has_raters:
        raise SocialcoreError(
            f"{table.source} does not say who gave each rating, which `screening`, `rater_groups` "
            "and `adjust_leniency` need. Give single ratings, and name the raters' column."
        )
    if has_raters and settings.layout != "choices":
        codes = [answers[role].cat.codes for role in ("face", "trait", "rater")]
        order = np.lexsort(keys := [*codes, answers["repeat"]])  # pandas' hashing takes 70 B a row
        is_again = np.all([np.diff(key.to_numpy()[order]) == 0 for key in keys], axis=0)
        answers.loc[order[1:][is_again], "repeat"] = True


def summed_up(
    table: Table, answers: pd.DataFrame, ids: dict[str, str], failed: dict[str, str]
) -> Ratings:
    """Screen the raters and average the answers. `ids` are the faces' by how they are written."""
    settings = table.settings
    if "face" in answers["trait"].cat.categories:
        raise SocialcoreError(f"{table.source}: a trait cannot be called 'face'. Rename it.")
    roles = _roles(table, list(answers["column"].cat.categories))
    if dropped := screen(table, answers, failed):
        answers = answers[~answers["rater"].isin(list(dropped))]
    means = _means(answers, settings, table.source)
    is_choice = settings.layout == "choices"
    reliability = choices.reliability(answers) if is_choice else {}
    spreads, doubts = credible(_spreads(table, answers), means, settings.scale)
    images = _about(table, answers, "face", settings.columns.image)
    spellings = defaultdict[str, list[str]](list)
    for name, face in ids.items():
        spellings[face] += filter(None, [names.as_path(name), images.get(face)])
    are_single = not is_choice and len(answers) > means.count().sum()
    groups = {
        name: _about(table, answers, "rater", table.title(name)) for name in settings.rater_groups
    }
    return Ratings(
        means,
        answers[["face", "trait", "rater", "rating", "repeat"]].iloc[: None if are_single else 0],
        pd.DataFrame(table.left_out, columns=["what", "count", "reason"]),
        pd.DataFrame(
            groups, pd.Index(list(answers["rater"].dropna().unique()), str, name="rater"), dtype=str
        ),
        reliability,
        settings.model_dump(mode="json", exclude_defaults=True),
        spreads,
        {face: spellings[face] for face in means.index},
        _about(table, answers, "face", settings.columns.face and settings.identity),
        dropped,
        [*table.notes, *_remarks(settings, reliability), *doubts],
        table.source,
        settings,
        roles,
        answers,
    )


def _roles(table: Table, rated: list[str]) -> dict[str, list[str]]:
    """Return the columns that have each role, and note those that are not read."""
    settings = table.settings
    known = dict.fromkeys(table.free(), "ignore")
    known |= dict.fromkeys([*settings.select, *settings.skip], "picks rows") | table.roles()
    known |= dict.fromkeys(rated, "means" if settings.layout == "means" else "ratings")
    roles = defaultdict(list)
    for title in filter(known.get, table.cells):
        roles[known[title].replace("ignore", "not read")].append(title)
    if unread := roles.get("not read"):
        table.left_out.append(("columns", len(unread), f"{', '.join(unread)}: not read as ratings"))
        table.notes.append(f"Columns not read as ratings: {listed(unread, 20)}.")
    return dict(roles)


def _remarks(settings: TableSettings, reliability: dict[str, float]) -> Iterator[str]:
    if settings.missing:
        yield f"Read as no answer: {listed(settings.missing)}."
    if settings.adjust_leniency:
        yield "The means are adjusted for each rater's leniency."
    if settings.headers == headers.BY_POSITION:
        yield (
            "Faces are numbered in the order of their columns. To name them, give a table as "
            "`questions`."
        )
    if settings.layout == "choices":
        said = listed((f"{r:.2f} for '{trait}'" for trait, r in reliability.items()), 40)
        yield "The scores are Bradley–Terry log odds of being chosen over an average face."
        yield f"Split-half reliability over raters: {said or 'unknown, without two raters'}."


def _means(answers: pd.DataFrame, settings: TableSettings, source: str) -> pd.DataFrame:
    if settings.layout == "choices":
        return choices.scores(answers, source).sort_index(key=lambda index: index.map(str))
    ratings = without_leniency(answers) if settings.adjust_leniency else answers["rating"]
    faces = pd.Index(list(answers["face"].unique()), name="face")
    means = {
        trait: ratings[answers["trait"] == trait].groupby(answers["face"]).mean()
        for trait in answers["trait"].unique().sort_values()
    }
    return pd.DataFrame(means).reindex(faces).set_axis(faces)


def _spreads(table: Table, answers: pd.DataFrame) -> pd.DataFrame:
    """Return `face`, `trait`, `sd` and `n` of the means that have such columns."""
    found = [answers[:0].assign(sd=np.nan, n=np.nan)]
    for mean, pair in table.settings.spreads.items():
        spread = values(table, list(map(table.title, pair))).set_axis(["sd", "n"], axis=1)
        found.append(answers[answers["column"] == table.title(mean)].join(spread, "row"))
    return pd.concat(found).query("sd >= 0")[["face", "trait", "sd", "n"]]


def _about(table: Table, answers: pd.DataFrame, owner: str, name: object) -> dict[str, str]:
    """Return the one value that a column has for each face or rater, if there is such a column."""
    for title in table.find(name):
        pairs = answers[[owner]].assign(value=table[title][answers["row"]].array).drop_duplicates()
        pairs = pairs[~pairs["value"].str.lower().isin(MISSING)]
        for twice in pairs[owner][pairs[owner].duplicated()]:
            raise SocialcoreError(
                f"{table.source}: {owner} '{twice}' has several values in column '{name}', which "
                f"must describe the {owner}. Give each {owner} one."
            )
        return dict(pairs.to_numpy())
    return {}

"""Read: a table and complete settings give a row for each answer. Nothing here is guessed."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from socialcore.common.arrays import Indices, Mask
from socialcore.common.errors import SocialcoreError
from socialcore.common.messages import listed
from socialcore.common.study_settings import TableSettings
from socialcore.ratings import choices, headers, names
from socialcore.ratings.cells import Cells
from socialcore.ratings.doubt import Doubt, as_list
from socialcore.ratings.screening import attention_checks
from socialcore.ratings.table import Table, categorical

ROW, LOOK = "(row)", "(look)"
"""Columns that any table can be asked for: a row's number, and a rater's n-th answer on a face."""
Label: TypeAlias = str | tuple[int, ...] | None
"""One name for a whole column of ratings, or the columns that give each row's."""


class Rated(NamedTuple):
    """What a column of ratings is about. Every layout is some of these."""

    face: Label
    trait: Label
    rater: Label


@dataclass(frozen=True)
class Reading:
    table: Table
    """The rows that count. Its notes tell of the others."""
    settings: TableSettings
    rated: dict[int, Rated]
    answers: pd.DataFrame
    """`face`, `trait`, `rater` (categorical), `rating`, `repeat`, and its `row` and `column`."""
    ids: dict[str, str]
    """Each face's id, by the way in which it is written."""
    failures: dict[str, list[str]]
    """The raters who failed each attention check."""

    def roles(self) -> dict[int, str]:
        """Return what each column of the file stands for."""
        table, kind = self.table, "means" if self.settings.layout == "means" else "ratings"
        found = {c: "not read" for c in table.original if table.codes[:, c].any()}
        found |= {c: r for c, r in named_columns(table, self.settings).items() if r != "ignore"}
        for column, about in self.rated.items():
            own = [r for r, v in about._asdict().items() if isinstance(v, str) and v != "rating"]
            found[column] = f"{kind} of one {' and '.join(own)}" if own else kind
        return dict(sorted(found.items()))

    def unread(self) -> list[int]:
        """Return the columns that have no role."""
        return [column for column, role in self.roles().items() if role == "not read"]

    def in_brief(self) -> dict[str, str]:
        """Return each role with its first few columns."""
        columns = defaultdict(list)
        for column, role in self.roles().items():
            columns[role].append(self.table.titles[column])
        return {role: listed(found, 12) for role, found in columns.items()}


def named_columns(table: Table, settings: TableSettings) -> dict[int, str]:
    """Return the columns to which the settings give a role."""
    checks = settings.screening.attention
    roles = {
        "picks rows": [*settings.select, *settings.skip],
        "attention check": [*checks, *(own for own in checks.values() if isinstance(own, str))],
        "identity": settings.identity,
        "rater group": settings.rater_groups,
        "SD or count": [name for pair in settings.spreads.values() for name in pair],
    } | settings.columns.model_dump()
    pairs = ((name, role) for role, own in roles.items() for name in as_list(own) if name)
    return {column: role for name, role in pairs for column in table.find(name)}


def read(table: Table, settings: TableSettings) -> Reading:
    """Return the answers that the settings find in the table."""
    columns = settings.columns
    if columns.rater == ROW:
        table = table.put(ROW, [f"row {line}" for line in table.lines])
    failures, checks = attention_checks(table, settings)
    raters = table.labels(table.column(columns.rater)) if columns.rater and failures else None
    failed = {} if raters is None else {k: list(raters[rows]) for k, rows in failures.items()}
    table = chosen_rows(table.without(checks, "attention checks"), settings)
    if columns.trait == LOOK:
        owners = [table.column(name) for name in [*columns.faces, columns.rater] if name]
        looks = pd.DataFrame(table.codes[:, owners]).groupby(list(range(len(owners)))).cumcount()
        table = table.put(LOOK, (looks + 1).map(str))
    if settings.layout == "choices":
        table = choices.with_winners(table, settings)
    rated = _rated_columns(table, settings)
    values = Cells.of(settings).read(table, list(rated))
    row, place = np.nonzero(~np.isnan(values))
    if not len(row):
        raise SocialcoreError(f"{table.source} holds no ratings: every rating cell is empty.")
    about = {role: _labels(table, role, rated, row, place) for role in Rated._fields}
    answers = pd.DataFrame(about | {"rating": values[row, place]}, copy=False)
    answers["repeat"] = False
    if columns.repeat:
        answers["repeat"] = _having(table, columns.repeat, ["repeat", "true", "yes", "1"])[row]
    answers["row"], answers["column"] = row.astype(np.int32), np.array([*rated], "i4")[place]
    answers = _chosen_traits(answers, table, settings)
    losers = table.distinct(table.column(choices.LOSER)) if settings.layout == "choices" else []
    ids = names.face_ids([*answers["face"].unique(), *losers])
    answers["face"] = relabel(answers["face"], ids.get)
    return Reading(table, settings, rated, answers, ids, failed)


def require_selected(table: Table, settings: TableSettings) -> None:
    """Stop at a value of `select` that no row has, since it is a slip."""
    for name, values in settings.select.items():
        if absent := [v for v in as_list(values) if not _having(table, name, v).any()]:
            raise SocialcoreError(
                f"{table.source}: no row has '{absent[0]}' in column '{name}', as `select` asks. "
                f"It holds {listed(table.distinct(table.column(name)))}."
            )


def chosen_rows(table: Table, settings: TableSettings) -> Table:
    """Return the rows that `select` asks for, and that `skip` does not name."""
    for key, verb in (("skip", "is"), ("select", "is not")):
        for name, values in getattr(settings, key).items():
            rows = _having(table, name, values)
            said = ", ".join(str(value) or "empty" for value in as_list(values))
            table = table.without(rows if key == "skip" else ~rows, f"'{name}' {verb} {said}")
    if not len(table):
        raise SocialcoreError(" ".join([f"{table.source} has no row left to read.", *table.notes]))
    return table


def _having(table: Table, name: str, values: object) -> Mask:
    """Return the rows with one of these values or value labels in a column, in any letter case."""
    wanted = {names.fold(str(value)) for value in as_list(values)}
    column = table.column(name)
    labels = table.codebook(column)
    return table.passing(column, lambda t: {names.fold(t), names.fold(labels.get(t, t))} & wanted)


def _rated_columns(table: Table, settings: TableSettings) -> dict[int, Rated]:
    columns, form = settings.columns, settings.headers
    face = tuple(map(table.column, columns.faces))
    rater, trait = ((table.column(n),) if n else None for n in (columns.rater, columns.trait))
    usual, taken = Rated(face, trait or "rating", rater), named_columns(table, settings)
    free = {column: header for column, header in enumerate(table.header) if column not in taken}
    if settings.layout == "choices":
        return {table.column(choices.WON): usual._replace(face=(table.column(choices.WINNER),))}
    if settings.questions:
        mapped = headers.map_columns(table, list(free), settings.questions, settings.encoding)
        return {c: Rated(face, own or usual.trait, rater) for c, (face, own) in mapped.items()}
    if columns.pictures:
        pairs = headers.beside({table.column(name): name for name in columns.pictures}, free)
        return {c: Rated((shown,), trait or own, rater) for c, (shown, own) in pairs.items()}
    if settings.layout in ("face_columns", "rater_columns"):
        free = {c: header for c, header in free.items() if header and header not in table.added}
        parts = headers.split(free, form or f"{{{settings.layout.removesuffix('_columns')}}}")
        return {column: usual._replace(**own) for column, own in parts.items()}
    found = map(table.column, [columns.rating] if columns.rating else settings.traits or [])
    return {column: usual._replace(trait=trait or table.header[column]) for column in found}


def _labels(
    table: Table, role: str, rated: dict[int, Rated], row: Indices, place: Indices
) -> pd.Categorical:
    """Return each answer's face, trait or rater."""
    labels, known = [getattr(about, role) for about in rated.values()], dict[str, int]()
    fixed = [known.setdefault(name, len(known)) if isinstance(name, str) else -1 for name in labels]
    codes = np.array(fixed, dtype=np.int32)[place]
    for columns in dict.fromkeys(label for label in labels if isinstance(label, tuple)):
        cells = table.labels(*columns)
        if role == "trait":  # in its most common spelling
            spelling = names.one_spelling(pd.Series(cells).value_counts().index, names.trait_key)
            cells = relabel(pd.Series(cells), spelling.get)
        own = np.array([label == columns for label in labels])[place]
        numbers = [known.setdefault(name, len(known)) for name in cells.categories]
        blank = known.setdefault("(no id)", len(known)) if role == "rater" else -1
        codes[own] = np.array([*numbers, blank], dtype=np.int32)[cells.codes[row[own]]]
        if len(unnamed := row[own & (codes < 0)]):
            raise Doubt(
                f"{table.where(unnamed[0], columns[0]).partition(', column')[0]} has a rating but "
                f"no {role}. Fill it in (merged cells count as empty), or `skip` such rows.",
                [{"skip": {table.titles[columns[0]]: ""}}] if 3 * len(unnamed) < len(row) else [],
            )
    return pd.Categorical.from_codes(codes, pd.Index(list(known), dtype=str))


def _chosen_traits(answers: pd.DataFrame, table: Table, settings: TableSettings) -> pd.DataFrame:
    """Keep the `traits`, and call the only one `trait`."""
    found = list(answers["trait"].unique())
    if settings.traits and settings.traits != [settings.trait]:
        known = {names.squash(trait): trait for trait in found} | {t: t for t in found}
        kept = [known.get(trait) or known.get(names.squash(trait)) for trait in settings.traits]
        if None in kept:
            raise SocialcoreError(
                f"{table.source} has no ratings of '{settings.traits[kept.index(None)]}', which "
                f"`traits` lists. Its traits are {listed(found, 50)}."
            )
        answers, found = answers[answers["trait"].isin(kept)].reset_index(drop=True), kept
    if settings.trait and len(found) > 1:
        raise SocialcoreError(
            f"{table.source} holds several traits ({listed(found)}), but `trait` names a "
            "table's only one. Use `traits` to choose among them."
        )
    if "face" in ([settings.trait] if settings.trait else found):
        raise SocialcoreError(f"{table.source}: a trait cannot be called 'face'. Rename it.")
    answers["trait"] = relabel(answers["trait"], lambda name: settings.trait or name)
    return answers


def relabel(labels: pd.Series, rename: Callable[[str], str | None]) -> pd.Categorical:
    """Rename each distinct label. Labels that get one name become one."""
    return categorical([*map(rename, labels.cat.categories), None])[labels.cat.codes.to_numpy()]

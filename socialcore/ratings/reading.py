"""How a table is understood: which rows count, and what each column is."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TypeAlias

from socialcore.arrays import Mask
from socialcore.config.study import Layout, Screening
from socialcore.ratings import names
from socialcore.ratings.ambiguity import Keys
from socialcore.ratings.cells import Cells
from socialcore.ratings.table import Table

ROLES = ("face", "trait", "rater")
Label: TypeAlias = str | tuple[int, ...] | None
"""One name for a whole column of ratings, or the columns that give each row's."""


def label(column: int | None, otherwise: str | None = None) -> Label:
    return otherwise if column is None else (column,)


@dataclass(frozen=True)
class Rated:
    """A column of ratings. Every layout is a list of these."""

    column: int
    face: Label
    trait: Label
    rater: Label
    rows: Mask | None = None
    """The rows that count for this column, if not all."""


@dataclass(frozen=True)
class Reading:
    table: Table
    """The rows that count. Its notes tell of the others."""
    layout: Layout
    rated: list[Rated]
    cells: Cells
    platform: str = ""
    others: Mapping[str, int] = field(default_factory=dict)
    """The column of each further role: `repeat`, `identity`, and the image's `alias`."""
    spreads: Mapping[str, tuple[int, int]] = field(default_factory=dict)
    """For a trait's means, the columns of their SD and count."""
    set_aside: frozenset[int] = frozenset()
    """The columns that the user ignores, selects by or screens by."""
    guessed: frozenset[str] = frozenset()
    """Which of `layout`, `face`, `trait` and `traits` neither the user nor the platform gave."""
    trait: str | None = None
    traits: list[str] | None = None
    screening: Screening = field(default_factory=Screening)
    failures: Mapping[str, list[str]] = field(default_factory=dict)
    """The attention checks that are columns or rows, with the raters who failed each."""
    adjust_leniency: bool = False
    keys: Keys = field(default_factory=dict)
    """The config that pins this reading."""

    def columns(self, role: str) -> list[int]:
        """The columns whose cells name the face, the trait or the rater."""
        labels = dict.fromkeys(getattr(rated, role) for rated in self.rated)
        return [column for own in labels if isinstance(own, tuple) for column in own]

    def roles(self) -> dict[int, str]:
        """What each column that is read stands for."""
        found = {column: role for role, column in self.others.items()}
        for sd, count in self.spreads.values():
            found |= {sd: "standard deviation", count: "number of ratings"}
        found |= {column: role for role in ROLES for column in self.columns(role)}
        kind = "means" if self.layout == "means" else "ratings"
        for rated in self.rated:
            named = [role for role in ROLES if getattr(rated, role) not in (None, "rating")]
            own = [role for role in named if isinstance(getattr(rated, role), str)]
            found[rated.column] = f"{kind} of one {' and '.join(own)}" if own else kind
        return found

    def unread(self) -> list[int]:
        used, table = self.roles(), self.table
        return [
            column
            for column, name in enumerate(table.header)
            if column not in used and (name or table.codes[:, column].any())
            if column not in table.derived
        ]

    def each_column(self) -> list[tuple[str, str, str, str, str]]:
        """Each column with its role, and for ratings, where face, trait and rater come from."""
        roles = self.roles() | dict.fromkeys(self.unread(), "not read")
        sources = {r.column: [self._source(getattr(r, role)) for role in ROLES] for r in self.rated}
        rows = []
        for column in sorted(roles):
            face, trait, rater = sources.get(column, ["", "", ""])
            rows.append((self.table.name(column), roles[column], face, trait, rater))
        return rows

    def in_brief(self) -> dict[str, str]:
        """Each role with its first few columns."""
        columns = defaultdict(list)
        for name, role, *_ in self.each_column():
            columns[role].append(name)
        return {role: names.listing(found, 12) for role, found in columns.items()}

    def _source(self, own: Label) -> str:
        if isinstance(own, tuple):
            return "from " + " + ".join(map(self.table.name, own))
        return own or ""

"""The number in a cell, however it was typed."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
import pandas as pd

from socialcore.common.arrays import Floats
from socialcore.common.study_settings import TableSettings
from socialcore.ratings import limits, names, vocabulary
from socialcore.ratings.doubt import Doubt, Keys
from socialcore.ratings.table import Table

MISSING = frozenset(
    ["", "na", "n/a", "n.a.", "n.a", "#n/a", "#na", "<na>", "nan", "null", "none", "nil", "[]"]  # noqa: RUF005
    + ["missing", "undefined", ".", "-", "--", "–", "—", "?", "#null!", "\\n"]
)
_NUMBER = r"[+-]?(?:[0-9]+(?:[.,][0-9]*)?|[.,][0-9]+)"
_WORDS = r"[^\W\d_][^\d]*"
_FORMS = (
    re.compile(rf"'?({_NUMBER}(?:e[+-]?[0-9]+)?)(?:\s?%)?"),
    re.compile(rf"({_NUMBER})(?:\s*[-–—=:)]\s*|\.?\s+\(?|\(){_WORDS}"),  # 7 - Extremely
    re.compile(rf"{_WORDS}(?:\n\s*|\s[-–—=]\s+|\s\()({_NUMBER})\)?"),  # Extremely (7)
    re.compile(rf"(?:not|very|extremely|strongly|somewhat|neither|neutral)[a-z ]*({_NUMBER})"),
    re.compile(r"(?:\[')?(?:num_)?([0-9])(?:'\])?"),  # a key, as PsychoPy saves it
)
# What a spreadsheet makes of 4.5 where the point separates day from month.
_DATE = re.compile(r"\d+\W+(jan|feb|m[aä]r|apr|ma[iy]|jun|jul|aug|sep|o[ck]t|nov|de[cz])\.?")


@lru_cache(maxsize=50_000)
def numeral(text: str) -> str | None:
    """Return the number in a cell, still with its own decimal mark."""
    text = text.lower().replace("−", "-")
    if len(text) > 200 or _DATE.fullmatch(text):
        return None
    found = next(filter(None, (form.fullmatch(text) for form in _FORMS)), None)
    return found[1] if found else None


def number(text: str) -> float:
    """Return a cell's number, or NaN."""
    found = numeral(text)
    return float(found.replace(",", ".")) if found else math.nan


def as_numbers(table: Table, columns: Sequence[int]) -> pd.DataFrame:
    """Return these columns' numbers, with NaN for any other cell."""
    codes = table.codes[:, columns]
    places, used = pd.factorize(codes.ravel())
    values = np.array([number(table.texts[code]) for code in used])
    return pd.DataFrame(values[places].reshape(codes.shape), columns=columns)


@dataclass(frozen=True)
class Cells:
    """How a table's ratings are written. `missing` and `words` are folded."""

    missing: frozenset[str | float] = frozenset()
    words: Mapping[str, float] = field(default_factory=dict)
    scale: tuple[float, float] | None = None
    decimal: str | None = None

    @classmethod
    def of(cls, settings: TableSettings) -> "Cells":
        codes: list[str | float] = [
            *map(names.fold, settings.missing),
            *map(number, filter(numeral, settings.missing)),
        ]
        words = {names.fold(word): value for word, value in settings.words.items()}
        return cls(frozenset(codes), words, settings.scale, settings.decimal)

    def is_missing(self, text: str) -> bool:
        key = names.fold(text)
        return key not in self.words and (
            key in MISSING or bool({key, number(text)} & self.missing)
        )

    def value(self, text: str) -> float:
        """Return a cell's rating: NaN for no answer, and infinity for what is no number."""
        found = self.words.get(names.fold(text), number(text))
        return math.nan if self.is_missing(text) else math.inf if math.isnan(found) else found

    def read(self, table: Table, columns: Sequence[int]) -> Floats:
        """Return the ratings in these columns, (rows, columns), NaN where there is no answer."""
        codes = table.codes[:, columns]
        for place, column in enumerate(columns):
            labels = table.codebook(column)
            if unread := {code for code in labels if names.fold(labels[code]) in self.missing}:
                codes[table.passing(column, unread.__contains__), place] = 0
        counts = np.bincount(codes.ravel(), minlength=len(table.texts))
        values = np.full(len(table.texts), np.nan)
        values[counts > 0] = [self.value(table.texts[code]) for code in np.flatnonzero(counts)]
        given = np.flatnonzero(~np.isnan(values))
        limits.refuse_above(limits.MAX_RATINGS, counts[given].sum(), "ratings", table.source)
        texts = pd.Series([table.texts[code] for code in given], given, dtype=object)
        for faulty, problem, options in self._faults(texts, values[given], table.delimiter):
            if len(faulty):
                row, column = np.argwhere(np.isin(codes, faulty.index))[0]
                if 4 * counts[faulty.index].sum() > counts[given].sum() or len(faulty) > 3:
                    options = [keys for keys in options if "missing" not in keys]
                if not row and np.isinf(values[codes[0]]).all():
                    options += _without_first_row(table, columns)
                text = table.texts[codes[row, column]][:80]
                raise Doubt(f"{table.where(row, columns[column])}: '{text}' {problem}", options)
        return values[codes]

    def _faults(
        self, texts: pd.Series, numbers: Floats, delimiter: str
    ) -> Iterator[tuple[pd.Series, str, list[Keys]]]:
        """Yield the distinct cells that are wrong in one way, what is wrong, and cures to try."""
        words = texts[np.isinf(numbers)]
        blanks = [word for word in words if vocabulary.is_no_answer(word)]
        said = [word for word in words if word not in blanks]
        known = _anchors(said, numbers[np.isfinite(numbers)]) or vocabulary.usual_numbers(said)
        yield (
            words,
            "is not a number. Correct it if it is a slip. Otherwise give its number under `words`, "
            "list it under `missing` if it means no answer, or its column under `columns: ignore`.",
            [keys for keys in ({"words": known}, {"missing": blanks}) if any(keys.values())],
        )
        numerals = [numeral(text) or "" for text in texts]
        commas, points = (texts[[mark in own for own in numerals]] for mark in ",.")
        if self.decimal:
            other = points if self.decimal == "," else commas
            yield other, f"does not use the decimal mark '{self.decimal}'.", []
        elif len(commas) and len(points):
            yield min(commas, points, key=len), "has another decimal mark than other cells.", []
        elif delimiter != ";" and all(re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", t) for t in commas):
            yield commas, "could have a decimal comma or a thousands separator.", [{"decimal": ","}]
        low, high = self.scale or (-math.inf, math.inf)
        outside = texts[(numbers < low) | (numbers > high)]
        problem = f"is outside the scale of {low:g} to {high:g}. Correct it, `scale` or `missing`."
        yield outside, problem, [{"missing": list(outside)}]


def _anchors(words: list[str], numbers: Floats) -> dict[str, int]:
    """Return the numbers of two words at a scale's ends, as in `Not at all`, 2 to 6, `Very`."""
    low, high = [w for w in words if vocabulary.is_negation(w)], len(set(numbers)) + 2
    is_middle = high in (5, 7, 9, 10) and {*numbers} == {*range(2, high)}
    if len(words) != 2 or len(low) != 1 or not is_middle:
        return {}
    return {word: 1 if word in low else high for word in words}


def _without_first_row(table: Table, rated: Sequence[int]) -> list[Keys]:
    """Return the key that skips a row of labels under the header, by a cell that only it has."""
    is_own = ((table.codes == table.codes[0]).sum(axis=0) == 1) & (table.codes[0] > 0)
    columns = [c for c in table.original if is_own[c] and c not in rated]
    return [{"skip": {table.titles[c]: table.row(0)[c]}} for c in columns[:1]]

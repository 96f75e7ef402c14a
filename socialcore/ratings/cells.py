"""The number in a cell, however it was typed."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from socialcore.arrays import Floats, Mask
from socialcore.ratings import keywords, limits, names
from socialcore.ratings.ambiguity import Doubt, Keys
from socialcore.ratings.table import Table

MISSING = frozenset(
    ["", "na", "n/a", "n.a.", "n.a", "#n/a", "#na", "<na>", "nan", "null", "none", "nil"]  # noqa: RUF005
    + ["missing", "undefined", ".", "-", "--", "–", "—", "?", "#null!", "\\n"]
)
_MISSING_CODES = (-9999, -999, -99, 99, 999, 9999)
_NUMBER = r"[+-]?(?:[0-9]+(?:[.,][0-9]*)?|[.,][0-9]+)"
_WORDS = r"[^\W\d_][^\d]*"
_PLAIN = re.compile(rf"'?({_NUMBER}(?:e[+-]?[0-9]+)?)")
_CHOICES = (
    re.compile(rf"({_NUMBER})(?:\s*[-–—=:)]\s*|\.?\s+\(?|\(){_WORDS}"),  # 7 - Extremely
    re.compile(rf"{_WORDS}(?:\n\s*|\s[-–—=]\s+|\s\()({_NUMBER})\)?"),  # Extremely (7)
    re.compile(rf"(?:not|very|extremely|strongly|somewhat|neither|neutral)[a-z ]*({_NUMBER})"),
)
# What a spreadsheet makes of 4.5 where the point separates day from month.
_DATE = re.compile(r"\d+\W+(jan|feb|m[aä]r|apr|ma[iy]|jun|jul|aug|sep|o[ck]t|nov|de[cz])\.?")


def numeral(text: str) -> str | None:
    """The number in a cell, still with its own decimal mark."""
    text = text.lower().replace("−", "-")
    if len(text) > 200 or _DATE.fullmatch(text):
        return None
    found = next(filter(None, (form.fullmatch(text) for form in (_PLAIN, *_CHOICES))), None)
    return found[1] if found else None


def number(text: str) -> float:
    """A cell's number, or NaN."""
    found = numeral(text)
    return float(found.replace(",", ".")) if found else math.nan


def has_numbers(table: Table, column: int) -> bool:
    return any(numeral(text) for text in table.distinct(column))


@dataclass(frozen=True)
class Cells:
    """How a table's ratings are written."""

    missing: tuple[str, ...] = ()
    words: Mapping[str, float] = field(default_factory=dict)
    """By the folded word."""
    scale: tuple[float, float] | None = None
    decimal: str | None = None

    def is_missing(self, text: str) -> bool:
        return names.fold(text) not in self.words and (
            names.fold(text) in MISSING
            or any(
                names.fold(text) == names.fold(code) or number(text) == number(code)
                for code in self.missing
            )
        )

    def value(self, text: str) -> float:
        return self.words.get(names.fold(text), number(text)) if self.words else number(text)

    def hold_ratings(self, table: Table, column: int) -> bool:
        return any(not math.isnan(self.value(text)) for text in table.distinct(column))

    def read(self, table: Table, columns: Sequence[int]) -> Floats:
        """The ratings in these columns, (rows, columns), NaN where missing. Bad cells stop it."""
        codes = table.codes[:, columns]
        counts = np.bincount(codes.ravel(), minlength=len(table.texts))
        given = {code: table.texts[code] for code in np.flatnonzero(counts)}
        given = {code: text for code, text in given.items() if not self.is_missing(text)}
        values = np.full(len(table.texts), np.nan)
        values[list(given)] = [self.value(text) for text in given.values()]
        count = int(counts[~np.isnan(values)].sum())
        limits.refuse_above(limits.MAX_RATINGS, count, "ratings", table.source)
        texts = pd.Series(given, dtype=object)
        for faulty, problem, cure in self._faults(texts, values[list(given)], table.delimiter):
            if faulty.any():
                row, column = np.argwhere(np.isin(codes, texts.index[faulty]))[0]
                text = table.texts[codes[row, column]][:80]
                where = f"{table.where(row, columns[column])}: '{text}'"
                is_rare = faulty.sum() <= 3 and 4 * counts[texts.index[faulty]].sum() <= count
                options: list[Keys] = [{"words": n} for n in keywords.usual_numbers(texts[faulty])]
                is_typo = np.isnan(values[codes[row, column]]) and re.search(r"\d", text)
                if is_rare and cure and not is_typo:
                    options.append({"missing": list(texts[faulty])})
                if "thousands" in problem:
                    options.append({"decimal": ","})
                raise Doubt(f"{where} {problem}", options, cure)
        return values[codes]

    def _faults(
        self, texts: pd.Series, numbers: Floats, delimiter: str
    ) -> Iterator[tuple[Mask, str, str]]:
        """Which of the distinct cells are wrong, what is wrong with them, and the cure."""
        yield (
            ~np.isfinite(numbers),
            "is not a number. Correct it if it is a slip.",
            "Otherwise give its number under `words`, list it under `missing` if it means no "
            "answer, or list the column under `columns: ignore` if it holds no ratings.",
        )
        yield *_decimal_fault([numeral(t) or "" for t in texts], delimiter, self.decimal), ""
        if self.scale:
            low, high = self.scale
            yield (
                (numbers < low) | (numbers > high),
                f"is outside the scale of {low:g} to {high:g}.",
                "Correct it or `scale`, or list it under `missing` if it means no answer.",
            )
        else:
            cure = "List it under `missing`, or set `scale` if it is a real rating."
            yield _stray_codes(numbers), "looks like a code for no answer.", cure


def _decimal_fault(numerals: list[str], delimiter: str, decimal: str | None) -> tuple[Mask, str]:
    commas, points = (np.array([mark in n for n in numerals], dtype=bool) for mark in ",.")
    if decimal:
        return points if decimal == "," else commas, f"does not use the decimal mark '{decimal}'."
    if commas.any() and points.any():
        rarer = commas if commas.sum() <= points.sum() else points
        return rarer, "has another decimal mark than other cells. Use one mark throughout."
    thousands = all(re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", n) for n in numerals if "," in n)
    doubt = "could have a decimal comma or a thousands separator."
    return commas & (thousands and delimiter != ";"), doubt


def _stray_codes(numbers: Floats) -> Mask:
    """Values such as -99 that lie far from all the other ratings."""
    coded = np.isin(numbers, _MISSING_CODES)
    rest = numbers[~coded & np.isfinite(numbers)]
    if len(rest) < 3:
        return np.zeros(len(numbers), dtype=bool)
    return np.asarray(coded & (np.abs(numbers - np.median(rest)) > 8 * max(np.ptp(rest), 1)))

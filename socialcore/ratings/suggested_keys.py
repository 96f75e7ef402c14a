"""Study keys to suggest when a column splits each face's ratings into groups."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from socialcore.ratings import keywords, names
from socialcore.ratings.agreement import chance_of_agreement, groups
from socialcore.ratings.ambiguity import Keys
from socialcore.ratings.cells import numeral
from socialcore.ratings.reading import Reading
from socialcore.ratings.roles import holds_images


@dataclass(frozen=True)
class Split:
    column: int
    levels: list[str]
    meaning: str
    """`trait` or `picture` where its words say so, and otherwise empty."""
    within: bool
    """Whether it tells one rater's answers apart, and not only different raters'."""
    stops: bool


def options_for(reading: Reading, splits: list[Split], answers: pd.DataFrame) -> list[Keys]:
    name = reading.table.name
    traits = list(answers["trait"].unique())
    open_ones = [split for split in splits if not split.meaning]
    options: list[Keys] = []
    asked = [split for split in splits if split.meaning != "picture"]
    asked.sort(key=lambda s: (not s.meaning, len(s.levels)))
    if len(traits) == 1:
        options += [{"columns": {"trait": name(split.column)}} for split in asked[:2]]
    elif asked and not reading.columns("trait") and (rating := _likely_rating(reading, answers)):
        options.append({"columns": {"trait": name(asked[0].column), "rating": rating}})
    if not reading.columns("rater") and not reading.spreads and _may_average(answers):
        for split in sorted(open_ones, key=lambda s: -len(s.levels))[:1]:
            options.append({"columns": {"rater": name(split.column)}})
            if (face := doubtful_face(reading)) and not any(map(numeral, split.levels)):
                options.append({"columns": {"face": name(split.column), "rater": face}})
    parts = [s.column for s in splits if s.meaning == "picture" or (s.within and not s.meaning)]
    faces = reading.columns("face")
    if parts and faces and len({rated.face for rated in reading.rated}) == 1:
        options.append({"columns": {"face": list(map(name, _fewest(reading, faces, parts)))}})
    is_named = len(traits) == 1 and (reading.trait or keywords.is_impression(traits[0]))
    is_plain = all(
        not s.meaning or (is_named and not s.within and s.meaning == "trait") for s in splits
    )
    if is_plain and _may_average(answers):
        ignored: Keys = {"columns": {"ignore": [name(split.column) for split in splits]}}
        options.append(ignored | ({"layout": "trials"} if reading.layout == "means" else {}))
    first = splits[0]
    if first.meaning != "trait" or len(traits) > 1 or is_named:
        options += [{"select": {name(first.column): level}} for level in first.levels[:2]]
    return options


def _fewest(reading: Reading, faces: list[int], parts: list[int]) -> list[int]:
    """The columns of an id, without those that only describe the face that the others name."""

    def count(columns: list[int]) -> int:
        return int(groups(*reading.table.codes[:, columns].T).max())

    kept = sorted(faces + parts)
    for part in reversed(parts):
        others = [column for column in kept if column != part]
        kept = others if count(others) == count(kept) and others != faces else kept
    return kept


def rater_options(reading: Reading, answers: pd.DataFrame) -> list[Keys]:
    """Where faces recur: the unused column that best tells their rows apart may be the rater."""
    table, rows = reading.table, answers["row"].to_numpy()
    pairs = {
        column: groups(answers["face"], table.codes[rows, column]).max() + 1
        for column in reading.unread()
        if 2 * len(table.distinct(column)) <= len(table)
        and not keywords.is_personal(table.header[column])
    }
    best = max(pairs, key=pairs.__getitem__, default=None)
    if best is None or pairs[best] < 2 * answers["face"].nunique():
        return []
    options: list[Keys] = [{"columns": {"rater": table.name(best)}}]
    if face := doubtful_face(reading):
        options.append({"columns": {"face": table.name(best), "rater": face}})
    return options


def _likely_rating(reading: Reading, answers: pd.DataFrame) -> str | None:
    """The one column among the supposed traits that could hold every trait's ratings."""
    traits = [str(trait) for trait in answers["trait"].unique()]
    spread = answers.groupby(["trait", "face"], observed=True)["rating"].agg(np.ptp)
    spread = spread.groupby("trait", observed=True).median()
    varying = [
        trait for trait in traits if 0 < spread[trait] <= 100 and not keywords.is_personal(trait)
    ]
    found = [trait for trait in traits if names.squash(trait) in names.RATING] or varying
    return found[0] if len(found) == 1 and reading.table.named(found[0]) else None


def doubtful_face(reading: Reading) -> str | None:
    """The face column's name, if only its place made it one."""
    table, faces = reading.table, reading.columns("face")
    if len(faces) != 1 or "face" not in reading.guessed or faces[0] in table.named(*names.FACE):
        return None
    return None if holds_images(table, faces[0]) else table.name(faces[0])


def are_means(answers: pd.DataFrame) -> bool:
    is_fraction = answers["rating"] % 1 != 0
    return bool(is_fraction.groupby(answers["trait"], observed=True).mean().max() > 0.5)


def _may_average(answers: pd.DataFrame) -> bool:
    """Several means of one id may be of several faces, unless they agree."""
    if answers["rater"].notna().any() or not are_means(answers):
        return True
    chances = [chance_of_agreement(own) for _, own in answers.groupby("trait", observed=True)]
    return bool(np.mean(np.array(chances) < 0.01) > 0.5)

"""Checking for a column that splits each face's ratings, as a trait, a pose or a block would."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from socialcore.common.arrays import Indices
from socialcore.common.messages import listed
from socialcore.common.study_settings import TableSettings
from socialcore.ratings import names, vocabulary
from socialcore.ratings.agreement import groups, orders_faces_anew, reverses_faces, shifts_ratings
from socialcore.ratings.answers import LOOK, Reading
from socialcore.ratings.cells import MISSING, numeral
from socialcore.ratings.doubt import Doubt, Keys
from socialcore.ratings.propose_ratings import holds_images
from socialcore.ratings.table import FILE

_MOST_LEVELS, _MOST_TRAITS = 100, 5
_SPARE = ("not read", "repeat", "picks rows")
_MOST_ANSWERS = 30_000  # whole faces up to this many show a table's design well enough


class Split(NamedTuple):
    name: str
    levels: list[str]
    meaning: str = ""
    """`trait`, `picture` or `repeat` where its words or the ratings say so, or else empty."""
    within: bool = False
    """Whether it tells one rater's answers apart, and not only different raters'."""
    opposed: bool = False
    """Whether two of its values order the faces in opposite ways, as a reversed scale does."""

    def __str__(self) -> str:
        return f"column '{self.name}' ({listed(self.levels, 4)})"


def check_groups(reading: Reading, given: TableSettings) -> list[str]:
    """Stop where ratings of different things would be averaged, and say what else is averaged."""
    table, answers = reading.table, reading.answers
    faces = pd.factorize(answers["face"])[0]
    answers = answers[faces < max(4, _MOST_ANSWERS * (faces.max() + 1) / len(answers))]
    cells = groups(answers["face"], answers["trait"])
    answers = answers.assign(cell=cells, own=groups(cells, answers["rater"]))
    roles = reading.roles()
    spare = [c for c in range(len(table.header)) if roles.get(c, "not read") in _SPARE]
    if not given.traits and len(reading.rated) > 1:
        few = [c for c in reading.rated if len(pd.unique(table.codes[:, c])) <= 4]
        spare += few if 2 * len(few) <= len(reading.rated) else []
    ignored = [c for name in given.columns.ignore for c in table.find(name) + table.named(name)]
    stopping, notes = [], []
    for column in sorted(set(spare) - set(ignored)):
        labels, levels = _levels(reading, answers["row"].to_numpy(), column)
        own = (levels >= 0) & (answers["column"] != column).to_numpy()
        if len(labels) > 1 and own.any():
            split = Split(table.titles[column], labels)
            split, stops = _judge(reading, given, answers[own], levels[own], split)
            if stops:
                stopping.append(split)
            if split.within:
                notes.append(f"Ratings are averaged over {split}, as repeats.")
    if stopping:
        advice = (
            "Its values order the faces in opposite ways, as a reversed scale would."
            if any(split.opposed for split in stopping)
            else "Name it under `columns` as the trait, the rater or a part of the face, "
            "keep one value with `select`, or list it under `columns: ignore` to average over it."
        )
        raise Doubt(
            f"{table.source}: {' and '.join(map(str, stopping[:4]))} may name different "
            f"traits or pictures, whose ratings should not be averaged together. {advice}",
            _options(reading, stopping),
        )
    return notes or _check_looks(reading, given, answers)


def _levels(reading: Reading, rows: Indices, column: int) -> tuple[list[str], Indices]:
    """Return a column's values, and each row's among them or -1. Some columns are of no design."""
    table, header = reading.table, reading.table.header[column]
    codes, used = pd.factorize(table.codes[rows, column])
    texts = [table.texts[code] for code in used[: _MOST_LEVELS + 1]]
    spelling = names.one_spelling(text for text in texts if text.lower() not in MISSING)
    labels = list(dict.fromkeys(spelling.values()))
    is_raw = any(text[0] in "<[{" for text in labels) or header in ("internal_node_id", FILE)
    is_repeat = header == reading.settings.columns.repeat and not vocabulary.are_impressions(labels)
    is_repeat |= all(map(vocabulary.is_turn, labels))
    if len(texts) > _MOST_LEVELS or is_raw or is_repeat or holds_images(table, column):
        return [], codes
    levels = np.array([labels.index(spelling[t]) if t in spelling else -1 for t in texts])
    return labels, levels[codes]


def _judge(
    reading: Reading, given: TableSettings, answers: pd.DataFrame, levels: Indices, split: Split
) -> tuple[Split, bool]:
    """Return how a column splits the ratings, and whether that stops the reading."""
    header, labels, is_text = split.name, split.levels, not any(map(numeral, split.levels))
    split = split._replace(within=(within := _tells_answers_apart(answers, levels, is_text)))
    across = (pd.Series(levels).groupby(answers["cell"].to_numpy()).nunique() > 1).mean() > 0.5
    is_rater = groups(answers["rater"], levels).max() + 1 == len(labels)
    is_rater &= answers["rater"].nunique() > 1
    is_group = across and not is_rater and len(labels) <= 20 and not vocabulary.is_personal(header)
    if not (within or is_group):
        return split, False
    traits = pd.factorize(answers["trait"])[0]
    rows = [traits == trait for trait in range(min(traits.max() + 1, _MOST_TRAITS))]
    parts = [(answers[own], levels[own]) for own in rows]
    split = split._replace(opposed=any(reverses_faces(*part) for part in parts))
    is_declared = given.columns.face or given.layout
    if vocabulary.names_pictures(header) and (within or not is_declared):
        return split._replace(meaning="picture"), True
    is_asked = vocabulary.names_traits(header) and not vocabulary.usual_numbers(labels)
    is_open = len(parts) < 4 if within else len(parts) == 1 and not (given.trait or given.traits)
    if is_open and (is_asked or vocabulary.are_impressions(labels)):
        return split._replace(meaning="trait"), True
    is_repeat = vocabulary.counts_repeats(header) or vocabulary.is_circumstance(header)
    p = 1e-3 if within or is_text or vocabulary.names_task(header) else 1e-4
    share, p = (1 / 8, 0.01) if within and not is_repeat else (1 / 2, p)
    differs = any(orders_faces_anew(*part, share, p) for part in parts)
    if not within:
        return split._replace(meaning="trait"), differs
    if is_repeat:
        return split._replace(meaning="repeat"), differs
    differs |= any(shifts_ratings(*part) for part in parts)
    is_block = vocabulary.counts_blocks(header) and reading.settings.layout != "means"
    return split._replace(meaning="" if differs or is_text else "repeat"), differs or not is_block


def _tells_answers_apart(answers: pd.DataFrame, levels: Indices, is_text: bool) -> bool:
    """Tell whether the level differs by design, where a rater has several answers on a face.

    Numbers must be evenly crossed to count, since a second rating differs by chance.
    """
    own = groups(answers["own"])
    sizes, count = np.bincount(own), len(np.unique(levels))
    several = sizes > 1
    if several.mean() < 0.25 or answers["cell"][several[own]].nunique() < (1 if is_text else 3):
        return False
    kinds = pd.Series(levels).groupby(own).nunique().to_numpy()
    if answers["rater"].isna().all():  # then the rows may simply be raters, unless they are means
        are_means = (answers["rating"] % 1 != 0).mean() > 0.5 and count <= sizes.max()
        return bool(are_means and (kinds == sizes)[several].mean() >= 0.9)
    if is_text:
        return bool((kinds > 1)[several].mean() >= 0.9 and 2 * count <= len(levels) + 2)
    # With several raters, a face may have levels of its own.
    of_face = pd.Series(levels).groupby(groups(answers["cell"])).transform("nunique")
    has_raters = len(sizes) >= 2 * answers["cell"].nunique()
    wanted = of_face.groupby(own).max().to_numpy() if has_raters else count
    return bool(((kinds == wanted) & (kinds > 1) & (sizes % kinds == 0))[several].mean() >= 0.9)


def _options(reading: Reading, splits: list[Split]) -> list[Keys]:
    columns, count = reading.settings.columns, reading.answers["trait"].nunique()
    splits = sorted(
        splits, key=lambda s: (s.meaning != "trait", "kind of" in s.name, len(s.levels))
    )
    first, titles = splits[0], [split.name for split in splits]
    others = [name for c in reading.rated if (name := reading.table.titles[c]) not in titles]
    asked = [split.name for split in splits if split.meaning != "picture"][:2]
    as_trait: list[Keys] = [{"trait": name} for name in asked if count == 1]
    if count > 1 and reading.settings.traits and not vocabulary.are_impressions(others):
        likely = [n for n in others if names.squash(n) in vocabulary.RATING] or others[:3]
        as_trait = [{"trait": name, "rating": own} for name in asked[:1] for own in likely]
    parts = [split.name for split in splits if split.meaning in ("picture", "") and columns.face]
    as_face: list[Keys] = [{"face": [*columns.faces, name]} for name in parts]
    is_named = count > 1 or vocabulary.is_impression(str(reading.answers["trait"].iloc[0]))
    ways = as_face + as_trait if is_named and first.meaning != "trait" else as_trait + as_face
    may_average = (
        first.meaning == "repeat" or (ways and first.meaning != "picture") or not first.within
    )
    if may_average and reading.settings.layout != "means" and not any(s.opposed for s in splits):
        ways.insert(0 if first.meaning == "repeat" else len(ways), {"ignore": titles})
    selected: list[Keys] = [{"select": {first.name: level}} for level in first.levels[:2]]
    return [{"columns": way} for way in ways] + selected


def _check_looks(reading: Reading, given: TableSettings, answers: pd.DataFrame) -> list[str]:
    """Judge a rater's several answers on a face and trait, which no column tells apart."""
    answers = answers[answers["rater"].notna() & ~answers["repeat"]]
    looks = int(np.median(np.bincount(groups(answers["own"])))) if len(answers) else 1
    problem = f"a rater typically answers {looks:,} times on one face and trait"
    if looks >= 10 and not (given.layout or given.columns.face or given.columns.ignore):
        raise Doubt(
            f"{reading.table.source}: {problem}, so a column may be missing or misread. "
            "Name the right ones under `columns`.",
            [{"layout": reading.settings.layout}],
        )
    order = answers.groupby("own").cumcount().to_numpy()
    is_open = 1 < looks < 10 and answers["trait"].nunique() == 1 and not given.columns.ignore
    if is_open and orders_faces_anew(answers, order, 1 / 2, 1e-3):
        raise Doubt(
            f"{reading.table.source}: {problem}, and their later answers order the faces anew, as "
            "another trait would.",
            [{"columns": {"trait": LOOK}}],
        )
    return [f"Repeats are averaged: {problem}."] if looks > 1 else []

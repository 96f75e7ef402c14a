"""Finding a column that splits each face's ratings, as a trait, a pose or a block would."""

import numpy as np
import pandas as pd

from socialcore.arrays import Indices
from socialcore.ratings import keywords, names
from socialcore.ratings.agreement import groups, orders_faces_anew
from socialcore.ratings.ambiguity import Doubt
from socialcore.ratings.cells import numeral
from socialcore.ratings.reading import Reading
from socialcore.ratings.roles import holds_images
from socialcore.ratings.suggested_keys import Split, are_means, options_for
from socialcore.ratings.table import FILE

_MAX_LEVELS = 100
_MAX_TRAITS = 5
_MAX_ANSWERS = 50_000  # whole faces up to this many show a table's design well enough


def check_splits(reading: Reading, answers: pd.DataFrame) -> list[str]:
    table = reading.table
    faces = pd.factorize(answers["face"])[0]
    answers = answers[faces < max(4, _MAX_ANSWERS * (faces.max() + 1) / len(answers))]
    columns = reading.unread() + [c for role, c in reading.others.items() if role == "repeat"]
    columns += sorted(table.derived - set(reading.roles()) - set(table.named(FILE)))
    if "traits" in reading.guessed and len(reading.rated) > 1:
        columns += [r.column for r in reading.rated if not keywords.is_impression(str(r.trait))]
    cells = groups(answers["face"], answers["trait"])
    design = answers.assign(cell=cells, own=groups(cells, answers["rater"]))
    found = [_split(reading, design, c) for c in sorted(set(columns) - reading.set_aside)]
    splits = [split for split in found if split]
    if stopping := [split for split in splits if split.stops]:
        said = " and ".join(_described(reading, split) for split in stopping[:4])
        raise Doubt(
            f"{table.source}: {said} may name different traits or pictures, whose ratings should "
            "not be averaged together.",
            options_for(reading, stopping, answers),
            "Name it under `columns` as the `trait`, the `rater` or a part of the `face`, keep one "
            "of its values with `select`, or list it under `columns: ignore` to average over it.",
        )
    return [f"Warning: ratings are averaged over {_described(reading, s)}." for s in splits]


def _described(reading: Reading, split: Split) -> str:
    return f"column '{reading.table.name(split.column)}' ({names.listing(split.levels, 4)})"


def _split(reading: Reading, answers: pd.DataFrame, column: int) -> Split | None:
    header = reading.table.header[column]
    labels, levels = _levels(reading, answers["row"].to_numpy(), column)
    if len(labels) < 2:
        return None
    answers, levels = answers[levels >= 0], levels[levels >= 0]
    is_text = not any(map(numeral, labels))
    is_rated = any(rated.column == column for rated in reading.rated)
    within = _tells_answers_apart(answers, levels, is_text, is_rated)
    if not within:
        is_design = is_text or keywords.names_traits(header) or keywords.names_pictures(header)
        is_design |= names.words(header) in ("condition", "block", "task", "group")
        across = np.mean(_kinds(answers["cell"].to_numpy(), levels) > 1) > 0.5
        if is_rated or keywords.is_personal(header) or not (is_design and across):
            return None
    is_flag = bool(keywords.usual_numbers(labels))
    meaning = ""
    if keywords.names_pictures(header) or (within and keywords.is_about_face(header)):
        meaning = "picture"
    elif answers["trait"].nunique() == 1 or _may_name_trait(reading, within):
        is_trait = keywords.are_impressions(labels) or (
            keywords.names_traits(header) and not is_flag
        )
        meaning = "trait" if is_trait else ""
    stops = bool(meaning) or is_rated or (within and reading.layout == "means")
    is_lone = len(reading.rated) == 1 and not reading.columns("trait")
    if "trait" in reading.guessed or not (is_text and is_lone):  # `trait` says that all rate one
        stops |= within and not keywords.counts_looks(header)
        # One unnamed column of ratings may mix traits that order the faces alike.
        stops |= is_lone and is_text and not is_flag and not _names_raters(answers, levels)
    traits = pd.factorize(answers["trait"])[0]
    for trait in range(min(traits.max() + 1, _MAX_TRAITS)):
        stops = stops or orders_faces_anew(answers[traits == trait], levels[traits == trait])
    return Split(column, labels, meaning, within, stops) if stops or within else None


def _may_name_trait(reading: Reading, within: bool) -> bool:
    """Beside several columns of numbers, which may be one rating and some distractions."""
    traits = [str(rated.trait) for rated in reading.rated]
    is_unnamed = any(names.squash(trait) in names.RATING for trait in traits)
    is_unnamed |= "traits" in reading.guessed and not keywords.are_impressions(traits)
    return (within or is_unnamed) and not reading.columns("trait")


def _levels(reading: Reading, rows: Indices, column: int) -> tuple[list[str], Indices]:
    """A column's values, and each row's among them or -1. None, if it cannot be of the design."""
    table = reading.table
    codes, used = pd.factorize(table.codes[rows, column])
    if len(used) > _MAX_LEVELS or keywords.is_circumstance(table.header[column]):
        return [], codes
    texts = [table.texts[code] for code in used]
    spelling = names.one_spelling(text for text in texts if not reading.cells.is_missing(text))
    labels = list(dict.fromkeys(spelling.values()))
    is_repeat = column == reading.others.get("repeat") and not keywords.are_impressions(labels)
    if len(labels) < 2 or is_repeat or keywords.are_turns(labels) or _is_raw(reading, column):
        return [], codes
    return labels, np.array([labels.index(spelling[t]) if t in spelling else -1 for t in texts])[
        codes
    ]


def _is_raw(reading: Reading, column: int) -> bool:
    """Whether a column holds pictures, markup, or a log's own bookkeeping."""
    table = reading.table
    is_markup = any(text[0] in "<[{" for text in table.distinct(column)[:20])
    is_counter = names.squash(table.header[column]).endswith(("nodeid", "assaved", "index"))
    return is_markup or is_counter or holds_images(table, column)


def _kinds(group: Indices, levels: Indices) -> Indices:
    """How many levels each group has."""
    return np.asarray(pd.Series(levels).groupby(group).nunique())


def _tells_answers_apart(
    answers: pd.DataFrame, levels: Indices, is_text: bool, is_rated: bool
) -> bool:
    """Whether the level differs by design, where a rater has several answers on a face and trait.

    Numbers must be evenly crossed to count, since a second rating differs by chance.
    """
    own = groups(answers["own"])
    sizes = np.bincount(own)
    several = sizes > 1
    if several.mean() < 0.25 or answers["cell"][several[own]].nunique() < (1 if is_text else 3):
        return False
    kinds, count = _kinds(own, levels), levels.max() + 1
    if answers["rater"].isna().all() and not is_rated:  # then the rows may simply be raters
        is_once_each = (kinds == sizes)[several].mean() >= 0.9
        if not (is_once_each and are_means(answers)):
            return False
    if is_text:
        return bool((kinds > 1)[several].mean() >= 0.9 and 2 * count <= len(levels) + 2)
    cells = groups(answers["cell"])
    if len(sizes) >= 2 * (cells.max() + 1):  # with several raters, a face may have its own levels
        count = pd.Series(_kinds(cells, levels)[cells]).groupby(own).max().to_numpy()
    pairs = groups(own, levels)
    most = pd.Series(np.bincount(pairs)[pairs]).groupby(own).max().to_numpy()
    return bool(((kinds == count) & (kinds > 1) & (most * count == sizes))[several].mean() >= 0.9)


def _names_raters(answers: pd.DataFrame, levels: Indices) -> bool:
    raters = groups(answers["rater"])
    return bool(raters.max() == levels.max() == groups(raters, levels).max() >= 2)

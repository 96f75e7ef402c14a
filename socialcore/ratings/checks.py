"""The checks on every reading. Doubt about the structure stops it, and odd values only warn."""

import numpy as np
import pandas as pd

from socialcore.ratings import keywords, names
from socialcore.ratings.agreement import chance_of_agreement, groups
from socialcore.ratings.ambiguity import Doubt, Keys
from socialcore.ratings.reading import Reading
from socialcore.ratings.roles import holds_images
from socialcore.ratings.splits import check_splits
from socialcore.ratings.suggested_keys import rater_options
from socialcore.ratings.trait_checks import check_raters_as_traits, check_traits

_MANY_LOOKS = 10


def check(reading: Reading, answers: pd.DataFrame) -> list[str]:
    """Raise a `Doubt`, or return the warnings."""
    _check_pictures(reading, answers)
    check_raters_as_traits(reading, answers)
    notes = check_splits(reading, answers)
    if reading.layout == "means":
        _check_ids(reading, answers)
    else:
        notes += _check_looks(reading, answers)
    if reading.layout == "face_columns":
        _check_ranges(reading, answers)
    notes += check_traits(reading, answers)
    if reading.layout != "means":
        notes += _gapped_codes(reading, answers) + _disagreement(answers)
    return notes


def _check_pictures(reading: Reading, answers: pd.DataFrame) -> None:
    """Far fewer faces than pictures: the column that was taken for the face is something else."""
    table, count = reading.table, answers["face"].nunique()
    rows = answers["row"].unique()
    for column in set(reading.unread()) - reading.set_aside if reading.columns("face") else ():
        if not holds_images(table, column):
            continue
        codes = pd.unique(table.codes[rows, column])
        pictures = len({names.bare(table.texts[code]) for code in codes if code})
        if pictures >= 1.5 * count:
            name = table.name(column)
            raise Doubt(
                f"{table.source} would have {count:,} faces, but column '{name}' names "
                f"{pictures:,} pictures. If those were not rated, list it under `columns: ignore`.",
                [{"columns": {"face": name}}],
            )


def _check_ids(reading: Reading, answers: pd.DataFrame) -> None:
    table = reading.table
    keys = (
        ["face", "trait"]
        if reading.columns("trait") or not answers["row"].duplicated().any()
        else ["face"]
    )
    places = answers.drop_duplicates([*keys, "row"])
    twice = places.duplicated(keys, keep=False)
    if not twice.any():
        return
    face = places["face"][twice].iloc[0]
    lines = table.lines[places["row"][twice & (places["face"] == face)]]
    options: list[Keys] = []
    if twice.mean() > 0.5 and not reading.spreads:
        options = [*rater_options(reading, places), {"layout": "trials"}]
    raise Doubt(
        f"{table.source}: face '{face}' is in rows {names.listing(lines)}, but a table of means "
        "has each face once.",
        options,
        "Remove the extra row, or use `select` to keep one.",
    )


def _check_looks(reading: Reading, answers: pd.DataFrame) -> list[str]:
    named = answers[answers["rater"].notna() & ~answers["repeat"]]
    if named.empty:
        return []
    looks = int(np.median(np.bincount(groups(named["face"], named["trait"], named["rater"]))))
    problem = f"a rater typically answers {looks:,} times on one face and trait"
    table = reading.table
    is_counted = any(
        keywords.counts_looks(table.header[column]) and len(table.distinct(column)) == looks
        for column in reading.unread()
    )
    if looks >= _MANY_LOOKS and {"face", "layout"} <= reading.guessed and not is_counted:
        raise Doubt(
            f"{table.source}: {problem}, so a column may be missing or misread. Name the right "
            "ones under `columns`, unless these are all repeats.",
            [{"layout": reading.layout}],
        )
    return [f"Warning: {problem}. These are averaged as repeats."] if looks > 1 else []


def _check_ranges(reading: Reading, answers: pd.DataFrame) -> None:
    """Among columns of faces, one far off the scale is a rater's age, or a duration."""
    if reading.keys.keys() & {"questions", "headers", "scale"} or answers["trait"].nunique() > 1:
        return
    by_face = answers.groupby("face", observed=True)["rating"]
    top, bottom = by_face.max().quantile(0.75, "lower"), by_face.min().quantile(0.25, "higher")
    middle = by_face.median()
    if len(middle) < 4 or by_face.size().median() < 3 or top <= bottom:
        return
    odd = [str(face) for face in middle.index[middle > max(10, top + 1.5 * (top - bottom))]]
    if odd := [face for face in odd if face in reading.table.header]:
        raise Doubt(
            f"{reading.table.source}: {names.listing(odd)} would be read as faces, but lie far "
            f"above the other ratings ({bottom:g} to {top:g}). If they are faces, set `scale`.",
            [{"columns": {"ignore": odd}}],
        )


def _gapped_codes(reading: Reading, answers: pd.DataFrame) -> list[str]:
    if reading.platform != "Qualtrics":
        return []
    gapped = {}
    for trait, ratings in answers.groupby("trait", observed=True)["rating"]:
        codes = np.unique(ratings)
        if not 3 <= len(codes) <= 11 or (codes % 1).any() or len(ratings) < 2 * len(codes):
            continue
        gaps = np.diff(codes) - 1
        if (gaps == 0).any() and gaps.max() >= (1 if len(ratings) >= 10 * len(codes) else 2):
            gapped[trait] = ", ".join(f"{code:g}" for code in codes)
    if not gapped:
        return []
    return [
        f"Warning: the codes of {names.listing(gapped)} have gaps ({next(iter(gapped.values()))}), "
        "and are averaged as they are. Qualtrics numbers choices in the order in which they were "
        "made: check Recode Values and export again, or correct the codes under `words`."
    ]


def _disagreement(answers: pd.DataFrame) -> list[str]:
    traits = [
        trait
        for trait, own in answers[~answers["repeat"]].groupby("trait", observed=True)
        if own["face"].nunique() >= 10 and chance_of_agreement(own) > 0.05
    ]
    if not traits:
        return []
    return [
        f"Warning: raters do not agree beyond chance on {names.listing(traits)}. Check that it is "
        "a rating, and that each answer is with the face that was shown."
    ]

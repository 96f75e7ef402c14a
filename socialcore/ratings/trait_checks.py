"""Checks that the columns taken for traits do not hold raters, codes or times."""

import numpy as np
import pandas as pd

from socialcore.ratings import headers, keywords, names
from socialcore.ratings.agreement import chance_of_agreement
from socialcore.ratings.ambiguity import Doubt, Keys
from socialcore.ratings.reading import Reading
from socialcore.ratings.suggested_keys import doubtful_face

_MIN_ROWS = 4


def _by_row(answers: pd.DataFrame) -> pd.DataFrame:
    """(the table's first rows, traits)."""
    first = answers[answers["row"] < answers["row"].min() + 5000]
    wide = first.pivot_table("rating", "row", "trait", observed=True)
    return wide.set_axis(list(wide.columns), axis=1)


def _is_whole(values: pd.DataFrame) -> pd.Series:
    return (values.fillna(0) % 1 == 0).all()


def check_raters_as_traits(reading: Reading, answers: pd.DataFrame) -> None:
    if "traits" not in reading.guessed or reading.columns("rater") or len(reading.rated) < 2:
        return
    values = _by_row(answers)
    totals = [trait for trait in values if names.is_summary(trait)]
    own = values.drop(columns=totals)
    columns = {rated.column: str(rated.trait) for rated in reading.rated}
    forms = [
        form
        for form, _ in headers.grids(columns, "rater")
        if all(names.is_numbered_rater(p["rater"]) for p in headers.split(columns, form).values())
    ]
    are_single = (
        own.shape[1] > 1 and _is_whole(own).all() and not any(map(keywords.is_impression, own))
    )
    has_mean = any(np.allclose(values[total], own.mean(axis=1), atol=0.01) for total in totals)
    is_open = "layout" in reading.guessed and own.shape[1] >= 3 and len(own) >= _MIN_ROWS
    is_open = is_open and own.nunique().min() > 1
    is_open = is_open and answers["face"].nunique() > 0.6 * answers["row"].nunique()
    are_accounts = 2 * sum(map(keywords.is_account, own)) > own.shape[1]
    if forms or are_accounts or (are_single and (has_mean or is_open)):
        options: list[Keys] = [{"headers": form} for form in forms] or [{"layout": "rater_columns"}]
        if doubtful_face(reading) and not (forms or are_accounts):
            options.append({"layout": "face_columns"})
        raise Doubt(
            f"{reading.table.source}: the columns {names.listing(own, 4)} look like raters, and "
            "not like traits.",
            options if forms else [*options, {"layout": "means"}],
            "If they are traits, list them under `traits`.",
        )


def check_traits(reading: Reading, answers: pd.DataFrame) -> list[str]:
    if "traits" not in reading.guessed or len(reading.rated) < 2:
        return []
    values = _by_row(answers)
    values = values.loc[:, values.count() >= _MIN_ROWS]
    odd = _odd_means(values) if reading.layout == "means" else _odd_trials(values, answers)
    doubts = {trait: why for trait, why in odd.items() if not keywords.is_impression(trait)}
    notes = [f"Warning: '{t}' is read as a trait, but {odd[t]}." for t in odd if t not in doubts]
    for copy, original in _copies(values.drop(columns=list(doubts))).items():
        if _is_z_scored(values[copy]) or names.squash(original) in names.squash(copy):
            doubts[copy] = f"is '{original}' on another scale"
        else:
            notes.append(f"Warning: '{copy}' and '{original}' are one trait on two scales.")
    if not doubts:
        return notes
    columns = {str(rated.trait): reading.table.name(rated.column) for rated in reading.rated}
    kept = [column for trait, column in columns.items() if trait not in doubts]
    said = "; ".join(f"'{trait}' {why}" for trait, why in list(doubts.items())[:8])
    ignored = {"columns": {"ignore": [columns[trait] for trait in doubts]}}
    option = {"traits": kept} if len(kept) <= len(doubts) + 3 and not reading.trait else ignored
    raise Doubt(
        f"{reading.table.source} has columns that do not look like ratings: {said}. Only those "
        "that `traits` lists are read without this check.",
        [option] if kept else [],
    )


def _odd_means(values: pd.DataFrame) -> dict[str, str]:
    """Means are seldom whole numbers, as codes, counts and yes/no facts always are."""
    whole = _is_whole(values)
    others = values.loc[:, ~whole]
    if others.empty:
        return {}
    chance = ((others % 1 == 0).sum().sum() + 1) / (others.count().sum() + 2)
    unlikely = whole & (chance ** values.count() < 0.005) & (values.nunique() > 1)
    why = "holds only whole numbers, like a code or a count"
    return dict.fromkeys(values.columns[unlikely], why)


def _odd_trials(values: pd.DataFrame, answers: pd.DataFrame) -> dict[str, str]:
    whole, odd = _is_whole(values), {}
    for trait in values:
        own = answers[answers["trait"] == trait]
        steps = own.groupby("rater", observed=True, dropna=False)["rating"].diff().dropna()
        others = values.drop(columns=trait)
        if len(steps) >= 8 and (steps > 0).all():
            odd[trait] = "only ever rises, like a clock or a counter"
        elif others.empty or chance_of_agreement(own) < 0.001:
            continue
        elif values[trait].median() > 100 >= others.max().min():
            odd[trait] = "is far above the other ratings, like a response time"
        elif (
            whole.any()
            and values[trait].min() > 0
            and (values[trait].round(2) != values[trait]).mean() > 0.75
        ):
            odd[trait] = "has long decimals where others have none, like a response time"
        elif len(steps) >= 8 and (steps == 0).all() and own["rating"].nunique() > 1:
            odd[trait] = "never varies within a rater"
    return odd


def _is_z_scored(values: pd.Series) -> bool:
    return bool(abs(values.mean()) < 0.01 and abs(values.std() - 1) < 0.2)


def _copies(values: pd.DataFrame) -> dict[str, str]:
    """Each trait that is a linear function of a raw one, or of one with a shorter name."""
    varying = values.columns[values.nunique() >= _MIN_ROWS][:200]
    order = sorted(varying, key=lambda trait: (_is_z_scored(values[trait]), len(trait)))
    same = np.tril(values[order].corr(min_periods=_MIN_ROWS).abs().to_numpy() > 0.99995, -1)
    return {order[copy]: order[original] for copy, original in np.argwhere(same)}

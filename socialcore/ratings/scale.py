"""Checking that ratings lie on one scale: no code for a missing answer, and no gap in the codes."""

import numpy as np
import pandas as pd

from socialcore.common.arrays import Floats, Indices
from socialcore.common.messages import listed
from socialcore.ratings.agreement import groups
from socialcore.ratings.answers import Reading
from socialcore.ratings.doubt import Doubt, Keys

_LARGE = [66, 77, 88, 96, 97, 98, 99, 666, 777, 888, 997, 998, 999, 9998, 9999, 99999]
_CODES = {*_LARGE, *(-code for code in _LARGE), -9, -8, -7, -3, -2, -1}


def check_scale(reading: Reading) -> None:
    """Stop at values apart from a trait's other ratings, unless `scale` vouches for them."""
    if reading.settings.scale:
        return
    answers, apart, gapped = reading.answers, set[float](), []
    for _, ratings in answers.groupby("trait")["rating"]:
        values, counts = np.unique(ratings, return_counts=True)
        own = _apart(values, counts)
        if reading.settings.platform == "qualtrics" and _has_gaps(values, counts, own):
            gapped.append(values)
        is_short = values[0] == 0 and 4 <= values[-1] <= 10 and not (values % 1).any()
        if is_short and _is_zero_a_code(answers.loc[ratings.index[:50_000]]):
            own.add(0.0)
        apart |= own
    options: list[Keys] = [{"missing": [f"{value:g}" for value in sorted(apart)]}] if apart else []
    if gapped:
        codes = np.unique(np.concatenate(gapped))
        ranks = {f"{c:g}": int(codes[0]) + i for i, c in enumerate(codes) if c != codes[0] + i}
        shown = listed(codes.astype(int), 12)
        raise Doubt(
            f"{reading.table.source}: the answers' codes have gaps ({shown}). "
            "Qualtrics numbers choices in the order in which they were made, which need not be "
            "their order on the screen: check Recode Values, then give each code's number under "
            "`words`, list it under `missing`, or set `scale` if the codes are right.",
            [{"words": ranks}, *options],
        )
    if apart:
        is_apart = answers["rating"].isin(apart)
        first, rest = answers[is_apart].iloc[0], answers["rating"][~is_apart]
        raise Doubt(
            f"{reading.table.where(first['row'], first['column'])}: {first['rating']:g} lies apart "
            f"from the other ratings ({rest.min():g} to {rest.max():g}), like a code for no "
            "answer or a slip. List it under `missing`, or set `scale` if it is a real rating.",
            options,
        )


def check_raters_scales(reading: Reading) -> None:
    """Stop where some raters answered on a short scale and the others on a long one."""
    answers = reading.answers
    if reading.settings.scale or answers["rating"].max() <= 50:
        return
    raters = answers.groupby(["trait", "rater"])["rating"].agg(["max", "std", "size"])
    for trait, own in raters.query("size >= 8 and std > 0").groupby("trait"):
        short, long = (own["max"] <= 10).sum(), (own["max"] > 50).sum()
        if min(short, long) >= max(2, len(own) / 5) and len(own) - short - long < short / 4:
            raise Doubt(
                f"{reading.table.source}: on '{trait}', {short:,} raters never go above 10 and "
                f"{long:,} go above 50, as if they had different scales. Put them on one scale, "
                "`select` one group, or set `scale` if it is one."
            )


def _is_zero_a_code(answers: pd.DataFrame) -> bool:
    """Tell whether 0 falls, like a timeout, on faces and raters that are otherwise not low."""
    ratings = answers["rating"]
    centred, expected = ratings - ratings.mean(), 0 * ratings
    for role in ("face", "rater"):  # add the mean of its other ratings
        own = centred.groupby(groups(answers[role]))
        expected += (own.transform("sum") - centred) / (own.transform("size") - 1)
    is_low = ratings.between(1, ratings[ratings > 0].quantile(0.2))
    zero, low = expected[ratings == 0].dropna(), expected[is_low].dropna()
    if min(len(zero), len(low)) < 3 or not low.mean() < min(0, 2 * zero.mean()):
        return False
    error = expected.std() * np.sqrt(1 / len(zero) + 1 / len(low))
    return bool(zero.mean() - low.mean() > 2.5 * error)


def _apart(values: Floats, counts: Indices) -> set[float]:
    """Return the few distinct values at either end that a gap parts from the rest."""
    for size in range(min(5, len(values) - 2), 0, -1):
        for outer, inner in ((slice(size), slice(size, None)), (slice(-size, None), slice(-size))):
            if _is_gap(values[outer], values[inner], counts[outer], counts[inner]):
                return {*values[outer]} | _apart(values[inner], counts[inner])
    return set()


def _is_gap(outer: Floats, inner: Floats, outside: Indices, inside: Indices) -> bool:
    is_low, total = outer[0] < inner[0], inside.sum() + outside.sum()
    gap, span = (inner[0] - outer[-1] if is_low else outer[0] - inner[-1]), inner[-1] - inner[0]
    if outside.sum() >= inside.sum() or inside.sum() < 3:
        return False
    is_short, are_whole = span <= 10 and inner[-1] <= 11, not (np.append(inner, outer) % 1).any()
    if _CODES.issuperset(outer):
        is_far = gap > (max(span, 4) if is_short else span if outer[0] > 100 else 3 * span)
        # A scale that reaches far above zero, and below it only with codes, is not bipolar.
        is_lopsided = inner[0] > 0 or (inner[0] == 0 and (outer[-1] < -3 or list(outer) == [-1]))
        if is_far or (outer[-1] < 0 and is_lopsided and inner[-1] >= 4 and total >= 12):
            return True
    if is_short and are_whole and len(inner) >= max(3, span):  # a rating scale, all of it in use
        is_nine = list(outer) == [9] and inner[-1] <= 7 and total >= 24
        is_hole = len(outer) < 3 and (inside[0 if is_low else -1] + outside.sum() >= 15 or is_nine)
        return bool(
            (gap > max(span, 3) and total >= 12) or (gap >= 2 and is_hole and inner[0] >= 0)
        )
    return bool(total >= 12 and gap > 3 * span and (is_short or outer[0] > 100))


def _has_gaps(codes: Floats, counts: Indices, apart: set[float]) -> bool:
    if not 3 <= len(codes) <= 11 or (codes % 1).any() or (apart and apart <= _CODES):
        return False
    gaps, each = np.diff(codes) - 1, counts.mean()
    return bool((gaps == 0).any() and each >= 2 and gaps.max() >= (1 if each >= 10 else 2))

"""What a researcher needs first: each trait's result, and which model to use for it."""

from typing import NamedTuple

import pandas as pd

from socialcore.fits.methods import READY_ROW, method_of
from socialcore.models.wording import listed
from socialcore.report.results import Results
from socialcore.report.words import count, interval, intervals, number
from socialcore.results.champion import ALL_TRAITS

LEVEL = 0.05
MUCH = 0.15
"""The share of a trait's variance from which groups make its r look better than it is."""


class Opening(NamedTuple):
    lead: str
    table: pd.DataFrame
    key: dict[str, str]
    """The table's words, and what they mean."""


def opening(results: Results) -> Opening:
    traits, headline = results.traits, results.headline

    def column(analysis: str, fit: str, name: str, digits: int) -> list[str]:
        table = results.of_fit(analysis, fit).reindex(traits)
        return intervals(table.astype({name: float}), name, digits)

    table = {"trait": traits, f"r of {headline}": column("accuracy", headline, "pearson", 2)}
    key = {
        "r": "how closely the predictions follow the mean ratings, from 0 (not at all) to 1 "
        f"(exactly). Brackets hold {results.level} intervals."
    }
    if READY_ROW in results.compared:
        table["r of the ready model"] = column("accuracy", READY_ROW, "pearson", 2)
        key["ready model"] = "the model that comes with socialcore, and needs none of your ratings."
    if len(results.consistency):
        table["ceiling"] = list(map(number, results.consistency["ceiling"].reindex(traits)))
        table["worth in raters"] = column("people", headline, "worth", 1)
        key["ceiling"] = "the r that a perfect model would reach, since mean ratings hold noise."
        key["worth"] = f"the mean of this many new raters would be as accurate as {headline}."
    table["fit to use"] = _to_use(results)
    named = dict.fromkeys([headline, *(results.champions[trait] for trait in traits)])
    key["fit"] = "one way of predicting the ratings from a photo."
    key |= {fit: f"{method_of(fit).summary.rstrip('.')}." for fit in named}
    lead = (
        f"How well the ratings of {count(len(results.rated), 'face')} are predicted from the "
        "photos, each face by a model that was fitted without it."
    )
    return Opening(lead, pd.DataFrame(table), key)


def _to_use(results: Results) -> list[str]:
    p = results.analyses["accuracy"].set_index(["features", "trait"])["p_corrected"].to_dict()
    ahead, fits = _ready_is_ahead(results), results.champions
    return [
        "the ready model"
        if trait in ahead
        else fits[trait] + " (may be chance)" * (not p[fits[trait], trait] <= LEVEL)
        for trait in results.traits
    ]


def _ready_is_ahead(results: Results) -> list[str]:
    """The traits on which it is clearly ahead of the champion."""
    gaps = results.of_fit("differences", READY_ROW)
    against = gaps["baseline"] == gaps.index.map(results.champions)
    return list(gaps.index[against & (gaps["pearson_low"] > 0)])


def which_to_use(results: Results) -> str:
    champion, ready = results.champions[ALL_TRAITS], results.ready
    if not ready.get("usable"):
        lacking = (
            "On a few hundred faces or fewer, a fit that starts from the ready model is usually "
            "far more accurate, and the ready model alone often is. Add siglip2 to the config's "
            "`features` to get both."
        )
        return (
            f"Use {champion}, which has the highest r. As the best of several, its own score is a "
            f"little too good. {ready.get('note', lacking)}"
        )
    text = f"Use {champion}: " + (
        "no other fit is clearly ahead of it."
        if champion == results.headline
        else f"it is clearly ahead of {results.headline}."
    )
    if ahead := _ready_is_ahead(results):
        text += f" For {listed(ahead)}, the ready model, which needs no ratings, is clearly better."
    scores = results.of_fit("accuracy", READY_ROW)
    if len(reversed_ := scores.index[scores["pearson_high"] < 0].intersection(results.traits)):
        text += f" Your scale for {listed(reversed_)} runs against the ready model's"
        text += ", which informed allows for."
    return f"{text} {ready['note']}"


def within_groups(results: Results) -> str:
    table = results.analyses["within_groups"]
    rows = table[table["explained"] >= MUCH].sort_values("explained", ascending=False)
    if rows.empty:
        return ""
    cases = [
        f"{row['covariate']} explains {row['explained']:.0%} of {row['trait']}, and within its "
        f"groups r is {interval(row, 'pearson')}"
        for _, row in rows.head(8).iterrows()
    ]
    return (
        f"Some of that accuracy is only the gap between groups: {'; '.join(cases)}. "
        "(analysis/within_groups.csv)"
    )

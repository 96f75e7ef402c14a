"""The opening of the page: each trait's result, which fit to use, and the summary."""

from typing import NamedTuple

import pandas as pd

from socialcore.analysis.accuracy import MEAN
from socialcore.analysis.raters import AGREEMENT_LEVEL
from socialcore.fits.methods import READY_ROW, method_of
from socialcore.models.wording import listed
from socialcore.report.results import Results
from socialcore.report.sections import Section
from socialcore.report.words import count, interval, intervals, number, paragraphs, tabulate
from socialcore.results.champion import ALL_TRAITS

SIGNIFICANCE = 0.05
LARGE_SHARE = 0.15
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
    notes = {t: "" if p[fits[t], t] <= SIGNIFICANCE else " (may be chance)" for t in results.traits}
    return ["the ready model" if t in ahead else fits[t] + note for t, note in notes.items()]


def _ready_is_ahead(results: Results) -> list[str]:
    """The traits on which the ready model is clearly ahead of the champion."""
    gaps = results.of_fit("differences", READY_ROW)
    against = gaps["baseline"] == gaps.index.map(results.champions)
    return list(gaps.index[against & (gaps["pearson_low"] > 0)])


def _which_to_use(results: Results) -> str:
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


def _within_groups(results: Results) -> str:
    table = results.analyses["within_groups"]
    rows = table[table["explained"] >= LARGE_SHARE].sort_values("explained", ascending=False)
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


def development_note(results: Results) -> str:
    if not results.development_fits:
        return ""
    return (
        f"The scores of {listed(results.development_fits)} are development scores: results on this "
        "study guided the design, so expect a little less from new data."
    )


def summary(results: Results) -> Section:
    scores = results.of_fit("accuracy")
    traits, level = len(results.traits), f"p ≤ {SIGNIFICANCE}"
    above = int((scores["p_corrected"] <= SIGNIFICANCE).sum())
    chance = (
        f"It beats chance on {above} of {traits} traits ({level}, corrected over traits)."
        if traits > 1
        else f"That is {'above' if above else 'no better than'} chance at {level}."
    )
    text = (
        f"On faces that it was not fitted on, {results.headline} predicts the mean rating with "
        f"{'a mean ' if traits > 1 else ''}r of {interval(scores.loc[MEAN], 'pearson', 3)}. "
        f"{chance} It is the headline fit because it was named beforehand, not because of its "
        "score."
    )
    title = "Each fit's score" + (", as a mean over traits" if traits > 1 else "")
    notes = (_which_to_use, _within_groups, _without_consensus, development_note)
    text = paragraphs(" ".join([text, *results.face_notes]), *(note(results) for note in notes))
    return Section("Summary", text, tables={title: _fits(results)})


def _without_consensus(results: Results) -> str:
    table = results.consistency
    traits = table.index[table["p_agreement"] > AGREEMENT_LEVEL]
    if traits.empty:
        return ""
    rest = " The means on this page still cover every trait." if len(results.traits) > 1 else ""
    return (
        f"The raters do not agree beyond chance on {listed(traits)}, which leaves little to "
        f"learn.{rest}"
    )


def _fits(results: Results) -> pd.DataFrame:
    accuracy = results.analyses["accuracy"]
    means = accuracy[accuracy["trait"] == MEAN].set_index("features").loc[list(results.fits)]
    means["method"] = [method_of(fit).summary for fit in results.fits]
    titles = {
        "features": "fit",
        "pearson": f"{results.folds}-fold r",
        "r2": f"{results.folds}-fold R²",
    }
    return tabulate(means, titles | {"method": "method"}, 3)

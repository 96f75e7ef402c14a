"""The section on groups of raters: whether they agree, and which the model predicts better."""

from itertools import cycle

import numpy as np
import pandas as pd

from socialcore.analysis.rater_groups import FEWEST_FACES, FEWEST_RATERS
from socialcore.analysis.resampling import clear_of_zero
from socialcore.report.plots import Dots, by_trait
from socialcore.report.results import Results
from socialcore.report.sections import Panel, Section
from socialcore.report.style import COLOURS, MARKERS, panel
from socialcore.report.words import code, interval, number, paragraphs, quoted, tabulate

TITLE = "Groups of raters"
AGREE = 0.8
"""The corrected r from which two groups are said to agree."""
_NAMES = {"trait": "trait", "covariate": "by", "group": "group"}
_GROUPS = {"raters": "raters", "mean": "mean rating", "reliability": "reliability"}
_GROUPS |= {"pearson": "r of the model", "corrected": "corrected r"}
_PAIRS = {"other": "against", "agreement": "agreement", "lead": "lead in corrected r"}


def rater_groups(results: Results) -> Section | None:
    """The section, where the study has `rater_groups`."""
    if not results.rater_covariates:
        return None
    groups, pairs = results.analyses["rater_groups"], results.analyses["rater_group_pairs"]
    needs = (
        f"A group is compared if it has {FEWEST_RATERS} or more raters who agree beyond chance, "
        f"with single ratings of at least {FEWEST_FACES} faces that the other group rated too."
    )
    tables = {"Each group of raters": tabulate(groups, _NAMES | _GROUPS)} if len(groups) else {}
    if pairs.empty:
        return Section(TITLE, f"No two groups of raters can be compared. {needs}", tables=tables)
    pairs = pairs.assign(clear=clear_of_zero(pairs, "lead", results.settings.confidence))
    each = dict(list(pairs.groupby("covariate", sort=False)))
    answers = [_answer(results, rows) for rows in each.values()]
    method = (
        "A small group's means are noisy, and so correlate less with anything. Agreement and the "
        "corrected r take that noise out, so that groups of any size can be compared. Brackets "
        f"hold {results.level} intervals over both faces and raters. The model learned from all "
        f"raters, so a larger group's taste weighs more in it. {needs}"
    )
    panels = [_panel(results, groups[groups["covariate"] == name]) for name in each]
    tables["Each pair of groups"] = tabulate(pairs, _NAMES | _PAIRS)
    text = paragraphs(_verdict(results, pairs), *answers, method)
    return Section(TITLE, text, panels, tables)


def _agreement(pairs: pd.DataFrame) -> str:
    if (pairs["agreement_low"] >= AGREE).all():
        return "agree"
    return "do not all agree" if (pairs["agreement_high"] < AGREE).any() else "may or may not agree"


def _verdict(results: Results, pairs: pd.DataFrame) -> str:
    better = "predicts none of them clearly better than another"
    if pairs["clear"].any():
        better = f"predicts {_leader(results, pairs[pairs['clear']])[0]}"
    return (
        f"The groups of raters {_agreement(pairs)}: allowing for rater noise, the least alike "
        f"correlate at {interval(pairs.loc[pairs['agreement'].idxmin()], 'agreement')}. "
        f"{code(results.headline)} {better}."
    )


def _answer(results: Results, pairs: pd.DataFrame) -> str:
    """The sentences on one way of grouping the raters."""
    row, clear = pairs.loc[pairs["agreement"].idxmin()], pairs[pairs["clear"]]
    trait = f" on {quoted(row['trait'])}" if len(results.traits) > 1 else ""
    text = (
        f"By {quoted(row['covariate'])}, the groups {_agreement(pairs)}: {quoted(row['group'])} "
        f"and {quoted(row['other'])} correlate at {interval(row, 'agreement')}{trait}"
        f"{', the lowest of any pair' if len(pairs) > 1 else ''}."
    )
    if pairs["lead"].isna().all():
        return text
    groups, lead = _leader(results, clear if len(clear) else pairs)
    doubt = ", which could be chance" + (" among several comparisons" if len(pairs) > 1 else "")
    return f"{text} The model predicts {groups}, by {lead}{'' if len(clear) else doubt}."


def _leader(results: Results, pairs: pd.DataFrame) -> tuple[str, str]:
    """The pair that the model treats least alike, and the size of that lead."""
    row = pairs.loc[pairs["lead"].abs().idxmax()]
    ahead, behind = row[["group", "other"] if row["lead"] > 0 else ["other", "group"]]
    low, high = sorted(np.sign(row["lead"]) * row[["lead_low", "lead_high"]])
    trait = f" on {quoted(row['trait'])}" if len(results.traits) > 1 else ""
    return (
        f"raters whose {row['covariate']} is {quoted(ahead)} better than {quoted(behind)}{trait}",
        f"{number(abs(row['lead']))} [{number(low)}, {number(high)}]",
    )


def _panel(results: Results, groups: pd.DataFrame) -> Panel:
    covariate = groups["covariate"].iloc[0]
    each = groups.set_index("trait").groupby("group", sort=False)
    styles = zip(each, cycle(COLOURS), cycle(MARKERS))
    series = [
        Dots.of(f"{covariate}: {g}", rows, "corrected", *style) for (g, rows), *style in styles
    ]
    label = f"r of {results.headline} with each group, corrected for its noise"
    caption = (
        "Further right is a group whose consensus the model follows more closely. Intervals can "
        "overlap where a lead is clear, since it is measured on the same faces. "
        "(analysis/rater_groups.csv and rater_group_pairs.csv)"
    )
    figure, _ = by_trait(results.traits, series, label)
    return panel(f"Accuracy by {covariate}", caption, figure, note=results.lines_note)

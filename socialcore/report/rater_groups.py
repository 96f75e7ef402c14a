"""The section on groups of raters: whether they agree, and which the model predicts better."""

import numpy as np
import pandas as pd

from socialcore.common.messages import listed
from socialcore.report.plots import Dots, by_trait
from socialcore.report.results import Results
from socialcore.report.sections import Panel, Section
from socialcore.report.style import panel
from socialcore.report.words import code, interval, number, paragraphs, quoted, tabulate
from socialcore.studies.analysis.rater_groups import FEWEST_FACES, FEWEST_RATERS
from socialcore.studies.analysis.resampling import clear_of_zero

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
        f"with ratings on a scale of at least {FEWEST_FACES} faces that the other group rated too."
    )
    tables = {"Each group of raters": tabulate(groups, _NAMES | _GROUPS)} if len(groups) else {}
    if pairs.empty:
        return Section(TITLE, f"No two groups of raters can be compared. {needs}", tables=tables)
    pairs = pairs.assign(clear=clear_of_zero(pairs, "lead", results.settings.confidence))
    each = dict(list(pairs.groupby("covariate", sort=False)))
    answers = [_answer(results, rows) for rows in (pairs, *each.values())]
    method = (
        "A small group's means are noisy, and so correlate less with anything. Agreement and the "
        "corrected r take that noise out, so that groups of any size can be compared. Brackets "
        f"hold {results.level} intervals over both faces and raters, and a lead is called clear if "
        "it holds allowing for the number of pairs. The model learned from all raters, so a larger "
        f"group's taste weighs more in it. {needs}"
    )
    panels = [_panel(results, groups[groups["covariate"] == name]) for name in each]
    tables["Each pair of groups"] = tabulate(pairs, _NAMES | _PAIRS)
    return Section(TITLE, paragraphs(*dict.fromkeys(answers), method), panels, tables)


def _answer(results: Results, pairs: pd.DataFrame) -> str:
    """Whether these pairs agree, and which group is predicted better.

    The examples are the surest cases, since the most extreme would be those of a tiny group.
    """
    alike, verdict = pairs["agreement_low"] >= AGREE, "may or may not agree"
    if (pairs["agreement_high"] < AGREE).any():
        verdict = "do not agree" if len(pairs) == 1 else "do not all agree"
    elif alike.any():
        verdict = "agree" if alike.all() else "agree, wherever the data can tell"
    on = " on " + pairs["trait"].map(quoted) if len(results.traits) > 1 else ""
    width = pairs["lead_high"] - pairs["lead_low"]
    pairs = pairs.assign(on=on, sureness=pairs["lead"].abs() / width)
    row = pairs.sort_values("agreement_high").iloc[0]
    pair = f"{quoted(row['group'])} and {quoted(row['other'])}"
    text = (
        f"Groups of raters by {listed(map(quoted, pairs['covariate'].unique()), most=6)} {verdict}: "
        f"{pair if len(pairs) == 1 else f'the clearest difference is between {pair}, who'} "
        f"correlate at {interval(row, 'agreement')}{row['on']}, allowing for rater noise."
    )
    row = pairs.sort_values(["clear", "sureness"], ascending=False).iloc[0]
    ahead, behind = map(quoted, row[["group", "other"] if row["lead"] > 0 else ["other", "group"]])
    low, high = sorted(np.sign(row["lead"]) * row[["lead_low", "lead_high"]])
    claim = f"{ahead} better than {behind}"
    if not row["clear"]:
        claim = f"no group clearly better; the nearest is {ahead} over {behind}"
    lead = f"{number(abs(row['lead']))} [{number(low)}, {number(high)}]"
    return f"{text} {code(results.headline)} predicts {claim}{row['on']}, by {lead} in r."


def _panel(results: Results, groups: pd.DataFrame) -> Panel:
    covariate = groups["covariate"].iloc[0]
    series = Dots.each(groups.assign(name=covariate + ": " + groups["group"]), "name", "corrected")
    label = f"r of {results.headline} with each group, corrected for its noise"
    caption = (
        "Further right is a group whose consensus the model follows more closely. Intervals can "
        "overlap where a lead is clear, since it is measured on the same faces. "
        "(analysis/rater_groups.csv and rater_group_pairs.csv)"
    )
    figure, _ = by_trait(results.traits, series, label)
    return panel(f"Accuracy by {covariate}", caption, figure, note=results.lines_note)

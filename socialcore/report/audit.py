"""The section on groups: the bias audit, and the baseline from covariates alone."""

from itertools import repeat

import numpy as np
import pandas as pd

from socialcore.analysis.audit import FEWEST_PEOPLE
from socialcore.models.wording import listed, source_note
from socialcore.report.plots import (
    MOST_COLUMNS,
    Dots,
    by_trait,
    draw_rows,
    heat,
    mark_zero,
    note_omitted,
    rows_height,
    traits_shown,
)
from socialcore.report.results import Results
from socialcore.report.sections import Panel, Section
from socialcore.report.style import COLOURS, COLUMN, GREY, INK, new_figure, panel
from socialcore.report.words import count, paragraphs, tabulate

TITLE = "Groups"
MOST_TRAITS_DRAWN_APART = 3
MOST_GROUPS_DRAWN = 16
TOO_SMALL = "#b6bec7"
AXES = {
    "pearson": "r within\nthe group",
    "rating_gap": "gap in\nratings",
    "prediction_gap": "gap in\npredictions",
    "residual": "residual at a\ngiven prediction",
}
_GAINS = {
    "trait": "trait",
    "covariates_r2": "R², covariates alone",
    "face_r2": "R², the face",
    "r2_gain": "difference",
    "partial_pearson": "partial r",
}


def groups(results: Results) -> Section:
    audit, caveat = results.analyses["audit"], source_note(results.study.source)
    if audit.empty:
        absent = (
            "The study has no table of groups, such as age or sex, so nothing here shows whether "
            "the raters or the model treat groups alike. To get that audit, give the study "
            "a `groups` table in the config."
        )
        return Section(TITLE, paragraphs(absent, caveat))
    audit = audit.assign(name=audit["covariate"] + ": " + audit["group"])
    if len(results.traits) <= MOST_TRAITS_DRAWN_APART:
        by_name = dict(list(audit.groupby("trait")))
        panels = [
            _one_trait(results, by_name[trait][start : start + MOST_GROUPS_DRAWN], trait)
            for trait in results.traits
            for start in range(0, len(by_name[trait]), MOST_GROUPS_DRAWN)
        ]
    else:
        panels = [_all_traits(results, audit, statistic) for statistic in AXES]
    text = paragraphs(
        f"Each group is set against all other faces, for {results.headline}. The gap in ratings is "
        "the raters' doing, bias included, and the gap in predictions is how much of it the model "
        "repeats. The residual at a given prediction is the model's own error: above zero, the "
        "group's faces are rated higher than other faces with the same prediction. It shows what "
        "the model misses about a group, and shrinking predictions toward the mean leaves it as it "
        "is. A residual of zero means that the model is true to its raters, not that it is fair.",
        caveat,
        _without_group(results),
        f"A group is too small to judge when it, or the rest, has fewer than "
        f"{results.settings.minimum_group} people, and below {FEWEST_PEOPLE} it is only counted. "
        "These intervals are not corrected for the number of groups and traits.",
    )
    title = note_omitted("Each group", results.traits).replace("\n", " ")
    shown = audit[audit["trait"].isin(traits_shown(results.traits))]
    tables = {
        title: _table(shown),
        "What the face adds": tabulate(results.analyses["covariates"], _GAINS),
    }
    return Section(TITLE, text, [*panels, _baseline(results, audit)], tables)


def _without_group(results: Results) -> str:
    lacking = results.groups.isna().sum()
    cases = [f"{name} for {count(faces, 'face')}" for name, faces in lacking[lacking > 0].items()]
    text = "The table of groups gives no {}. A face without a value is in none of those groups."
    return text.format(listed(cases)) if cases else ""


def _one_trait(results: Results, table: pd.DataFrame, trait: str) -> Panel:
    figure, square = new_figure(COLUMN, 2 * rows_height(len(table)) + 0.2, 2, 2, sharey=True)
    grid, rows = square.ravel(), [table.iloc[[row]].set_index("trait") for row in range(len(table))]
    colours = np.where(table["too_small"], TOO_SMALL, COLOURS[0])
    labels = [f"{row.name} ({row.faces})" for row in table.itertuples()]
    for axes, (statistic, label) in zip(grid, AXES.items(), strict=True):
        draw_rows(axes, list(map(Dots.of, labels, rows, repeat(statistic), colours)), trait)
        axes.locator_params(axis="x", nbins=3)
        mark_zero(axes)
        axes.set_xlabel(label)
    for axes in grid[2:]:
        axes.sharex(grid[1])
    grid[1].autoscale(axis="x")
    caption = (
        f"A residual whose {results.level} interval misses zero is a group that the model gets "
        "wrong. Gaps are in rating units, counts of faces stand in brackets, and grey groups are "
        "too small to judge. (analysis/audit.csv)"
    )
    return panel(f"Groups: {trait}", caption, figure)


def _all_traits(results: Results, audit: pd.DataFrame, statistic: str) -> Panel:
    traits = traits_shown(results.traits)

    def grid(values: pd.Series) -> pd.DataFrame:
        table = audit.assign(value=values).pivot(index="name", columns="trait", values="value")
        return table.loc[audit["name"].unique(), traits].astype(float)

    judged = ~audit["too_small"]
    values, small = grid(audit[statistic].where(judged)), grid(~judged)
    sure = grid(judged & (audit[f"{statistic}_low"] * audit[f"{statistic}_high"] > 0))
    name = AXES[statistic].replace("\n", " ")
    limits, unit = (0.0, 1.0), ""
    if statistic != "pearson":
        spread = results.rated.std()
        reach = max(1.0, (audit["rating_gap"] / audit["trait"].map(spread))[judged].abs().max())
        values, limits, unit = values / spread[traits], (-reach, reach), ", in SDs"
    figure, blocks = heat(values.T, limits, note_omitted(f"{name}{unit}", results.traits))
    for block, axes in enumerate(blocks):
        rows = slice(block * MOST_COLUMNS, (block + 1) * MOST_COLUMNS)
        axes.plot(*np.nonzero(sure.to_numpy()[rows]), "o", ms=4, color=INK, mec="white")
        axes.plot(*np.nonzero(small.to_numpy()[rows]), "x", ms=4, color=GREY)
    colours = "Yellow is more accurate" if not unit else "Red is above the other faces, blue below"
    caption = (
        f"{colours}. A dot marks a {results.level} interval that misses zero, and a cross a group "
        "too small to judge. (analysis/audit.csv)"
    )
    return panel(f"Groups: {name}", caption, figure)


def _baseline(results: Results, audit: pd.DataFrame) -> Panel:
    table = results.analyses["covariates"].set_index("trait")
    series = [
        Dots.of("covariates alone", table, "covariates_pearson", COLOURS[1], "s"),
        Dots.of("the face", table, "face_pearson", INK, "D"),
        Dots.of("the face, covariates held equal", table, "partial_pearson", COLOURS[2], "^"),
    ]
    caption = (
        f"The orange square is what {listed(audit['covariate'].unique())} predict without a photo, "
        f"on the same folds as {results.headline}. The green triangle is the partial correlation: "
        "right of the line at zero, the face says something that the covariates do not. "
        "(analysis/covariates.csv)"
    )
    figure, axes = by_trait(results.traits, series, "r")
    mark_zero(axes)
    return panel("Covariates alone, and what the face adds", caption, figure)


def _table(audit: pd.DataFrame) -> pd.DataFrame:
    audit = audit.assign(size=np.where(audit["too_small"], "too small", "enough"))
    titles = {"trait": "trait"} if audit["trait"].nunique() > 1 else {}
    titles |= {"name": "group", "faces": "faces", "size": "size"}
    titles |= {name: label.replace("\n", " ") for name, label in AXES.items()}
    return tabulate(audit.sort_values("trait", kind="stable"), titles)

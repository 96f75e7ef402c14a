"""The section on groups: the bias audit, and the baseline from covariates alone."""

from itertools import repeat

import numpy as np
import pandas as pd

from socialcore.common.messages import listed
from socialcore.common.progress import batched
from socialcore.models.wording import source_note
from socialcore.report.plots import (
    Dots,
    by_trait,
    draw_rows,
    heat,
    mark_zero,
    note_omitted,
    print_cells,
    rows_height,
    short,
    traits_shown,
)
from socialcore.report.results import Results
from socialcore.report.sections import Panel, Section
from socialcore.report.style import (
    BLUE,
    COLUMN,
    GREEN,
    INK,
    ORANGE,
    new_figure,
    panel,
)
from socialcore.report.words import (
    all_of,
    code,
    count,
    number,
    paragraphs,
    percent,
    quoted,
    tabulate,
)
from socialcore.studies.analysis.audit import FEWEST_PEOPLE
from socialcore.studies.analysis.resampling import clear_of_zero

TITLE = "Groups"
MOST_TRAITS_DRAWN_APART = 3
MOST_GROUPS_DRAWN = 16
MOST_GROUPS_MAPPED = 5
_FEWEST_NAMED = 10  # people, in a group that is too small to judge but seems worse served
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
    """The section on groups of faces."""
    audit = results.analyses["audit"]
    caveat = source_note(results.study.source)
    if audit.empty:
        absent = (
            "The study has no table of groups, such as age or sex, so nothing here shows whether "
            "the raters or the model treat groups alike. To get that audit, give the study "
            "a `groups` table in the config."
        )
        return Section(TITLE, paragraphs(absent, caveat))
    audit = audit.assign(name=audit["covariate"] + ": " + audit["group"])
    if len(results.traits) <= MOST_TRAITS_DRAWN_APART:
        panels = [
            _one_trait(results, audit.loc[rows], trait)
            for trait in results.traits
            for rows in batched(audit.index[audit["trait"] == trait], MOST_GROUPS_DRAWN)
        ]
    else:
        names = audit.dropna(subset="pearson")["name"].unique()
        panels = [
            _map(results, audit, statistic, some, continued=place > 0)
            for statistic in AXES
            for place, some in enumerate(batched(names, MOST_GROUPS_MAPPED))
        ]
    text = paragraphs(
        _answer(results, audit),
        f"Each group is set against all other faces, for {code(results.headline)}. The gap in "
        "ratings is the raters' doing, bias included, and the gap in predictions is how much of it "
        "the model repeats. The residual at a given prediction is its own error: above zero, the "
        "group's faces are rated higher than other faces with the same prediction. It shows what "
        "the model misses about a group, and shrinking predictions toward the mean leaves it as it "
        "is. A residual of zero means that the model is true to its raters, not that it is fair.",
        caveat,
        _without_group(results),
        f"A group is too small to judge when it, or the rest, has fewer than "
        f"{results.settings.minimum_group} people, and below {FEWEST_PEOPLE} it is only counted. "
        "The opening sentences allow for the number of groups and traits; the intervals do not.",
    )
    shown = audit[audit["trait"].isin(traits_shown(results.traits))]
    tables = {
        note_omitted("Each group", results.traits, " "): _table(shown),
        "What the face adds": tabulate(results.analyses["covariates"], _GAINS),
    }
    return Section(TITLE, text, [*panels, _baseline(results, audit)], tables)


def _answer(results: Results, audit: pd.DataFrame) -> str:
    """The sentences on gaps, accuracy and errors. Only a large enough group's can be clear."""
    if audit["too_small"].all():
        fewest = results.settings.minimum_group
        return f"No group can be judged: each, or the rest beside it, has under {fewest} people."
    on = " on " + audit["trait"].map(quoted) if results.several_traits else ""
    audit = audit.assign(case=audit["name"].map(quoted) + on)
    judged = audit[~audit["too_small"]]
    gaps, uneven, missed = (
        judged[clear_of_zero(judged, name, results.settings.confidence)]
        for name in ("rating_gap", "pearson_gap", "residual")
    )
    text = "The raters show no clear gap between the groups that are large enough to judge."
    if len(gaps):
        spread = gaps["trait"].map(results.rated.std())
        rated = gaps["rating_gap"] / spread
        predicted = gaps["prediction_gap"] / spread
        share = rated @ predicted / (rated @ rated)
        row = gaps.loc[rated.abs().idxmax()]
        text = (
            f"The model {'repeats' if share >= 0.25 else 'hardly repeats'} the raters' gaps "
            f"between groups, at {percent(max(share, 0))} of their size: the widest is "
            f"{number(row['rating_gap'])} in ratings and {number(row['prediction_gap'])} in "
            f"predictions, for {row['case']} against the other faces."
        )
    if len(surely := uneven.query("pearson_gap < 0")):
        text += f" The model is clearly less accurate for {_less_accurate(surely)}."
    elif len(lower := audit[(audit["pearson_gap"] < -0.02) & (audit["people"] >= _FEWEST_NAMED)]):
        text += (
            f" The model is less accurate for {_less_accurate(lower)}, though the groups are too "
            "small to be sure of that."
        )
    for how, rows in {"low": missed["residual"] > 0, "high": missed["residual"] < 0}.items():
        if rows.any():
            text += f" Its predictions run too {how} for {listed(missed['case'][rows], most=3)}."
    return text


def _less_accurate(rows: pd.DataFrame) -> str:
    """Each covariate's worst case, with its r beside that of the other faces."""
    worst = rows.sort_values("pearson_gap").drop_duplicates("covariate")
    cases = worst[["case", "pearson", "pearson_gap"]].to_numpy()
    return listed(
        (f"{case} (r = {number(r)} against {number(r - gap)})" for case, r, gap in cases), most=6
    )


def _without_group(results: Results) -> str:
    lacking = results.groups.isna().sum()
    cases = [f"{name} for {count(faces, 'face')}" for name, faces in lacking.items() if faces]
    if not cases:
        return ""
    return (
        f"The table of groups gives no {all_of(cases)}. A face without a value is in "
        "none of those groups."
    )


def _one_trait(results: Results, table: pd.DataFrame, trait: str) -> Panel:
    figure, _ = new_figure(COLUMN, 2 * rows_height(len(table)) + 0.2, 2, 2, sharey=True)
    rows = [table.iloc[[row]].set_index("trait") for row in range(len(table))]
    colours = np.where(table["too_small"], TOO_SMALL, BLUE)
    labels = [f"{row.name} ({row.faces})" for row in table.itertuples()]
    for axes, (statistic, label) in zip(figure.axes, AXES.items(), strict=True):
        draw_rows(axes, list(map(Dots.of, labels, rows, repeat(statistic), colours)), trait)
        axes.locator_params(axis="x", nbins=3)
        mark_zero(axes)
        axes.set_xlabel(label)
    for axes in figure.axes[2:]:
        axes.sharex(figure.axes[1])
    figure.axes[1].autoscale(axis="x")
    caption = (
        f"A residual whose {results.level} interval misses zero is a group that the model gets "
        "wrong. Gaps are in rating units, counts of faces stand in brackets, and grey groups are "
        "too small to judge. (analysis/audit.csv)"
    )
    note = (
        f"{short(trait)}: each group (faces) against the rest, in rating units. "
        f"{results.lines_note} Grey: too small to judge."
    )
    return panel(f"Groups: {trait}", caption, figure, note=note)


def _map(
    results: Results, audit: pd.DataFrame, statistic: str, names: list[str], continued: bool
) -> Panel:
    """One statistic of every trait and of the groups in `names`, in the units of the table."""
    judged = ~audit["too_small"]
    missed = audit[f"{statistic}_low"] * audit[f"{statistic}_high"] > 0
    values, coloured, sure = (
        audit.assign(cell=cells)
        .pivot(index="trait", columns="name", values="cell")
        .loc[traits_shown(results.traits), names]
        for cells in (audit[statistic], judged, judged & missed)
    )
    name = AXES[statistic].replace("\n", " ")
    if statistic == "pearson":
        limit = 1.0
        label = name
        colours = "Darker red is more accurate"
    else:
        limit = max(results.rated.std().max(), audit["rating_gap"][judged].abs().max())
        label = f"{name}, in rating units"
        colours = "Red is above the other faces, and blue below"
    figure = heat(values.where(coloured), limit, note_omitted(label, results.traits))
    print_cells(
        figure.axes[0], values.to_numpy(float), limit, sure.to_numpy(bool), coloured.to_numpy(bool)
    )
    note = f"Bold: the {results.level} interval misses zero. Grey: too small to judge."
    which = ", continued" if continued else ""
    return panel(f"Groups: {name}{which}", f"{colours}. (analysis/audit.csv)", figure, note=note)


def _baseline(results: Results, audit: pd.DataFrame) -> Panel:
    table = results.analyses["covariates"].set_index("trait")
    series = [
        Dots.of("covariates alone", table, "covariates_pearson", ORANGE, "s"),
        Dots.of("the face", table, "face_pearson", INK, "D"),
        Dots.of("the face, covariates held equal", table, "partial_pearson", GREEN, "^"),
    ]
    caption = (
        f"The orange square is what {all_of(audit['covariate'].unique())} predict "
        f"without a photo, on the same folds as {code(results.headline)}. The green triangle is "
        "the partial correlation: right of the line at zero, the face says something that the "
        "covariates do not. (analysis/covariates.csv)"
    )
    figure, axes = by_trait(results.traits, series, "r with the mean rating")
    mark_zero(axes)
    return panel(
        "Covariates alone, and what the face adds", caption, figure, note=results.lines_note
    )


def _table(audit: pd.DataFrame) -> pd.DataFrame:
    audit = audit.assign(size=np.where(audit["too_small"], "too small", "enough"))
    titles = {"trait": "trait"} if audit["trait"].nunique() > 1 else {}
    titles |= {"name": "group", "faces": "faces", "size": "size"}
    titles |= {name: label.replace("\n", " ") for name, label in AXES.items()}
    return tabulate(audit.sort_values("trait", kind="stable"), titles)

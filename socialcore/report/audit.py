"""The section on groups: the bias audit, and the baseline from covariates alone."""

from itertools import repeat

import numpy as np
import pandas as pd

from socialcore.common.messages import count, listed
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
from socialcore.report.verdict import (
    NO,
    SMALLEST_GAP,
    SMALLEST_R_GAP,
    TOO_FEW,
    YES,
    for_any,
    verdicts,
)
from socialcore.report.words import (
    all_of,
    code,
    interval,
    number,
    paragraphs,
    percent,
    quoted,
    tabulate,
)
from socialcore.studies.analysis.audit import FEWEST_PEOPLE
from socialcore.studies.analysis.resampling import widened, with_limits

TITLE = "Groups"
MOST_TRAITS_DRAWN_APART = 3
MOST_GROUPS_DRAWN = 16
MOST_GROUPS_MAPPED = 5
LARGE_SHARE = 0.15
"""The share of a trait's variance from which groups make its r look better than it is."""
TOO_SMALL = "#b6bec7"
AXES = {
    "pearson": "r within\nthe group",
    "rating_gap": "gap in\nratings",
    "prediction_gap": "gap in\npredictions",
    "residual": "residual at a\ngiven prediction",
}
_QUESTIONS = {
    "pearson_gap": "r differs?",
    "rating_gap": "rated differently?",
    "residual": "predicted too high or low?",
}
_NOT_YES = {
    NO: "Between groups, {} does not differ by enough to matter.",
    TOO_FEW: "There are too few faces to tell whether {} differs between groups.",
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
    audit = _judged(results)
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
        "r is also lower in a group whose faces differ less on the trait, as those of one age do "
        "on youthfulness. If its `rmse` is no larger than other groups', that is the cause. "
        "(analysis/audit.csv)",
        _within_groups(results),
        caveat,
        _without_group(results),
        f"A group is too small to judge when it, or the rest, has fewer than "
        f"{results.settings.minimum_group} people, and below {FEWEST_PEOPLE} it is only counted. "
        f"A gap matters from {SMALLEST_R_GAP} in r, or {SMALLEST_GAP} standard deviations of the "
        "ratings. The answers allow for the number of groups and traits; the intervals do not.",
    )
    shown = audit[audit["trait"].isin(traits_shown(results.traits))].sort_values(
        "trait", kind="stable"
    )
    names = {"trait": "trait"} if results.several_traits else {}
    names |= {"name": "group", "faces": "faces"}
    statistics = {"pearson": "", "pearson_gap": "gap in r"} | {
        name: label.replace("\n", " ") for name, label in AXES.items()
    }
    answers = {question: question for question in _QUESTIONS.values()}
    tables = {
        note_omitted("Each group against the rest", results.traits, " "): tabulate(
            shown, names | answers
        ),
        note_omitted("Each group", results.traits, " "): tabulate(shown, names | statistics),
        "What the face adds": tabulate(results.analyses["covariates"], _GAINS),
    }
    return Section(TITLE, text, [*panels, _baseline(results, audit)], tables)


def _judged(results: Results) -> pd.DataFrame:
    """The audit, with each group's name and its verdict on each of `_QUESTIONS`."""
    audit = results.analyses["audit"].astype({"covariate": str, "group": str, "too_small": bool})
    audit["name"] = audit["covariate"] + ": " + audit["group"]
    on = " on " + audit["trait"].map(quoted) if results.several_traits else ""
    audit["case"] = audit["name"].map(quoted) + on
    audit["spread"] = audit["trait"].map(results.rated.std())
    for name, question in _QUESTIONS.items():
        rows = widened(audit[~audit["too_small"]], name, results.settings.confidence)
        if name == "pearson_gap":
            found = verdicts(rows, name, SMALLEST_R_GAP, either_way=True)
        else:
            standard = rows[with_limits(name)].div(rows["spread"], axis=0)
            found = verdicts(standard, name, SMALLEST_GAP, either_way=True)
        audit[question] = found.reindex(audit.index, fill_value="too small")
    return audit


def uneven_accuracy(results: Results) -> str:
    """The sentence on the groups for which r differs, or nothing if there are none."""
    if results.analyses["audit"].empty:
        return ""
    rows = _judged(results).query("`r differs?` == @YES")
    rows = rows.sort_values("pearson_gap", key=abs, ascending=False)
    cases = [
        f"for {row['case']}, r is {number(row['pearson'])} against "
        f"{number(row['pearson'] - row['pearson_gap'])} for the other faces, a gap of "
        f"{interval(row, 'pearson_gap')}"
        for _, row in rows.drop_duplicates(["covariate", "trait"]).iterrows()
    ]
    if not cases:
        return ""
    more = f"; and {count(len(cases) - 2, 'more case')}" if len(cases) > 2 else ""
    return f"The model's accuracy differs between groups: {'; '.join(cases[:2])}{more}."


def _answer(results: Results, audit: pd.DataFrame) -> str:
    """The sentences on accuracy, gaps and errors, of the groups that are large enough to judge."""
    judged = audit[~audit["too_small"]]
    if judged.empty:
        fewest = results.settings.minimum_group
        return f"Too few to tell: each group, or the rest beside it, has under {fewest} people."
    uneven, gaps, missed = (judged[question] for question in _QUESTIONS.values())
    sentences = [
        uneven_accuracy(results) or _NOT_YES[for_any(uneven)].format("the model's accuracy"),
        _repeated(judged[gaps == YES]) or _NOT_YES[for_any(gaps)].format("the mean rating"),
    ]
    for how, rows in {"low": judged["residual"] > 0, "high": judged["residual"] < 0}.items():
        if len(cases := judged["case"][rows & (missed == YES)]):
            sentences.append(f"Its predictions run too {how} for {listed(cases, most=3)}.")
    if small := audit["name"].nunique() - judged["name"].nunique():
        sentences.append(f"Not judged: {count(small, 'group')} with too few people.")
    return " ".join(sentences)


def _repeated(gaps: pd.DataFrame) -> str:
    """How much of these gaps in the ratings is in the predictions too."""
    if gaps.empty:
        return ""
    rated = gaps["rating_gap"] / gaps["spread"]
    share = rated @ (gaps["prediction_gap"] / gaps["spread"]) / (rated @ rated)
    row = gaps.loc[rated.abs().idxmax()]
    return (
        f"The ratings differ between groups, and the model repeats {percent(max(share, 0))} "
        f"of those differences overall. The widest gap is {interval(row, 'rating_gap')} in "
        f"ratings and {number(row['prediction_gap'])} in predictions, for {row['case']}."
    )


def _within_groups(results: Results) -> str:
    table = results.analyses["within_groups"]
    rows = table[table["explained"] >= LARGE_SHARE].sort_values("explained", ascending=False)
    cases = "; ".join(
        f"{row['covariate']} explains {row['explained']:.0%} of {quoted(row['trait'])}, and within "
        f"its groups r is {interval(row, 'pearson')}"
        for _, row in rows.head(8).iterrows()
    )
    return cases and (
        f"Some of the accuracy is only the gap between groups: {cases}. "
        "(analysis/within_groups.csv)"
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
        "Gaps are in rating units, counts of faces stand in brackets, and grey groups are too "
        "small to judge. (analysis/audit.csv)"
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

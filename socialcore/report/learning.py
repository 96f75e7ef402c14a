"""The two sections on more data: the learning curve, and the raters and faces to plan for."""

import pandas as pd

from socialcore.report.plots import short
from socialcore.report.results import Results
from socialcore.report.sections import Panel, Section
from socialcore.report.style import COLOURS, COLUMN, INK, new_figure, panel
from socialcore.report.words import code, count, intervals, number, paragraphs, quoted
from socialcore.studies.analysis.planning import TARGETS

_CURVE = "Would more faces help?"
_PLANNING = "Planning the next study"
_MARK = " *"
_WORTHWHILE = 0.025  # as a gain in r
_SLIGHT = 0.005
_FEWEST_FOR_NO = 50  # training faces, below which a flat curve may be luck


def learning_curve(results: Results) -> Section:
    """The section on whether more faces would help."""
    table = results.analyses["learning_curve"].dropna(subset="pearson")
    if table.empty:
        return Section(_CURVE, "It is too early to say: there are too few faces to draw a curve.")
    curves = {
        str(fit): rows.pivot_table("pearson", "training_faces", "trait")
        for fit, rows in table.groupby("features", sort=False)
    }
    text = _answer(results, curves.get(results.headline, pd.DataFrame()))
    return Section(_CURVE, text, [_panel(fit, by_trait) for fit, by_trait in curves.items()])


def _panel(fit: str, curves: pd.DataFrame) -> Panel:
    """`curves` is training faces × traits."""
    figure, axes = new_figure(COLUMN, 3.2)
    if curves.shape[1] <= len(COLOURS):
        handles = axes.plot(curves, marker="o", ms=4)
        labels = [short(trait) for trait in curves.columns]
    else:
        handles = axes.plot(curves, color="#cbd2d9", lw=0.8)[:1]
        handles += axes.plot(curves.median(axis=1), color=INK, marker="o", ms=4)
        labels = ["one trait", "median"]
    figure.legend(handles, labels, loc="outside upper center", ncols=2)
    axes.set(xlabel="training faces", ylabel=f"r of {short(fit)} on held-out faces", xlim=(0, None))
    axes.grid(axis="y")
    caption = (
        "The steeper a line at its right end, the more that further faces would add. "
        "(analysis/learning_curve.csv)"
    )
    return panel(f"Learning curve of {fit}", caption, figure)


def _answer(results: Results, curves: pd.DataFrame) -> str:
    """Yes or no, from the curve's last step and from the forecast that the next section gives."""
    plan = results.analyses["planning"].dropna(subset="pearson_double_faces")
    if len(curves) < 2:
        return f"It is too early to say: {len(results.rated):,} faces are too few to draw a curve."
    last = curves.iloc[-2:].dropna(axis=1)
    if len(plan):
        last = last.loc[:, last.columns.isin(plan["trait"])]
    before, after = last.mean(axis=1)
    step = (
        f"From {curves.index[-2]:,} to {curves.index[-1]:,} training faces, the "
        f"{'mean r' if last.shape[1] > 1 else 'r'} of {code(results.headline)} goes from "
        f"{number(before)} to {number(after)}"
    )
    if plan.empty:
        return f"It is too early to say. {step}: too near chance for a forecast."
    gain = (plan["pearson_double_faces"] - plan["pearson"]).mean()
    verdict = "No, hardly at all."
    if gain >= _WORTHWHILE:
        verdict = "Yes."
    elif after - before >= 2 * _WORTHWHILE:
        verdict = "Probably, though the curve and its forecast disagree."
    elif gain >= _SLIGHT or after - before >= 2 * _SLIGHT:
        verdict = "Yes, but only a little."
    elif curves.index[-1] < _FEWEST_FOR_NO:
        verdict = "It is too early to say."
    text = f"{verdict} {step}, and twice this study's faces would add {_gain(gain)}."
    if len(plan) < len(results.traits):
        text += f" That covers {count(len(plan), 'trait')}; for the rest it is too early to say."
    return text


def planning(results: Results) -> Section:
    """The section on how many raters and faces the next study needs."""
    table = results.analyses["planning"].set_index("trait").reindex(results.traits)
    needed = _raters_needed(table) if table["raters_for_80"].count() else {}
    doubled = {
        f"twice the {what}": r
        for what in ("raters", "faces")
        if (r := table[f"pearson_double_{what}"]).count()
    }
    shown = pd.DataFrame({"Trait": results.traits} | needed)
    if doubled:
        shown["r now"] = list(map(number, table["pearson"]))
    for name, r in doubled.items():
        shown[f"With {name}{_MARK}"] = list(map(number, r))
    raters = _raters(table)
    model = _model(table, doubled)
    answer = f"{raters} {model}" if needed else f"{model} {raters}"
    if not (needed or doubled):
        return Section(_PLANNING, answer)
    limits = (
        "These figures hold for faces as varied as this study's, and for raters like its own who "
        f"are dealt to faces in the same way. Brackets hold {results.level} intervals, and * marks "
        "a number beyond what this study had. Forecasts of r are rough with few faces, and part of "
        "what more raters add is only a steadier test."
    )
    tables = {"Raters and faces (analysis/planning.csv)": shown}
    return Section(_PLANNING, paragraphs(answer, limits), tables=tables)


def _raters_needed(table: pd.DataFrame) -> dict[str, list[str]]:
    """The table's columns on raters a face: now, and for each reliability."""
    columns = {"Raters a face now": [number(k, 0) for k in table["raters_per_face"]]}
    for name, target in TARGETS.items():
        cells = zip(intervals(table, name, 0), table["extrapolated"], strict=True)
        columns[f"For reliability {target}"] = [
            cell + _MARK if name in str(beyond) else cell for cell, beyond in cells
        ]
    return columns


def _gain(gain: float) -> str:
    return f"about {number(gain)}" if gain >= _SLIGHT else "less than 0.01"


def _raters(table: pd.DataFrame) -> str:
    needed = table["raters_for_80"].dropna()
    if needed.empty:
        return "Planning the number of raters needs single ratings from raters who agree."
    hardest = needed.idxmax()
    few, many = (int(table.loc[hardest, name]) for name in TARGETS)
    most = ", which needs the most," if len(needed) > 1 else ""
    return (
        f"Mean ratings of {quoted(str(hardest))}{most} reach a reliability of 0.8 with "
        f"{count(few, 'rater')} a face, and 0.9 with {many:,}."
    )


def _model(table: pd.DataFrame, doubled: dict[str, pd.Series]) -> str:
    if not doubled:
        return "The learning curve is too short, or too near chance, to forecast the model."
    now = table["pearson"][table["pearson_double_faces"].notna()]
    gains = (f"{_gain((r - table['pearson']).mean())} with {name}" for name, r in doubled.items())
    return (
        f"The {'mean r' if len(now) > 1 else 'r'} of {code(table['features'].dropna().iloc[0])}, "
        f"now {number(now.mean())}, would gain {', and '.join(gains)}."
    )

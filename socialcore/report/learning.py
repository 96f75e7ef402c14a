"""The section on the learning curve."""

import pandas as pd

from socialcore.report.planning import forecast
from socialcore.report.plots import short
from socialcore.report.results import Results
from socialcore.report.sections import Panel, Section
from socialcore.report.style import COLOURS, COLUMN, INK, new_figure, panel
from socialcore.report.words import code, count, number

TITLE = "Would more faces help?"
_WORTHWHILE, _SLIGHT = 0.025, 0.005  # gains in r
_FEWEST_FOR_NO = 50  # training faces, below which a flat curve may be luck


def learning_curve(results: Results) -> Section:
    table = results.analyses["learning_curve"].dropna(subset="pearson")
    if table.empty:
        return Section(TITLE, "It is too early to say: there are too few faces to draw a curve.")
    curves = {
        str(fit): rows.pivot_table("pearson", "training_faces", "trait")
        for fit, rows in table.groupby("features", sort=False)
    }
    text = _answer(results, curves.get(results.headline, pd.DataFrame()))
    return Section(TITLE, text, [_panel(fit, by_trait) for fit, by_trait in curves.items()])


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
    gain, verdict = (plan["pearson_double_faces"] - plan["pearson"]).mean(), "No, hardly at all."
    if gain >= _WORTHWHILE:
        verdict = "Yes."
    elif after - before >= 2 * _WORTHWHILE:
        verdict = "Probably, though the curve and its forecast disagree."
    elif gain >= _SLIGHT or after - before >= 2 * _SLIGHT:
        verdict = "Yes, but only a little."
    elif curves.index[-1] < _FEWEST_FOR_NO:
        verdict = "It is too early to say."
    text = f"{verdict} {step}, and twice this study's faces would add {forecast(gain)}."
    if len(plan) < len(results.traits):
        text += f" That covers {count(len(plan), 'trait')}; for the rest it is too early to say."
    return text

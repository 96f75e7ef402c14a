"""The section on the learning curve."""

import pandas as pd

from socialcore.report.plots import short
from socialcore.report.results import Results
from socialcore.report.sections import Panel, Section
from socialcore.report.style import COLOURS, COLUMN, INK, new_figure, panel
from socialcore.report.words import interval

TITLE = "Would more faces help?"


def learning_curve(results: Results) -> Section:
    table = results.analyses["learning_curve"].dropna(subset="pearson")
    if table.empty:
        return Section(TITLE, "There are too few faces for a learning curve.")
    curves = {
        str(fit): rows.pivot_table("pearson", "training_faces", "trait")
        for fit, rows in table.groupby("features", sort=False)
    }
    text = _last_doubling(results.headline, table[table["features"] == results.headline])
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
    axes.set(xlabel="training faces", ylabel="r on held-out faces", xlim=(0, None))
    axes.grid(axis="y")
    caption = (
        "A line that still climbs at its right end says that rating more faces would help. "
        "(analysis/learning_curve.csv)"
    )
    return panel(f"Learning curve of {fit}", caption, figure)


def _last_doubling(fit: str, table: pd.DataFrame) -> str:
    """A sentence on what the curve's last step did for the median trait."""
    *fewer, most = sizes = sorted(table["training_faces"].unique())
    if not fewer:
        return ""
    last = table[table["training_faces"] == most].sort_values("pearson")
    trait = last["trait"].iloc[len(last) // 2]
    rows = table[table["trait"] == trait].set_index("training_faces").reindex(sizes)
    before, after = (interval(rows.loc[size], "pearson") for size in (fewer[-1], most))
    which = f" for {trait}, the median trait" if len(last) > 1 else ""
    span = f"From {fewer[-1]:,} to {most:,} training faces"
    return f"{span}, the r of {fit} goes from {before} to {after}{which}."

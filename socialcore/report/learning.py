"""The section on the learning curve."""

import numpy as np
import pandas as pd

from socialcore.report.plots import short
from socialcore.report.results import Results
from socialcore.report.sections import Panel, Section
from socialcore.report.style import COLOURS, INK, WIDTH, new_figure, to_png
from socialcore.report.words import number

TITLE = "Would more faces help?"


def learning_curve(results: Results) -> Section:
    table = results.analyses["learning_curve"].dropna(subset="pearson")
    if table.empty:
        return Section(TITLE, "There are too few faces for a learning curve.")
    curves = {
        str(fit): rows.pivot_table("pearson", "training_faces", "trait")
        for fit, rows in table.groupby("features", sort=False)
    }
    text = " ".join(_last_doubling(fit, by_trait) for fit, by_trait in curves.items())
    return Section(TITLE, text, [_panel(fit, by_trait) for fit, by_trait in curves.items()])


def _panel(fit: str, curves: pd.DataFrame) -> Panel:
    """`curves` is training faces × traits."""
    figure, axes = new_figure(WIDTH * 0.8, 3.6)
    if curves.shape[1] <= len(COLOURS):
        handles = axes.plot(curves, marker="o", ms=4)
        labels = [short(trait) for trait in curves.columns]
    else:
        handles = axes.plot(curves, color="#cbd2d9", lw=0.8)[:1]
        handles += axes.plot(curves.median(axis=1), color=INK, marker="o", ms=4)
        labels = ["one trait", "median"]
    figure.legend(handles, labels, loc="outside right center")
    axes.set(xlabel="training faces", ylabel="r on held-out faces", xlim=(0, None))
    axes.grid(axis="y")
    caption = (
        "A line that still climbs at its right end says that rating more faces would help. "
        "(analysis/learning_curve.csv)"
    )
    return Panel(f"Learning curve of {fit}", caption, to_png(figure))


def _last_doubling(fit: str, curves: pd.DataFrame) -> str:
    median, most = curves.median(axis=1), int(curves.index[-1])
    about_half = int(curves.index[np.abs(curves.index - most / 2).argmin()])
    if about_half == most:
        return ""
    return (
        f"From {about_half:,} to {most:,} training faces, the {'median ' * (curves.shape[1] > 1)}"
        f"r of {fit} goes from {number(median[about_half], 3)} to {number(median[most], 3)}."
    )

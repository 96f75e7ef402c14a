"""The few kinds of plot that the page is drawn with. Each is one COLUMN wide and fits on a page."""

import math
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import Any, Self, TypeAlias

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Bbox

from socialcore.common.arrays import Floats, Mask
from socialcore.report.style import COLOURS, COLUMN, FAINT, GREY, INK, MARKERS, SMALL, new_figure
from socialcore.report.words import interval, number

Traits: TypeAlias = Sequence[str] | pd.Index

LONGEST_LABEL = 24
MOST_TRAITS = 40
MOST_COLUMNS = 18
"""Of a heat map, beyond which their names would touch."""
LEVEL = "|"
"""The marker of a reference level, such as the ceiling."""
BESIDE = {"textcoords": "offset points", "size": SMALL, "in_layout": False}
"""For `annotate`: a name that stands a few points from its place."""
_MOST_NAMED = 6  # plots in a figure, beyond which there is no room to name faces
_TALLEST = 9.0  # inches of rows
_SIDES = (
    ((4, 0), "left", "center"),
    ((-4, 0), "right", "center"),
    ((0, 3), "center", "bottom"),
    ((0, -3), "center", "top"),
)


@dataclass(frozen=True)
class Dots:
    """Values by trait, with whiskers where they have limits."""

    label: str
    values: pd.Series
    colour: str = INK
    marker: str = "o"
    limits: tuple[pd.Series, pd.Series] | None = None

    @classmethod
    def of(
        cls, label: str, table: pd.DataFrame, name: str, colour: str = INK, marker: str = "o"
    ) -> Self:
        """From the columns `name`, `name_low` and `name_high`."""
        limits = table[f"{name}_low"], table[f"{name}_high"]
        return cls(label, table[name], colour, marker, limits)

    @classmethod
    def each(cls, table: pd.DataFrame, by: str, name: str) -> list[Self]:
        """One for each value of the column `by`, in its own colour and marker."""
        groups = table.set_index("trait").groupby(by, sort=False)
        styles = zip(groups, cycle(COLOURS), cycle(MARKERS))
        return [cls.of(str(label), rows, name, *style) for (label, rows), *style in styles]

    def at(self, traits: Sequence[str]) -> Floats:
        """Value, low and high, (3, traits)."""
        low, high = self.limits or (self.values, self.values)
        return np.array([part.reindex(traits).to_numpy(float) for part in (self.values, low, high)])


def short(label: str, longest: int = LONGEST_LABEL) -> str:
    """The label with its middle cut out if it is too long, since names often differ at an end."""
    end = longest // 3
    return label if len(label) <= longest else f"{label[: longest - end - 1]}…{label[-end:]}"


def traits_shown(traits: Traits) -> list[str]:
    """Up to MOST_TRAITS of the traits, evenly spaced from the first to the last."""
    places = np.linspace(0, len(traits) - 1, min(len(traits), MOST_TRAITS))
    return [traits[round(place)] for place in places]


def note_omitted(label: str, traits: Traits, gap: str = "\n") -> str:
    """The label, with a note such as "(40 of 300 traits)" if a figure leaves traits out."""
    if len(traits) > MOST_TRAITS:
        return f"{label}{gap}({MOST_TRAITS} of {len(traits):,} traits)"
    return label


def by_trait(traits: Traits, series: Sequence[Dots], quantity: str) -> tuple[Figure, Any]:
    """A dot plot with a row for each trait. A single trait gets a row for each series."""
    series = [dots for dots in series if dots.values.notna().any()] or series[:1]
    if len(traits) == 1:
        figure, axes = new_figure(COLUMN, rows_height(len(series)) + 0.15)
        draw_rows(axes, series, traits[0])
        axes.set_xlabel(quantity)
        axes.set_title(short(traits[0]))
        return figure, axes
    quantity = note_omitted(quantity, traits)
    traits = traits_shown(traits)
    stacked = sum(dots.marker != LEVEL for dots in series)
    row = min(0.12 + 0.08 * stacked, _TALLEST / len(traits))
    columns = 2 if max(len(dots.label) for dots in series) <= LONGEST_LABEL else 1
    height = 0.75 + row * len(traits) + 0.17 * math.ceil(len(series) / columns)
    figure, axes = new_figure(COLUMN, height)
    places = np.arange(len(traits))
    step = 0.8 / max(stacked, 2)
    offsets = iter((np.arange(stacked) - (stacked - 1) / 2) * step)
    size = 72 * row * step  # points between two series
    handles = []
    for dots in series:
        values, low, high = dots.at(traits)
        if dots.marker == LEVEL:
            ends = places - 0.46, places + 0.46
            handles.append(axes.vlines(values, *ends, dots.colour, lw=1.8, zorder=1))
            continue
        y = places + next(offsets)
        axes.hlines(y, low, high, dots.colour, lw=np.clip(size / 5, 0.6, 1.1))
        handles += axes.plot(values, y, dots.marker, color=dots.colour, ms=np.clip(size, 2.5, 4))
    across = axes.get_yaxis_transform()
    axes.hlines(places[1:] - 0.5, 0, 1, FAINT, lw=0.8, transform=across, zorder=0)
    axes.set_yticks(places, map(short, traits))
    axes.tick_params(axis="y", length=0)
    axes.tick_params(axis="x", labeltop=len(traits) > 15)
    axes.set(ylim=(len(traits) - 0.5, -0.5), xlabel=quantity)
    axes.locator_params(axis="x", nbins=5)
    axes.grid(axis="x")
    labels = [short(dots.label, 48) for dots in series]
    figure.legend(handles, labels, loc="outside upper center", ncols=columns, markerscale=1.3)
    return figure, axes


def rows_height(rows: int) -> float:
    return 0.6 + 0.28 * rows


def draw_rows(axes: Any, series: Sequence[Dots], trait: str) -> None:
    """Draw a labelled row for each series, with its value for one trait."""
    for row, dots in enumerate(series):
        value, low, high = dots.at([trait])[:, 0]
        axes.plot([low, high], [row, row], color=dots.colour, lw=1.4)
        shape = {"ms": 12, "mew": 2.5} if dots.marker == LEVEL else {"ms": 5}
        axes.plot(value, row, dots.marker, color=dots.colour, **shape)
    lines = [textwrap.fill(dots.label, LONGEST_LABEL).split("\n", 1) for dots in series]
    wrapped = ["\n".join(short(line.replace("\n", " ")) for line in two) for two in lines]
    axes.set_yticks(range(len(series)), wrapped, linespacing=1)
    axes.set_ylim(len(series) - 0.4, -0.6)
    axes.locator_params(axis="x", nbins=4)
    axes.grid(True)


def tiles(titles: Sequence[str], aspect: float) -> Figure:
    """A figure with a bare plot for each title. `aspect` is a plot's height over its width."""
    # As few columns as fit on a page, or more where the plots are few and tall.
    fitting = (n for n in (1, 2, 3) if len(titles) / n * (COLUMN / n * aspect + 0.22) <= _TALLEST)
    columns = max(next(fitting, 4), min(math.ceil(math.sqrt(len(titles)) * aspect), 4))
    rows = math.ceil(len(titles) / columns)
    width = COLUMN / columns
    height = 0.92 * width * aspect + 0.22
    figure = _blank_figure(rows * height)
    for place, title in enumerate(titles):
        row, column = divmod(place, columns)
        left = (column + 0.04) / columns
        bottom = 1 - (row + 1 - 0.02 / height) / rows
        axes = figure.add_axes((left, bottom, 0.92 / columns, (1 - 0.22 / height) / rows))
        axes.set_axis_off()
        axes.set_title(short(title, int(15 * width)), size=SMALL, y=1, pad=2.5)
    return figure


def _blank_figure(height: float) -> Figure:
    """A figure whose plots are to be placed by hand, since a layout of 40 takes seconds."""
    figure, axes = new_figure(COLUMN, height)
    figure.set_layout_engine(None)
    axes.remove()
    return figure


@mpl.rc_context()
def predicted_against_rated(
    rated: pd.DataFrame, predicted: pd.DataFrame, accuracy: pd.DataFrame
) -> Figure:
    """Plot each face's mean rating against its prediction, from the best predicted trait down.

    The faces with the largest errors are named. Matplotlib's settings are left as they were.

    Parameters
    ----------
    rated, predicted : DataFrame
        A row a face and a column a trait. Faces are matched by the index.
    accuracy : DataFrame
        Indexed by trait, with `pearson`, `pearson_low` and `pearson_high`.

    Returns
    -------
    matplotlib.figure.Figure
        One plot a trait, for up to 40 traits.

    Examples
    --------
    >>> predicted_against_rated(rated, predicted, accuracy).savefig("fit.png")  # doctest: +SKIP
    """
    ranked = accuracy["pearson"].loc[rated.columns].sort_values(ascending=False, kind="stable")
    traits = traits_shown(ranked.index)
    figure = _scatter_grid(len(traits))
    figure.supxlabel(note_omitted("predicted", ranked.index, " "), size=9)
    figure.supylabel("mean rating", size=9)
    many = len(traits) * len(rated) > 2000  # dots as vectors would take megabytes
    size = min(4.5, 90 / math.sqrt(min(len(traits), 16) * len(rated)))
    for axes, trait in zip(figure.axes, traits, strict=True):
        row = accuracy.loc[trait]
        inches = axes.get_position().width * COLUMN
        score = interval(row, "pearson").replace(" ", "\n" if inches < 1.4 else " ", 1)
        x = predicted[trait].reindex(rated.index)
        y = rated[trait]
        ends = [min(x.min(), y.min()), max(x.max(), y.max())]
        axes.plot(ends, ends, color=GREY, lw=0.8)
        axes.plot(x, y, "o", ms=max(size, 1.3), mew=0, alpha=0.55, rasterized=many)
        text = f"r = {score}"
        tall = axes.get_position().height * figure.get_figheight()
        strip = 0.05 + 0.22 * len(text.splitlines()) / tall  # under the dots, for that text
        axes.set_ylim(bottom=ends[0] - (ends[1] - ends[0]) * strip)
        axes.text(0.99, 0.03, text, ha="right", transform=axes.transAxes, size=SMALL)
        axes.set_title(short(trait, int(15 * inches) + 2), size=SMALL, y=1, pad=2.5)
        axes.locator_params(nbins=max(2, int(3 * inches)), steps=[1, 2, 5, 10])
        axes.tick_params(labelsize=SMALL, colors=INK, length=2, pad=1)
        if len(traits) <= _MOST_NAMED:
            furthest = (y - x).abs().dropna().nlargest(3 if len(traits) > 1 else 5).index
            axes.scatter(x[furthest], y[furthest], size**2, fc="none", ec=INK, lw=0.6, zorder=3)
            name_points(axes, x, y, furthest)
    return figure


class TraitPlot:
    """A trait's ratings against its predictions, in a figure that serves many traits in turn."""

    @mpl.rc_context()
    def __init__(self) -> None:
        self.figure = _scatter_grid(1)
        (self._axes,) = self.figure.axes
        self._axes.set(xlabel="predicted", ylabel="mean rating")
        self._axes.axline((0, 0), slope=1, color=GREY, lw=0.8)
        (self._dots,) = self._axes.plot([], [], "o", mew=0, alpha=0.55)

    def fill(self, rated: pd.Series, predicted: pd.Series, accuracy: pd.Series) -> Figure:
        """Return the figure. `accuracy` has `pearson`, `pearson_low` and `pearson_high`."""
        self._dots.set(data=(predicted, rated), ms=max(1.3, min(4.5, 90 / math.sqrt(len(rated)))))
        both = pd.concat([rated, predicted])
        ends = np.array([[1.05, -0.05], [-0.05, 1.05]]) @ [both.min(), both.max()]
        self._axes.set(xlim=ends, ylim=ends)
        title = f"{short(str(rated.name), 30)}: r = {interval(accuracy, 'pearson')}"
        self._axes.title.set(text=title, size=SMALL)
        return self.figure


def _scatter_grid(count: int) -> Figure:
    """A figure of that many plots, with room for their ticks."""
    columns = min(count, math.ceil(math.sqrt(count / 2.5 + 1)), 4)
    rows = math.ceil(count / columns)
    width = (COLUMN - 0.3) / columns
    tall = min(width, _TALLEST / rows)
    height = rows * tall + 0.3
    figure = _blank_figure(height)
    for place in range(count):
        row, column = divmod(place, columns)
        left = (0.58 + column * width) / COLUMN
        bottom = 1 - ((row + 1) * tall - 0.18) / height
        figure.add_axes((left, bottom, (width - 0.36) / COLUMN, (tall - 0.38) / height))
    return figure


def name_points(axes: Any, x: pd.Series, y: pd.Series, names: Traits | None = None) -> None:
    """Write the points' names, or these alone, on the first side where each covers nothing."""
    axes.figure.draw_without_rendering()
    centres = axes.transData.transform(pd.concat([x, y], axis=1).dropna())
    taken = [Bbox([centre - 4, centre + 4]) for centre in centres]
    for name in traits_shown(x.index if names is None else names):
        for offset, across, up in _SIDES:
            label = axes.annotate(
                short(str(name), 20), (x[name], y[name]), offset, ha=across, va=up, **BESIDE
            )
            box = label.get_window_extent()
            if not box.count_overlaps(taken) and axes.bbox.count_contains(box.corners()) == 4:
                taken.append(box)
                break
            label.remove()


def mark_zero(axes: Any) -> None:
    axes.axvline(0, color=GREY, lw=1)


def heat(table: pd.DataFrame, limit: float, quantity: str) -> Figure:
    """A heat map, with one plot for each MOST_COLUMNS columns."""
    starts = range(0, table.shape[1], MOST_COLUMNS)
    names = 0.065 * min(max(map(len, table.columns)), LONGEST_LABEL)
    height = 0.6 + len(starts) * (0.14 * len(table) + names + 0.1)
    figure, _ = new_figure(COLUMN, height, len(starts))
    for axes, start in zip(figure.axes, starts, strict=True):
        block = table.iloc[:, start : start + MOST_COLUMNS]
        cells = draw_cells(axes, block.to_numpy(float), limit)
        axes.set_facecolor(FAINT)
        axes.set_xticks(range(block.shape[1]), map(short, block.columns), rotation=90)
        axes.set_yticks(range(len(block)), map(short, block.index))
    add_scale(cells, figure.axes[0], quantity)
    return figure


def draw_cells(axes: Any, values: Floats, limit: float) -> Any:
    """Draw a heat map whose colours diverge from zero to ± `limit`."""
    rows, columns = (np.arange(size + 1) - 0.5 for size in values.shape)
    cells = axes.pcolormesh(columns, rows, values, ec="face", lw=0.2, clim=(-limit, limit))
    axes.invert_yaxis()
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    return cells


def print_cells(
    axes: Any, values: Floats, limit: float, bold: Mask | bool = False, coloured: Mask | bool = True
) -> None:
    """Write each value of a heat map in its cell."""
    weights = np.where(np.broadcast_to(bold, values.shape), "bold", "normal")
    inks = np.where(coloured & (np.abs(values) > 0.6 * limit), "white", INK)
    for row, column in np.argwhere(np.isfinite(values)):
        axes.text(
            column,
            row,
            number(values[row, column], 2 if limit < 10 else 1),
            color=inks[row, column],
            weight=weights[row, column],
            ha="center",
            va="center_baseline",
            size=SMALL,
            in_layout=False,
        )


def add_scale(cells: Any, axes: Any, quantity: str) -> None:
    """Add a colour bar above the plot, of the same thickness at any figure's height."""
    height = axes.figure.get_figheight()
    scale = axes.figure.colorbar(
        cells,
        ax=axes,
        location="top",
        ticks=MaxNLocator(4),
        fraction=0.3 / height,
        pad=0.08 / height,
        aspect=28,
    )
    scale.set_label(quantity, labelpad=7)

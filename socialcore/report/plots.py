"""The few kinds of plot that the page is drawn with."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from socialcore.arrays import Floats
from socialcore.report.style import DIVERGING, FAINT, GREY, INK, WIDTH, new_figure

LONGEST_LABEL = 32
LEVEL = "_"
"""The marker of a reference level, such as the ceiling."""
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
        return cls(
            label, table[name], colour, marker, (table[f"{name}_low"], table[f"{name}_high"])
        )

    def at(self, traits: Sequence[str]) -> Floats:
        """Value, low and high, (3, traits)."""
        low, high = self.limits or (self.values, self.values)
        return np.array([part.reindex(traits).to_numpy(float) for part in (self.values, low, high)])


def short(label: str, longest: int = LONGEST_LABEL) -> str:
    return label if len(label) <= longest else label[: longest - 1] + "…"


def by_trait(traits: Sequence[str], series: Sequence[Dots], quantity: str) -> tuple[Figure, Any]:
    """Traits along the bottom, with the series side by side. One trait gets a row a series."""
    if len(traits) == 1:
        figure, axes = new_figure(height=rows_height(len(series)))
        draw_rows(axes, series, traits[0])
        axes.set_xlabel(f"{quantity}: {short(traits[0])}")
        return figure, axes
    crowded = len(traits) > 8
    legend_columns = 5 if len(series) == 5 else 4
    legend_rows = math.ceil(len(series) / legend_columns)
    figure, axes = new_figure(WIDTH + 1.5 * crowded, 3.4 + 1.2 * crowded + 0.2 * legend_rows)
    places = np.arange(len(traits))
    side_by_side = sum(dots.marker != LEVEL for dots in series)
    offsets = iter((np.arange(side_by_side) - (side_by_side - 1) / 2) * 0.8 / max(side_by_side, 3))
    handles = []
    for dots in series:
        values, low, high = dots.at(traits)
        if dots.marker == LEVEL:
            ends = places - 0.46, places + 0.46
            handles.append(axes.hlines(values, *ends, dots.colour, lw=1.8, zorder=1))
            continue
        x = places + next(offsets)
        axes.vlines(x, low, high, dots.colour, lw=0.8 if crowded else 1.2)
        handles += axes.plot(x, values, dots.marker, color=dots.colour, ms=3.5 if crowded else 5.5)
    for place in places[1::2]:
        axes.axvspan(place - 0.5, place + 0.5, color="#f3f5f7", lw=0, zorder=0)
    label_traits(axes, traits, slanted=crowded or max(map(len, traits)) * len(traits) > 90)
    axes.set(xlim=(-0.5, len(traits) - 0.5), ylabel=quantity)
    axes.grid(axis="y")
    if len(series) > 1:
        labels = [short(dots.label, 40) for dots in series]
        figure.legend(
            handles, labels, loc="outside upper center", ncols=legend_columns, markerscale=1.3
        )
    return figure, axes


def label_traits(axes: Any, traits: Sequence[str], slanted: bool = True) -> None:
    slant = {"rotation": 50, "ha": "right", "rotation_mode": "anchor"} if slanted else {}
    axes.set_xticks(range(len(traits)), [short(trait) for trait in traits], **slant)


def rows_height(rows: int) -> float:
    return 0.9 + 0.27 * rows


def draw_rows(axes: Any, series: Sequence[Dots], trait: str) -> None:
    """One row a series, for one trait."""
    for row, dots in enumerate(series):
        value, low, high = dots.at([trait])[:, 0]
        marker = "|" if dots.marker == LEVEL else dots.marker
        axes.plot([low, high], [row, row], color=dots.colour, lw=1.4)
        shape = {"ms": 12, "mew": 2.5} if dots.marker == LEVEL else {"ms": 6}
        axes.plot(value, row, marker, color=dots.colour, **shape)
    axes.set_yticks(range(len(series)), [short(dots.label, 48) for dots in series])
    axes.set_ylim(len(series) - 0.4, -0.6)
    axes.locator_params(axis="x", nbins=6)
    axes.grid(True)


def name_points(axes: Any, x: pd.Series, y: pd.Series) -> None:
    """Write each point's index beside it, on the first side where it covers nothing."""
    axes.figure.draw_without_rendering()
    centres = axes.transData.transform(np.column_stack([x, y]))
    taken = [Bbox([centre - 4, centre + 4]) for centre in centres]
    for name in x.index:
        for offset, across, up in _SIDES:
            placing = {"textcoords": "offset points", "ha": across, "va": up, "in_layout": False}
            label = axes.annotate(short(name, 20), (x[name], y[name]), offset, size=7.5, **placing)
            box = label.get_window_extent()
            if not box.count_overlaps(taken):
                taken.append(box)
                break
            label.remove()


def mark_zero(axes: Any) -> None:
    axes.axvline(0, color=GREY, lw=1)


def draw_heat(axes: Any, table: pd.DataFrame, limits: tuple[float, float], quantity: str) -> None:
    """Traits along the bottom. Limits either side of zero get the diverging colours."""
    colours = DIVERGING if limits[0] < 0 else None
    image = axes.imshow(table.to_numpy(float), colours, aspect="auto", clim=limits)
    axes.set_facecolor(FAINT)
    label_traits(axes, list(table.columns))
    axes.set_yticks(range(len(table)), [short(label, 48) for label in table.index])
    axes.tick_params(length=0, labelsize=8)
    axes.spines[:].set_visible(False)
    axes.figure.colorbar(image, ax=axes, label=quantity, pad=0.015, fraction=0.03, aspect=30)

"""Each fit's plot of predicted against rated."""

from pathlib import Path

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image

from socialcore.arrays import Floats
from socialcore.report.style import GREY, new_figure


class ScatterPlot:
    """One figure, redrawn for each of a study's hundreds of fits."""

    def __init__(self) -> None:
        figure, self._axes = new_figure(3.6, 3.7)
        figure.set_layout_engine("none")
        self._axes.set_position((0.17, 0.13, 0.79, 0.74))
        self._canvas = FigureCanvasAgg(figure)
        self._axes.set_xlabel("Mean rating")
        self._axes.set_ylabel("Predicted, out of fold")
        self._axes.locator_params(nbins=4)
        self._axes.axline((0, 0), slope=1, color=GREY, linewidth=0.8)
        self._title = self._axes.set_title("", y=1.0)
        (self._points,) = self._axes.plot([], [], ".", markersize=3.5, alpha=0.5)

    def save(self, path: Path, rated: Floats, predicted: Floats, title: str) -> None:
        low, high = np.nanmin([rated, predicted]), np.nanmax([rated, predicted])
        limits = (low - 0.04 * (high - low), high + 0.04 * (high - low))
        self._axes.set(xlim=limits, ylim=limits)
        self._points.set_data(rated, predicted)
        self._title.set_text(title)
        self._canvas.draw()
        Image.fromarray(np.asarray(self._canvas.buffer_rgba())).save(path, compress_level=1)

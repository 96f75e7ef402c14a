import io
import warnings
from xml.etree import ElementTree

import numpy as np
import pandas as pd
from PIL import Image

from socialcore.report.plots import Dots, by_trait
from socialcore.report.sections import Panel, Section, read_section, write_section
from socialcore.report.style import SIMULATED, mark_simulated, new_figure, panel, to_png
from socialcore.report.sweep import _without_raw_error


def test_a_section_survives_its_file(tmp_path):
    table = pd.DataFrame({"face": ["007", "é<b>"], "r": [0.5, np.nan], "faces": [3, 4]})
    photo = Panel("Title", "How to read it", b"\x89PNG\x00", shows_photos=True)
    write_section(tmp_path / "s.json", Section("A", "B", [photo], {"T": table}))
    section = read_section(tmp_path / "s.json")
    assert (section.title, section.text, section.panels) == ("A", "B", (photo,))
    pd.testing.assert_frame_equal(section.tables["T"], table)


def test_text_that_would_break_mathtext_is_drawn():
    figure, axes = new_figure(3, 2)
    axes.barh([r"$\nope{$", "$5 to $10"], [1, 2])
    axes.set_title(r"$\frac$")
    assert Image.open(io.BytesIO(to_png(figure))).size == (390, 260)


def test_the_simulated_banner_is_added_above_the_picture():
    plain = to_png(new_figure(3, 2)[0])
    marked = mark_simulated(plain)
    assert Image.open(io.BytesIO(marked)).height > Image.open(io.BytesIO(plain)).height
    assert Image.open(io.BytesIO(marked)).info["Warning"] == SIMULATED


def test_a_control_character_in_a_name_leaves_the_drawing_whole():
    figure, axes = new_figure(3, 2)
    axes.set_title("a\x0b<b> & c")
    with warnings.catch_warnings(action="ignore"):  # of the missing glyph
        drawn = panel("Title", "Caption", figure)
    assert "a <b> & c" in ElementTree.fromstring(drawn.svg).itertext()


def test_many_traits_are_sampled_from_first_to_last_and_the_figure_says_so():
    values = pd.Series(np.arange(300.0), [f"t{n}" for n in range(300)])
    _, axes = by_trait(list(values.index), [Dots("fit", values)], "r")
    names = [label.get_text() for label in axes.get_yticklabels()]
    assert (len(set(names)), names[0], names[-1]) == (40, "t0", "t299")
    assert list(axes.lines[0].get_xdata()) == list(values[names])
    assert "40 of 300 traits" in axes.get_xlabel()


def test_a_failed_download_is_told_without_its_raw_error():
    error = (
        "Cannot download A (B)'s weights from https://a.example/w (<urlopen error (-3)>). Set it."
    )
    assert _without_raw_error(error) == "Cannot download A (B)'s weights. Set it."

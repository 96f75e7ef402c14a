import io

import numpy as np
import pandas as pd
from PIL import Image

from socialcore.report.sections import Panel, Section, read_section, write_section
from socialcore.report.style import mark_simulated, new_figure, to_png


def test_a_section_survives_its_file(tmp_path):
    table = pd.DataFrame({"face": ["007", "é<b>"], "r": [0.5, np.nan], "faces": [3, 4]})
    panel = Panel("Title", "How to read it", b"\x89PNG\x00", shows_photos=True)
    write_section(tmp_path / "s.json", Section("A", "B", [panel], {"T": table}))
    section = read_section(tmp_path / "s.json")
    assert (section.title, section.text, section.panels) == ("A", "B", (panel,))
    pd.testing.assert_frame_equal(section.tables["T"], table)


def test_text_that_would_break_mathtext_is_drawn():
    figure, axes = new_figure(3, 2)
    axes.barh([r"$\nope{$", "$5 to $10"], [1, 2])
    axes.set_title(r"$\frac$")
    assert Image.open(io.BytesIO(to_png(figure))).size == (390, 260)


def test_the_simulated_banner_is_added_once():
    plain = to_png(new_figure(3, 2)[0])
    marked = mark_simulated(plain)
    assert Image.open(io.BytesIO(marked)).height > Image.open(io.BytesIO(plain)).height
    assert mark_simulated(marked) == marked

"""What the cards and the README say of groups is what was measured."""

import runpy
from pathlib import Path

import pandas as pd
import pytest

from socialcore.common.tables import read_table, write_table
from socialcore.models.shipped import BY_GROUP, READY, SHIPPED

ROOT = Path(__file__).parents[2]
KEYS = ["test", "trait", "covariate", "group"]


def measured(name):
    table = read_table(BY_GROUP, text=["checksum"])
    return table[table["model"] == name].set_index(KEYS).sort_index()


@pytest.mark.parametrize("name", SHIPPED)
def test_the_cards_opening_sentence_holds_for_each_model(name):
    assert "| White (20), others (20) |" in SHIPPED[name].model.with_suffix(".md").read_text(
        "utf-8"
    )
    niedu = measured(name).loc["NI-edu"]
    for trait in ("dominant", "trustworthy"):
        assert niedu.loc[(trait, "ethnicity", "White"), "pearson_gap_low"] > 0
    for case in [("trustworthy", "Black or White", "Black"), ("dominant", "sex", "male")]:
        row = niedu.loc[case]
        assert row["residual_high"] < 0 < row["prediction_gap_low"]
        assert row["rating_gap_low"] < 0 < row["rating_gap_high"]


@pytest.mark.parametrize(
    ("case", "name"),
    [
        (("NI-edu", "trustworthy", "ethnicity", "White"), "pearson"),
        (("NI-edu", "trustworthy", "ethnicity", "others"), "pearson"),
        (("NI-edu", "dominant", "ethnicity", "White"), "pearson"),
        (("NI-edu", "dominant", "ethnicity", "others"), "pearson"),
        (("NI-edu", "trustworthy", "Black or White", "Black"), "rating_gap"),
        (("London", "trustworthy", "Black or White", "Black"), "prediction_gap"),
    ],
)
def test_the_readme_quotes_the_measured_figures(case, name):
    figure = measured(READY).loc[case, [name, f"{name}_low", f"{name}_high"]]
    readme = (ROOT / "README.md").read_text("utf-8").replace(" SD [", " [")
    assert "{:.2f} [{:.2f}, {:.2f}]".format(*figure) in readme


@pytest.mark.weights
def test_the_script_gives_the_saved_figures(real_data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("results").mkdir()
    script = runpy.run_path(str(ROOT / "benchmarks/accuracy/by_group.py"))
    write_table(groups := tmp_path / "groups.csv", script["read_groups"](real_data))
    again = script["measure"]("ready-fast", real_data, groups).set_index(KEYS).sort_index()
    columns = ["faces", "pearson", "rating_gap", "prediction_gap", "residual"]
    saved = measured("ready-fast")[columns]
    pd.testing.assert_frame_equal(again[columns], saved, atol=0.05, check_index_type=False)

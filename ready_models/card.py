"""A shipped model's card, with its figures taken from the model and from its tests."""

import textwrap
from pathlib import Path

import numpy as np
import pandas as pd

from socialcore.common.files import file_digest
from socialcore.common.messages import listed
from socialcore.common.tables import read_table
from socialcore.models.file import read_model
from socialcore.models.model import TraitSummary
from socialcore.models.shipped import BY_GROUP, SHIPPED
from socialcore.models.wording import PROTECTED_TRAITS, describe_recipe
from socialcore.scoring.traits import real_tests

_TESTS = """\
**The mean r over eleven tests is {mean:.2f}. That is a development score**, since these studies
guided the design: expect less in a new study, and let `socialcore check` tell how much. Each r is
with the mean rating of that study's own raters, and has its 95% interval. London and NI-edu sized
the intervals, so coverage is given for AMFD alone.

| Test | Trait | Faces | r | Coverage |
| --- | --- | --- | --- | --- |
"""
_GROUPS = """\
**It orders White faces better than others on `dominant` and `trustworthy`, and its scores differ
between groups where NI-edu's raters show no clear gap:** Black faces are scored more trustworthy
than White ones, and men's more dominant than women's. So a set that is chosen or matched by its
scores can be confounded with ethnicity and sex.

These are raters' impressions and the model's errors, never facts about groups of people. They come
from `socialcore check --groups`, by `benchmarks/accuracy/by_group.py`, with self-reported ethnicity
and sex. NI-edu's 40 faces are among London's 102, and both guided the design. Each figure has its
95% interval over people, with no correction for their number.

| Test | Trait | Groups (faces) | r in the first | r in the second | Difference |
| --- | --- | --- | --- | --- | --- |
{accuracy}

Each gap is the first group's mean less the second's, in standard deviations over that test's faces.
The residual is how much higher the first group is rated at the same score, so below zero the model
scores it too high. London's raters judged attractiveness alone.

| Test | Trait | Groups (faces) | Model's gap | Raters' gap | Residual |
| --- | --- | --- | --- | --- | --- |
{gaps}"""
_COMPARISONS = {
    "ethnicity": ("White", "others"),
    "Black or White": ("Black", "White"),
    "sex": ("male", "female"),
}


def model_card(name: str, file: Path) -> str:
    """Return the card of the shipped model `name`, whose file this is, in Markdown."""
    model = read_model(file)
    features = listed((describe_recipe(block.recipe) for block in model.blocks), most=None)
    description = (
        f"It is {SHIPPED[name].wording}, on {features}. It holds coefficients and summary "
        "statistics: no image, rating or per-face row."
    )
    ranked = sorted(model.summaries, key=lambda summary: -summary.scores["cv_pearson"])
    template = Path(__file__).with_suffix(".md").read_text(encoding="utf-8")
    return template.format(
        name=name,
        file=file.name,
        count=len(model.traits),
        derived=len(model.derived),
        width=model.summary("attractive").half_width,
        years=model.summary("age").half_width,
        description=textwrap.fill(description, 100),
        faces=ranked[0].scores["faces"],
        citation=textwrap.fill(model.study["citation"].rstrip("."), 100) + ".",
        protected=textwrap.fill(", ".join(sorted(PROTECTED_TRAITS)), 100),
        tests=_tests(file),
        groups=_groups(file),
        rows="\n".join(map(_row, ranked)),
    )


def _row(summary: TraitSummary) -> str:
    scores = summary.scores
    r = scores["cv_pearson"]
    reach = 1.96 / np.sqrt(scores["faces"] - 3)
    low, high = np.tanh(np.arctanh(r) + np.array([-reach, reach]))
    return f"| {summary.name} | {r:.3f} [{low:.2f}, {high:.2f}] | {scores['cv_r2']:.3f} |"


def _tests(file: Path) -> str:
    if (tests := real_tests(file)).empty:
        return "This file has not been measured on them."
    rows = []
    for row in tests.itertuples():
        trait = row.trait if row.source == "rated" else f"{row.trait} ({row.source})"
        r = f"{row.pearson:.3f} [{row.low:.2f}, {row.high:.2f}]"
        coverage = "" if pd.isna(row.coverage) else f"{row.coverage:.0%}"
        rows.append(f"| {row.test} | {trait} | {row.faces} | {r} | {coverage} |")
    return _TESTS.format(mean=tests["pearson"][tests["source"] == "rated"].mean()) + "\n".join(rows)


def _groups(file: Path) -> str:
    table = read_table(BY_GROUP, text=["checksum"])
    table = table[table["checksum"] == file_digest(file)[:12]]
    if table.empty:
        return "This file has not been measured by group."
    accuracy = []
    gaps = []
    for (test, trait, covariate), rows in table.groupby(["test", "trait", "covariate"], sort=False):
        first, second = (rows.set_index("group").loc[g] for g in _COMPARISONS[covariate])
        groups = ", ".join(f"{row.name} ({row['faces']})" for row in (first, second))
        start = f"| {test} | {trait} | {groups} |"
        if pd.notna(first["pearson"]):
            both = _cells(first, "pearson") + _cells(second, "pearson")
            accuracy.append(start + both + _cells(first, "pearson_gap"))
        gaps.append(start + _cells(first, "prediction_gap", "rating_gap", "residual"))
    return _GROUPS.format(accuracy="\n".join(sorted(accuracy)), gaps="\n".join(sorted(gaps)))


def _cells(row: pd.Series, *names: str) -> str:
    """Return these figures with their intervals, as cells of a table. An unknown one is empty."""
    figures = (row[[name, f"{name}_low", f"{name}_high"]] for name in names)
    return "".join(
        " |" if figure.isna().any() else " {:z.2f} [{:z.2f}, {:z.2f}] |".format(*figure)
        for figure in figures
    )

"""A shipped model's card, with its figures taken from the model and from its tests."""

import textwrap
from pathlib import Path

import numpy as np
import pandas as pd

from socialcore.common.messages import listed
from socialcore.models.file import read_model
from socialcore.models.model import TraitSummary
from socialcore.models.shipped import SHIPPED
from socialcore.models.wording import PROTECTED_TRAITS, describe_recipe
from socialcore.scoring.scorer import real_tests

_TESTS = """\
**The mean r over eleven tests is {mean:.2f}. That is a development score**, since these studies
guided the design: expect less in a new study, and let `socialcore check` tell how much. Each r is
with the mean rating of that study's own raters, and has its 95% interval. London and NI-edu sized
the intervals, so coverage is given for AMFD alone.

| Test | Trait | Faces | r | Coverage |
| --- | --- | --- | --- | --- |
"""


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

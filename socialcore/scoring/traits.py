"""A model's traits, and how well each agrees with raters on real photographs."""

from pathlib import Path

import pandas as pd

from socialcore.common.files import file_digest
from socialcore.common.tables import read_table
from socialcore.models.shipped import REAL_PHOTOGRAPHS
from socialcore.models.vocabulary import DERIVED, OPPOSITES
from socialcore.scoring.scorer import Scorer


def list_traits(scorer: Scorer) -> pd.DataFrame:
    """Return a model's traits, as `socialcore traits` prints them.

    The columns are `trait`, its `source` (rated or derived), `pearson` (the mean r on real
    photographs), that r's `tests`, and what a derived trait is `made_of`.
    A study's own model gives its ten-fold r, unless its faces are drawn or generated.
    """
    model = scorer.model
    all_tests = real_tests(scorer.file)
    rows = []
    for trait in [*model.summaries, *model.derived]:
        if model.study["simulated"] or model.study["source"] == "omi":
            tests = all_tests[all_tests["trait"] == trait.name]
            accuracy = [tests["pearson"].mean(), "; ".join(tests["test"])]
        else:
            accuracy = [trait.scores["cv_pearson"], "its own study, ten-fold"]
        made_of = _made_of(trait.name) if trait.source == "derived" else ""
        rows.append([trait.name, trait.source, *accuracy, made_of])
    return pd.DataFrame(rows, columns=["trait", "source", "pearson", "tests", "made_of"])


def _made_of(trait: str) -> str:
    if trait in OPPOSITES:
        return f"100 - {OPPOSITES[trait]}"
    return DERIVED[trait].replace(" ", " + ").replace("+ -", "- ") + " + its words"


def real_tests(file: Path | None) -> pd.DataFrame:
    """Return the tests on real photographs that were measured with this very model file."""
    table = read_table(REAL_PHOTOGRAPHS, text=["checksum"])
    return table[table["checksum"] == (file and file_digest(file)[:12])]

"""The section on whether pooling helped."""

from socialcore.models.wording import listed
from socialcore.report.results import Results
from socialcore.report.sections import Section
from socialcore.report.words import paragraphs, tabulate

_COLUMNS = {
    **{name: name for name in ("study", "trait", "faces")},
    "alone": "r alone",
    "pooled": "r with the others",
    "gain": "gain",
    "left_out": "r from the others alone",
}


def pooling(results: Results) -> Section | None:
    if not results.study.pool:
        return None
    table = results.analyses["pooling"]
    cases = table["trait"] + " in " + table["study"]
    findings = {
        "Pooling clearly helped": table["gain_low"] > 0,
        "Pooling clearly hurt": table["gain_high"] < 0,
        "The other studies' scales seem to run the other way for": table["left_out_high"] < 0,
    }
    verdict = " ".join(
        f"{text} {listed(cases[rows])}." for text, rows in findings.items() if rows.any()
    )
    method = (
        f"Each r is that of {results.headline} on one study's faces: from its own folds alone, "
        "from the same folds with the other studies added, and with the study left out altogether. "
        "Each study is standardised within itself, so scores are in standard deviations. "
        "(analysis/pooling.csv)"
    )
    text = paragraphs(verdict or "Pooling made no clear difference to any study.", method)
    return Section("Did pooling help?", text, tables={"Study by study": tabulate(table, _COLUMNS)})

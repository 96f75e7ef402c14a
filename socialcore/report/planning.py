"""The section on how many raters and faces the next study needs."""

import pandas as pd

from socialcore.analysis.planning import TARGETS
from socialcore.report.results import Results
from socialcore.report.sections import Section
from socialcore.report.words import count, intervals, number, paragraphs

TITLE = "Planning the next study"
_MARK = " *"


def planning(results: Results) -> Section:
    table = results.analyses["planning"].set_index("trait").reindex(results.traits)
    shown = {"Trait": list(table.index)}
    if known := bool(table["raters_for_80"].notna().any()):
        shown["Raters a face now"] = [number(k, 0) for k in table["raters_per_face"]]
        for name, target in TARGETS.items():
            beyond = table["extrapolated"].fillna("").astype(str).str.contains(name)
            cells = zip(intervals(table, name, 0), beyond, strict=True)
            shown[f"For reliability {target}"] = [c + _MARK if far else c for c, far in cells]
    doubled = {f"twice the {what}": table[f"pearson_double_{what}"] for what in ("raters", "faces")}
    doubled = {name: values for name, values in doubled.items() if values.notna().any()}
    if doubled:
        shown["r now"] = list(map(number, table["pearson"]))
        shown |= {f"With {name}{_MARK}": list(map(number, r)) for name, r in doubled.items()}
    text = paragraphs(_raters(table, results) if known else _NO_RATERS, _model(table, doubled))
    tables = {"Raters and faces (analysis/planning.csv)": pd.DataFrame(shown)}
    return Section(TITLE, text, tables=tables if known or doubled else {})


_NO_RATERS = "Planning the number of raters needs single ratings from raters who agree."


def _raters(table: pd.DataFrame, results: Results) -> str:
    hardest = table["raters_for_80"].idxmax()
    few, many = (int(table.loc[hardest, name]) for name in TARGETS)
    which = f"{hardest}, which needs the most," if table["raters_for_80"].count() > 1 else hardest
    return (
        f"Mean ratings of {which} reach a reliability of 0.8 with {count(few, 'rater')} a face, "
        f"and 0.9 with {many:,}. This holds for faces as varied as these, and for raters like "
        f"these who are dealt to faces in the same way. Brackets hold {results.level} intervals, "
        "and * marks a number beyond what this study had, which is an extrapolation."
    )


def _model(table: pd.DataFrame, doubled: dict[str, pd.Series]) -> str:
    if not doubled:
        return "The learning curve is too short, or too near chance, to forecast the model."
    now = table["pearson"][table["pearson_double_faces"].notna()]
    forecasts = (
        f"by about {number((r - table['pearson']).mean())} with {name}"
        for name, r in doubled.items()
    )
    return (
        f"The {'mean r' if len(now) > 1 else 'r'} of {table['features'].dropna().iloc[0]}, now "
        f"{number(now.mean())}, would rise {', and '.join(forecasts)}. Such forecasts are "
        "extrapolations from the end of the learning curve, and rough with few faces. Part of "
        "what more raters add is only a steadier test."
    )

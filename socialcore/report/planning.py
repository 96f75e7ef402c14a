"""The section on how many raters and faces the next study needs."""

import pandas as pd

from socialcore.report.results import Results
from socialcore.report.sections import Section
from socialcore.report.words import code, count, intervals, number, paragraphs, quoted
from socialcore.studies.analysis.planning import TARGETS

TITLE = "Planning the next study"
_MARK = " *"
_LIMITS = (
    "These figures hold for faces as varied as this study's, and for raters like its own who are "
    "dealt to faces in the same way. Brackets hold {} intervals, and * marks a number beyond what "
    "this study had. Forecasts of r are rough with few faces, and part of what more raters add is "
    "only a steadier test."
)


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
    raters, model = _raters(table), _model(table, doubled)
    answer = f"{raters} {model}" if known else f"{model} {raters}"
    text = paragraphs(answer, _LIMITS.format(results.level) if known or doubled else "")
    tables = {"Raters and faces (analysis/planning.csv)": pd.DataFrame(shown)}
    return Section(TITLE, text, tables=tables if known or doubled else {})


def forecast(gain: float) -> str:
    return f"about {number(gain)}" if gain >= 0.005 else "less than 0.01"


def _raters(table: pd.DataFrame) -> str:
    if table["raters_for_80"].isna().all():
        return "Planning the number of raters needs single ratings from raters who agree."
    hardest = table["raters_for_80"].idxmax()
    few, many = (int(table.loc[hardest, name]) for name in TARGETS)
    most = ", which needs the most," if table["raters_for_80"].count() > 1 else ""
    return (
        f"Mean ratings of {quoted(str(hardest))}{most} reach a reliability of 0.8 with "
        f"{count(few, 'rater')} a face, and 0.9 with {many:,}."
    )


def _model(table: pd.DataFrame, doubled: dict[str, pd.Series]) -> str:
    if not doubled:
        return "The learning curve is too short, or too near chance, to forecast the model."
    now = table["pearson"][table["pearson_double_faces"].notna()]
    gains = (
        f"{forecast((r - table['pearson']).mean())} with {name}" for name, r in doubled.items()
    )
    return (
        f"The {'mean r' if len(now) > 1 else 'r'} of {code(table['features'].dropna().iloc[0])}, "
        f"now {number(now.mean())}, would gain {', and '.join(gains)}."
    )

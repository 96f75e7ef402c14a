"""The section on accuracy: by trait and fit, which fit is ahead, and over repeated splits."""

import pandas as pd

from socialcore.models.methods import READY_ROW, method_of
from socialcore.models.splits import FOLDS
from socialcore.models.wording import describe_counterparts
from socialcore.report.plots import (
    LEVEL,
    Dots,
    by_trait,
    draw_rows,
    mark_zero,
    rows_height,
    short,
)
from socialcore.report.results import Results
from socialcore.report.sections import Panel, Section
from socialcore.report.style import COLOURS, COLUMN, INK, MARKERS, new_figure, panel
from socialcore.report.verdict import NO, SMALLEST_GAIN, TOO_FEW, YES, verdicts
from socialcore.report.words import (
    all_of,
    code,
    interval,
    intervals,
    p_value,
    paragraphs,
    quoted,
    some_quoted,
    tabulate,
)
from socialcore.studies.analysis.accuracy import LEARNED, MEAN
from socialcore.studies.analysis.resampling import with_limits

CEILING = "#52606d"
HALVES = "#bcc4cc"
_STANDING = {
    YES: "clearly ahead of",
    NO: "level with",
    TOO_FEW: "not clearly different, on so few faces, from",
}


def ready_model(results: Results) -> str:
    """The words "the ready model", and which one it is."""
    return f"the ready model {code(_name(results, READY_ROW))}"


def development_note(results: Results) -> str:
    if not results.development_fits:
        return ""
    fits = all_of(code(_name(results, fit)) for fit in results.development_fits)
    return (
        f"The scores of {fits} are development scores: results on this study guided the design, "
        "so expect a little less from new data."
    )


def leads(results: Results) -> pd.DataFrame:
    """Each other fit's lead in r over the headline fit, and the headline fit's `standing`.

    It is a mean over the same traits that the champion is chosen on.
    """
    table = results.analyses["differences"]
    table = table[table["trait"] == LEARNED].dropna(subset="pearson")
    columns = with_limits("pearson")
    ahead = table[table["baseline"] == results.headline].set_index("features")[columns]
    behind = table[table["features"] == results.headline].set_index("baseline")[columns]
    behind = -behind.rename(columns={"pearson_low": "pearson_high", "pearson_high": "pearson_low"})
    table = pd.concat([behind, ahead])
    differs = verdicts(table, "pearson", SMALLEST_GAIN, either_way=True)
    beaten = (differs == YES) & (table["pearson"] > 0)
    return table.assign(standing=differs.map(_STANDING).mask(beaten, "clearly behind"))


def _name(results: Results, fit: str) -> str:
    return results.ready.get("name", fit) if fit == READY_ROW else fit


def _style_of(results: Results, fit: str) -> tuple[str, str]:
    """A fit's colour and marker, the same in every figure."""
    if fit == results.headline:
        return INK, "D"
    place = [name for name in results.compared if name != results.headline].index(fit)
    return COLOURS[place % len(COLOURS)], MARKERS[place % (len(MARKERS) - 2)]


def accuracy(results: Results) -> Section:
    """The section on accuracy. Its first panel is also figures/accuracy.png."""
    text = (
        f"This page follows {code(results.headline)}, which was chosen in advance, so luck has "
        f"not raised its r. Every face is predicted by a model fitted on the other {FOLDS - 1} of "
        f"{FOLDS} folds. r is Pearson's correlation with the mean rating, and R² is "
        "1 − SSE/SST. Intervals come from resampling these predictions, so they leave out the "
        "variation that refitting would add. For r, the folds' predictions are first put on one "
        "scale, so that r is near zero when there is nothing to learn. Beside a published r, quote "
        "the pooled r from the table of traits, which lacks that step and is a little lower."
    )
    table = leads(results)
    panels = [_by_trait(results), _differences(results, table), _splits(results)]
    return Section(
        "Accuracy",
        paragraphs(_answer(results, table), _start(results), text, development_note(results)),
        [panel for panel in panels if panel],
        {"Each fit": _fits(results, table), f"{results.headline}, trait by trait": _table(results)},
    )


def _answer(results: Results, table: pd.DataFrame) -> str:
    scores = results.of_fit("accuracy").loc[results.traits]
    if scores["pearson"].count():
        scores = scores.dropna(subset="pearson")
    best, worst = (
        f"{interval(scores.loc[trait], 'pearson')} for {quoted(trait)}"
        for trait in scores.index[[0, -1]]
    )
    text = f"The r of {code(results.headline)} "
    text += f"is {best}." if len(scores) == 1 else f"runs from {best} down to {worst}."
    for standing, rows in table.groupby("standing"):
        fits = (ready_model(results) if fit == READY_ROW else code(fit) for fit in rows.index)
        text += f" It is {standing} {all_of(fits)}."
    left_out = results.analyses["differences"].query("learned == False")["trait"].unique()
    if len(table) and len(left_out):
        text += f" That ranking leaves out {some_quoted(left_out)}, where a lead could be luck."
    return text


def _start(results: Results) -> str:
    """Which of the ready model's traits a fit starts from."""
    if not results.ready.get("usable"):
        return ""
    text = describe_counterparts(results.traits, results.ready["counterparts"])
    scores = results.of_fit("accuracy", READY_ROW)
    if len(opposed := scores.index[scores["pearson_high"] < 0].intersection(results.traits)):
        text += (
            f" Your scale for {some_quoted(opposed)} runs against the ready "
            "model's, which `informed` allows for."
        )
    return _naming_ready(results, text)


def _naming_ready(results: Results, text: str) -> str:
    """The text with the ready model's name wherever it is mentioned."""
    return text.replace("ready model", f"ready model {_name(results, READY_ROW)}")


def _by_trait(results: Results) -> Panel:
    series = [
        Dots.of(
            _name(results, fit) + "*" * (fit in results.development_fits),
            results.of_fit("accuracy", fit),
            "pearson",
            *_style_of(results, fit),
        )
        for fit in results.compared
    ]
    caption = (
        f"Higher is better; each mark is one fit's own score with its {results.level} interval."
    )
    if len(results.consistency):
        series += [
            Dots("raters' split-half r", results.consistency["split_half"], HALVES, LEVEL),
            Dots("ceiling from rater noise", results.consistency["ceiling"], CEILING, LEVEL),
        ]
        caption += " No model can be expected to pass the ceiling."
    if results.consistency["split_half"].notna().any():
        caption += " Passing the raters' line does not mean beating people: see “Model and people”."
    figure, _ = by_trait(results.traits, series, f"{FOLDS}-fold r with the mean rating")
    note = results.lines_note + (" * development score" if results.development_fits else "")
    caption += " (analysis/accuracy.csv)"
    return panel("Accuracy by trait and fit", caption, figure, png=True, note=note)


def _differences(results: Results, table: pd.DataFrame) -> Panel | None:
    if table.empty:
        return None
    series = [
        Dots.of(
            _name(results, fit),
            table.loc[[fit]].set_axis([MEAN]),
            "pearson",
            *_style_of(results, fit),
        )
        for fit in table.index
    ]
    figure, axes = new_figure(COLUMN, rows_height(len(series)))
    draw_rows(axes, series, MEAN)
    mark_zero(axes)
    axes.set_xlabel(f"lead in r over {short(results.headline)}")
    caption = (
        f"A lead counts from {SMALLEST_GAIN}, if its interval misses zero. Both fits are scored on "
        "the same resamples, so a lead can be clear where their own intervals overlap. Only a fit "
        "that scores every trait is ranked. (analysis/differences.csv)"
    )
    return panel("Differences between fits", caption, figure, note=results.lines_note)


def _splits(results: Results) -> Panel | None:
    series = []
    for fit in results.fits:
        table = results.metrics[results.metrics["features"] == fit].set_index("trait")
        mean = table["pearson"].astype(float)
        spread = table["pearson_sd"].astype(float)
        if mean.count():
            series.append(Dots(fit, mean, *_style_of(results, fit), (mean - spread, mean + spread)))
    if not series:
        return None
    figure, _ = by_trait(results.traits, series, "r on the test faces")
    caption = (
        "Song et al.'s measure: the mean r on the test faces of repeated random splits, give or "
        "take one standard deviation. It trains on fewer faces, so it tends to run lower. The "
        "splits overlap, so their spread is no standard error. (metrics.csv)"
    )
    note = "Means over random splits. Lines are ± one standard deviation."
    return panel("Accuracy over repeated splits", caption, figure, note=note)


def _fits(results: Results, table: pd.DataFrame) -> pd.DataFrame:
    means = results.analyses["accuracy"].query("trait == @MEAN").set_index("features")
    means["fit"] = [_name(results, fit) for fit in means.index]
    means["lead"] = pd.Series(intervals(table, "pearson", 3), table.index)
    means["method"] = [
        "no fitting to this study"
        if fit == READY_ROW
        else _naming_ready(results, method_of(fit).summary)
        for fit in means.index
    ]
    mean = "mean " * results.several_traits
    titles = {"fit": "fit", "pearson": f"{mean}r", "r2": f"{mean}R²"}
    if len(table):
        titles["lead"] = f"lead over {code(results.headline)}"
    return tabulate(means, titles | {"method": "method"}, 3)


def _table(results: Results) -> pd.DataFrame:
    scores = results.of_fit("accuracy").loc[results.traits]
    scores["p"] = [p_value(p, results.settings.permutations) for p in scores["p_corrected"]]
    titles = {
        "trait": "trait",
        "faces": "faces",
        "pearson": "r",
        "pearson_pooled": "pooled r",
        "r2": "R²",
        "p": "p, corrected over traits",
    }
    return tabulate(scores, titles, 3)

"""The sections on accuracy: by trait and fit, face by face, and by the number of faces."""

import pandas as pd

from socialcore.analysis.accuracy import MEAN
from socialcore.report.overview import development_note
from socialcore.report.plots import (
    LEVEL,
    Dots,
    by_trait,
    draw_rows,
    mark_zero,
    note_omitted,
    predicted_against_rated,
    rows_height,
    short,
)
from socialcore.report.results import Results
from socialcore.report.sections import Panel, Section
from socialcore.report.style import COLOURS, COLUMN, GREY, INK, MARKERS, SMALL, new_figure, panel
from socialcore.report.words import p_value, paragraphs, tabulate

CEILING, HALVES = "#52606d", "#bcc4cc"


def _style_of(results: Results, fit: str) -> tuple[str, str]:
    """A fit's colour and marker, the same in every figure."""
    if fit == results.headline:
        return INK, "D"
    place = [name for name in results.compared if name != results.headline].index(fit)
    return COLOURS[place % len(COLOURS)], MARKERS[place % (len(MARKERS) - 2)]


def accuracy(results: Results) -> Section:
    """The section on accuracy. Its first panel is also figures/accuracy.png."""
    text = (
        f"Every face is predicted by a model fitted on the other {results.folds - 1} of "
        f"{results.folds} folds. r is Pearson's correlation with the mean rating, and R² is "
        "1 − SSE/SST. Intervals come from resampling these predictions, so they leave out the "
        "variation that refitting would add. With nothing to learn, r tends to fall below zero."
    )
    panels = [_by_trait(results), _differences(results), _splits(results), _scatter(results)]
    return Section(
        "Accuracy",
        paragraphs(text, development_note(results)),
        [panel for panel in panels if panel],
        {f"{results.headline}, trait by trait": _table(results)},
    )


def _scores(results: Results, fit: str, label: str) -> Dots:
    return Dots.of(label, results.of_fit("accuracy", fit), "pearson", *_style_of(results, fit))


def _by_trait(results: Results) -> Panel:
    labels = {fit: f"{fit}*" for fit in results.development_fits}
    series = [_scores(results, fit, labels.get(fit, fit)) for fit in results.compared]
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
    figure, _ = by_trait(results.traits, series, f"{results.folds}-fold r with the mean rating")
    if results.development_fits:
        figure.supxlabel("* development score", x=0.99, ha="right", color=GREY, size=SMALL)
    caption += " (analysis/accuracy.csv)"
    return panel("Accuracy by trait and fit", caption, figure, png=True)


def _differences(results: Results) -> Panel | None:
    table = results.analyses["differences"]
    if table.empty:
        return None
    table = table[table["trait"] == MEAN].set_index("trait")
    scores, gaps = [_scores(results, fit, fit) for fit in results.compared], []
    for fit in results.compared:
        pair = table[(table["features"] == fit) & (table["baseline"] == results.headline)]
        if pair.empty:
            pair = table[(table["baseline"] == fit) & (table["features"] == results.headline)]
            pair = -pair[["pearson", "pearson_low", "pearson_high"]]
        gaps.append(Dots.of(fit, pair, "pearson", *_style_of(results, fit)))
    figure, (above, below) = new_figure(COLUMN, 2 * rows_height(len(scores)), rows=2)
    draw_rows(above, scores, MEAN)
    draw_rows(below, gaps, MEAN)
    mark_zero(below)
    above.set_xlabel("r, as a mean over traits" if len(results.traits) > 1 else "r")
    below.set_xlabel(f"difference from {short(results.headline)}")
    caption = (
        f"A fit differs from {results.headline} when its {results.level} interval below "
        "misses zero. Both fits are scored on the same resamples, so a difference can be clear "
        "where the intervals above overlap. (Every pair and trait: analysis/differences.csv)"
    )
    return panel("Differences between fits", caption, figure)


def _splits(results: Results) -> Panel | None:
    series = []
    for fit in results.fits:
        table = results.metrics[results.metrics["features"] == fit].set_index("trait")
        mean, spread = table["pearson"].astype(float), table["pearson_sd"].astype(float)
        if mean.notna().any():
            series.append(Dots(fit, mean, *_style_of(results, fit), (mean - spread, mean + spread)))
    if not series:
        return None
    figure, _ = by_trait(results.traits, series, "r on the test faces")
    caption = (
        "Song et al.'s measure: the mean r on the test faces of repeated random splits, give or "
        "take one standard deviation. It trains on fewer faces, so it tends to run lower. The "
        "splits overlap, so their spread is no standard error. (metrics.csv)"
    )
    return panel("Accuracy over repeated splits", caption, figure)


def _scatter(results: Results) -> Panel:
    figure = predicted_against_rated(results.rated, results.predicted, results.of_fit("accuracy"))
    caption = (
        f"Each dot is a face, predicted by {results.headline} without having seen it; on the line "
        "the prediction is exact. Predictions spread less than ratings because a regression "
        "hedges toward the mean."
    )
    if len(results.traits) > 1:
        caption += note_omitted(
            " Predictions run across and ratings up, on one scale.", results.traits
        )
    caption += f" (predictions/{results.headline}.csv)"
    return panel("Predicted against rated", caption, figure)


def _table(results: Results) -> pd.DataFrame:
    scores = results.of_fit("accuracy").loc[results.traits]
    scores["p"] = [p_value(p, results.settings.permutations) for p in scores["p_corrected"]]
    titles = {"trait": "trait", "faces": "faces", "pearson": "r", "r2": "R²"}
    return tabulate(scores, titles | {"p": "p, corrected over traits"}, 3)

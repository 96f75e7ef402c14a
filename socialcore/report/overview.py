"""The summary: the answer, the plot of predicted against rated, and which fit to use."""

import pandas as pd

from socialcore.common.messages import count
from socialcore.models.methods import READY_ROW, method_of
from socialcore.models.shipped import READY
from socialcore.report.accuracy import development_note, leads, ready_model
from socialcore.report.audit import uneven_accuracy
from socialcore.report.plots import predicted_against_rated
from socialcore.report.results import Results
from socialcore.report.sections import Section
from socialcore.report.style import panel
from socialcore.report.verdict import NO, SMALLEST_GAIN, SMALLEST_R, TOO_FEW, YES, for_any, verdicts
from socialcore.report.words import (
    code,
    interval,
    intervals,
    number,
    paragraphs,
    quoted,
    some_quoted,
)
from socialcore.studies.analysis.accuracy import MEAN
from socialcore.studies.results import ALL_TRAITS

SIGNIFICANCE = 0.05
_PREDICTS = {
    YES: "The fit {} predicts",
    NO: "The fit {} does not predict",
    TOO_FEW: "There are too few faces to tell whether the fit {} predicts",
}


def summary(results: Results) -> Section:
    """The first section. The page sets its plot and table straight after its answer."""
    scores = results.of_fit("accuracy")
    figure = predicted_against_rated(results.rated, results.predicted, scores)
    caption = (
        "Each dot is a face that the model had not seen, and on the line its prediction is exact. "
        "Rings mark the largest errors. r is the correlation of prediction and rating, and "
        f"brackets hold {results.level} intervals."
    )
    if len(results.consistency):
        caption += " The ceiling is the r that the raters' noise allows."
    scores = scores.loc[results.traits]
    # An r is clear of zero only if the test that allows for the number of traits says so.
    low = scores["pearson_low"].where(scores["p_corrected"] <= SIGNIFICANCE)
    predicted = verdicts(scores.assign(pearson_low=low), "pearson", SMALLEST_R)
    text = paragraphs(
        f"{_answer(results, predicted)} {uneven_accuracy(results)}".strip(),
        _which_to_use(results),
        development_note(results),
    )
    plot = panel("Predicted against rated", caption, figure)
    return Section("Summary", text, [plot], {"Each trait": _table(results, predicted)})


def _answer(results: Results, predicted: pd.Series) -> str:
    what = quoted(results.traits[0])
    if results.several_traits:
        what = f"{(predicted == YES).sum() or 'any'} of {len(predicted):,} traits"
    source = "photos" if results.fits[results.headline].scores_photos else "features given"
    return (
        f"{_PREDICTS[for_any(predicted)].format(code(results.headline))} the mean ratings of "
        f"{what} from the {source}: {'over all traits, the mean ' * results.several_traits}r = "
        f"{interval(results.of_fit('accuracy').loc[MEAN], 'pearson')} on "
        f"{count(len(results.rated), 'face')}."
    )


def _table(results: Results, predicted: pd.Series) -> pd.DataFrame:
    def scores(fit: str) -> list[str]:
        return intervals(results.of_fit("accuracy", fit).reindex(results.traits), "pearson")

    table = pd.DataFrame(
        {f"r of {code(results.headline)}": scores(results.headline), "predicted?": predicted}
    )
    if READY_ROW in results.compared:
        table[f"r of {ready_model(results)}"] = scores(READY_ROW)
    if len(results.consistency):
        table["ceiling"] = results.consistency["ceiling"].reindex(table.index).map(number)
    if len(set(results.champions.values())) > 1:
        table["fit to use"] = table.index.map(results.champions)
    return table.reset_index()


def _which_to_use(results: Results) -> str:
    if not results.champions:
        return (
            "No fit can score a new photo, since each uses a table of features. For one that can, "
            "add a feature set such as `siglip2` to `features`."
        )
    champion = results.champions[ALL_TRAITS]
    sentences = [
        _why_champion(results),
        f"A fit is one way of modelling the ratings, and {code(champion)} is "
        f"{method_of(champion).summary}.",
    ]
    gaps = results.of_fit("differences", READY_ROW)
    gaps = gaps[gaps["baseline"] == gaps.index.map(results.champions)]
    if len(ahead := gaps.index[verdicts(gaps, "pearson", SMALLEST_GAIN) == YES]):
        sentences.append(f"For {some_quoted(ahead)}, {ready_model(results)} alone is better.")
    if results.has_files:
        sentences.append(
            f"The model is `models/{champion}.npz` in this page's folder, "
            "for `socialcore score PHOTOS --model FILE`."
        )
    if not results.ready.get("usable"):
        lacking = (
            f"On a few hundred faces or fewer, starting from the ready model {code(READY)} is "
            "usually far more accurate: add `siglip2` and `siglip2_large` to `features`."
        )
        sentences.append(results.ready.get("note", lacking))
    return " ".join(sentences)


def _why_champion(results: Results) -> str:
    """The fit to use, with its standing as the section on accuracy gives it."""
    champion = results.champions[ALL_TRAITS]
    table = leads(results)
    text = f"Use {code(champion)}."
    if results.champion_is_named:
        text = f"Use {code(champion)}, which the config names as `champion`."
    elif champion in table.index:
        row = table.loc[champion]
        text += (
            f" {code(results.headline)} is {row['standing']} it: the difference in r is "
            f"{interval(row, 'pearson')}. As the best of several, its score is a little too good."
        )
    first = table["pearson"].reindex(list(results.fits), fill_value=0).idxmax()
    if not results.fits[str(first)].scores_photos:
        text += (
            f" The leading fit is {code(str(first))}, but it uses a table of features, so it "
            "cannot score a new photo."
        )
    return text

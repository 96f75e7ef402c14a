"""The result in brief, which follows the opening table."""

import pandas as pd

from socialcore.analysis.accuracy import MEAN
from socialcore.analysis.raters import AGREEMENT_LEVEL
from socialcore.fits.methods import method_of
from socialcore.models.wording import listed
from socialcore.report.advice import LEVEL, which_to_use, within_groups
from socialcore.report.results import Results
from socialcore.report.sections import Section
from socialcore.report.words import interval, intervals, paragraphs


def development_note(results: Results) -> str:
    if not results.development_fits:
        return ""
    return (
        f"The scores of {listed(results.development_fits)} are development scores: results on this "
        "study guided the design, so expect a little less from new data."
    )


def summary(results: Results) -> Section:
    scores = results.of_fit("accuracy")
    traits = len(results.traits)
    above = int((scores["p_corrected"] <= LEVEL).sum())
    chance = (
        f"It beats chance on {above} of {traits} traits (p ≤ {LEVEL}, corrected over traits)."
        if traits > 1
        else f"That is {'above' if above else 'no better than'} chance at p ≤ {LEVEL}."
    )
    text = (
        f"On faces that it was not fitted on, {results.headline} predicts the mean rating with "
        f"{'a mean ' if traits > 1 else ''}r of {interval(scores.loc[MEAN], 'pearson', 3)}. "
        f"{chance} It is the headline fit because it was named beforehand, not because of its "
        "score."
    )
    title = "Each fit's score" + (", as a mean over traits" if traits > 1 else "")
    return Section(
        "Summary",
        paragraphs(
            " ".join([text, *results.face_notes]),
            which_to_use(results),
            within_groups(results),
            _without_consensus(results),
            development_note(results),
        ),
        tables={title: _fits(results)},
    )


def _without_consensus(results: Results) -> str:
    table = results.consistency
    traits = table.index[table["p_agreement"] > AGREEMENT_LEVEL]
    if traits.empty:
        return ""
    text = (
        f"The raters do not agree beyond chance on {listed(traits)}, which leaves little to learn."
    )
    return text + " The means on this page still cover every trait." * (len(results.traits) > 1)


def _fits(results: Results) -> pd.DataFrame:
    accuracy = results.analyses["accuracy"]
    means = accuracy[accuracy["trait"] == MEAN].set_index("features").loc[list(results.fits)]
    return pd.DataFrame(
        {
            "fit": list(results.fits),
            f"{results.folds}-fold r": intervals(means, "pearson", 3),
            f"{results.folds}-fold R²": intervals(means, "r2", 3),
            "method": [method_of(fit).summary for fit in results.fits],
        }
    )

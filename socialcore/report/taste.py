"""The section on where single ratings vary: shared taste, private taste, leniency and noise."""

import pandas as pd
from matplotlib.ticker import PercentFormatter

from socialcore.report.plots import note_omitted, rows_height, short, traits_shown
from socialcore.report.results import Results
from socialcore.report.sections import Panel, Section
from socialcore.report.style import COLOURS, COLUMN, GREY, new_figure, panel
from socialcore.report.words import paragraphs, percent

_PARTS = {
    "face": ("the face (shared taste)", COLOURS[0]),
    "rater": ("the rater (leniency)", COLOURS[1]),
    "interaction": ("face × rater (private taste)", COLOURS[2]),
    "noise": ("noise", GREY),
    "interaction_and_noise": ("private taste and noise", COLOURS[3]),
}
_INDICES = {
    "private_taste": "private share of taste",
    "private_taste_with_leniency": "the same, with leniency",
}


def taste(results: Results) -> Section | None:
    """The section, where the ratings have rater ids."""
    table = results.analyses["variance"].set_index("trait")
    if table.empty:
        return None
    parts = table[[f"{part}_variance" for part in _PARTS]].set_axis(list(_PARTS), axis=1)
    parts["interaction_and_noise"] = parts["interaction_and_noise"].mask(parts["noise"].notna())
    shares = parts.div(parts.sum(axis=1), axis=0).dropna(axis=1, how="all")
    private, mean = table["private_taste"].dropna(), shares.mean()
    answer = (
        f"The face accounts for {percent(mean['face'])} of the variance in single ratings, and "
        f"the rater's leniency for {percent(mean['rater'])}"
        f"{', on average over traits' if len(table) > 1 else ''}."
    )
    if len(private):
        answer += (
            f" Of the taste that holds from one look to the next, {percent(1 - private.mean())} is "
            f"shared and {percent(private.mean())} is private"
            f"{f' (from {len(private)} of the traits)' if len(private) < len(table) else ''}."
        )
    method = (
        "Private taste is the face × rater interaction: one rater's own, repeatable view of one "
        "face, which a model of mean ratings cannot predict. Its share is Hönekopp's (2006) index, "
        "interaction / (interaction + face); his second index counts leniency as private too."
    )
    lacking = "Telling private taste from noise needs raters who see some faces twice."
    shown = pd.concat([shares, table[list(_INDICES)].dropna(axis=1, how="all")], axis=1)
    titles = {part: label for part, (label, _) in _PARTS.items()} | _INDICES
    return Section(
        "Shared and private taste",
        paragraphs(
            answer,
            method if len(private) else "",
            lacking if "interaction_and_noise" in shares else "",
        ),
        [_bars(shares)],
        {"Shares of the variance": shown.map(percent).rename(columns=titles).reset_index()},
    )


def _bars(shares: pd.DataFrame) -> Panel:
    label = note_omitted("share of the variance in single ratings", list(shares.index))
    shares = shares.loc[traits_shown(list(shares.index))].fillna(0)
    figure, axes = new_figure(COLUMN, min(rows_height(len(shares)) + 0.6, 9))
    for part, left in (shares.cumsum(axis=1) - shares).items():
        name, colour = _PARTS[str(part)]
        axes.barh(range(len(shares)), shares[part], left=left, color=colour, label=name, ec="white")
    axes.set_yticks(range(len(shares)), map(short, shares.index))
    axes.set(xlim=(0, 1), ylim=(len(shares) - 0.5, -0.5), xlabel=label)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(loc="outside upper center", ncols=2)
    caption = "Only the blue part is common to all raters. (analysis/variance.csv)"
    return panel("Where single ratings vary", caption, figure)

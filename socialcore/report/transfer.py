"""The report's section on another study's faces."""

from itertools import cycle

import pandas as pd

from socialcore.report.plots import Dots, by_trait, mark_zero
from socialcore.report.sections import Section
from socialcore.report.style import COLOURS, MARKERS, panel
from socialcore.report.words import tabulate
from socialcore.studies.info import StudyInfo


def transfer_section(table: pd.DataFrame, source: StudyInfo, target: StudyInfo) -> Section:
    table = table.rename(columns={"low": "pearson_low", "high": "pearson_high"})
    fits = table.set_index("trait").groupby("features", sort=False)
    styles = zip(fits, cycle(COLOURS), cycle(MARKERS))
    series = [Dots.of(str(fit), rows, "pearson", *style) for (fit, rows), *style in styles]
    figure, axes = by_trait(list(table["trait"].unique()), series, "r with the other study's means")
    mark_zero(axes)
    caption = (
        "Each dot is one fit's correlation and its line a 95% interval. The nearer it comes to the "
        f"score on {source.title}, the less the model depends on that study's photos and raters."
        f" (transfer/{target.name}.csv)"
    )
    text = (
        f"The models were fitted on {source.title}, then scored the faces of "
        f"{target.title}. The scales may differ, so only correlations are given."
    )
    if most := table["left_out"].max():
        text += (
            f" Left out as photos or people that a model was fitted on: up to {most:,} faces, "
            f"which leaves {table['faces'].min():,}."
        )
    drawn = panel("Accuracy on the other study", caption, figure)
    titles = {"trait": "trait", "rated_as": "rated there as", "features": "fit", "faces": "faces"}
    scores = tabulate(table, titles | {"pearson": "r", "spearman": "Spearman's ρ"})
    return Section(f"Transfer to {target.title}", text, [drawn], {"Scores": scores})

"""Which fit to use. A results folder and the registry both ask here."""

from collections.abc import Sequence

import pandas as pd

from socialcore.common.tables import read_table
from socialcore.studies.folder import StudyFolder

ALL_TRAITS = "(all)"


def champions(folder: StudyFolder) -> dict[str, str]:
    """The fit for each trait and for ALL_TRAITS, as analysis/champions.py chose them."""
    if folder.champions.exists():
        return dict(read_table(folder.champions)[["trait", "features"]].to_numpy())
    # A folder from version 0.1, in which the highest r is champion.
    files = [folder.metrics] if folder.metrics.exists() else map(folder.scores, folder.fits)
    scores = pd.concat(map(read_table, files)).pivot_table("cv_pearson", "trait", "features")
    return {**scores.idxmax(axis=1), ALL_TRAITS: scores.mean().idxmax()}


def champion(folder: StudyFolder, traits: Sequence[str] = ()) -> str:
    """The champion of these traits if they have the same one, or else that of all traits."""
    table, asked = champions(folder), {trait.casefold() for trait in traits}
    fits = {fit for trait, fit in table.items() if trait.casefold() in asked}
    return fits.pop() if len(fits) == 1 else table[ALL_TRAITS]

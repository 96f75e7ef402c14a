"""Everything that the page is made from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd
from pydantic import BaseModel

from socialcore.analysis.accuracy import MEAN
from socialcore.config.analysis import AnalysisSettings

DEVELOPED_ON = "omi"
DEVELOPED_FITS = ("fusion", "fusion-accurate")


class Study(BaseModel):
    """The part of work/study.json that the page tells."""

    name: str
    source: str | None = None
    title: str | None = None
    simulated: bool = False
    citation: str | None = None
    licence: str | None = None
    scale: tuple[float, float] | None = None
    has_identities: bool = False
    adjusted_for_leniency: bool = False
    notes: list[str] = []


class Fit(BaseModel):
    """work/fits/<fit>.json."""

    name: str
    method: str
    description: str
    citations: list[str] = []
    repeats: int | None = None
    folds: int


@dataclass(frozen=True)
class Results:
    study: Study
    faces: pd.DataFrame
    face_notes: Sequence[str]
    dropped_raters: pd.DataFrame
    rated: pd.DataFrame
    """Faces in use × traits."""
    predicted: pd.DataFrame
    """The headline fit's, in the same order."""
    metrics: pd.DataFrame
    fits: Mapping[str, Fit]
    headline: str
    analyses: Mapping[str, pd.DataFrame]
    """analysis/<name>.csv, by name."""
    settings: AnalysisSettings

    def of_fit(self, analysis: str, fit: str | None = None) -> pd.DataFrame:
        """One fit's rows of an analysis, by trait; the headline fit's by default."""
        table = self.analyses[analysis]
        return table[table["features"] == (fit or self.headline)].set_index("trait")

    @property
    def traits(self) -> list[str]:
        """From the one that the headline fit predicts best."""
        scores = self.of_fit("accuracy")["pearson"].drop(MEAN)
        return list(scores.sort_values(ascending=False, kind="stable").index)

    @property
    def consistency(self) -> pd.DataFrame:
        return self.analyses["consistency"].set_index("trait")

    @property
    def level(self) -> str:
        return f"{100 * self.settings.confidence:g}%"

    @property
    def folds(self) -> int:
        return self.fits[self.headline].folds

    @property
    def development_fits(self) -> list[str]:
        """Fits whose design was guided by their scores on this very study."""
        developed = self.study.source == DEVELOPED_ON
        return [name for name in DEVELOPED_FITS if developed and name in self.fits]

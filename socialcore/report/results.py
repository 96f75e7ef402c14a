"""Everything that the page is made from."""

import shlex
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from socialcore.common.messages import command
from socialcore.common.settings import AnalysisSettings
from socialcore.models.methods import READY_ROW, method_of
from socialcore.models.model import FittedModel
from socialcore.models.splits import FOLDS
from socialcore.studies.analysis.accuracy import MEAN
from socialcore.studies.info import Study
from socialcore.studies.public import in_words
from socialcore.studies.sample import Sample, in_use


@dataclass(frozen=True)
class Fits:
    """A run's fits, and what was found of them."""

    models: dict[str, FittedModel]
    headline: str
    """The fit that analyses of one model use."""
    predicted: pd.DataFrame
    """The headline fit's ten-fold predictions."""
    metrics: pd.DataFrame
    champions: dict[str, str]
    ready: dict[str, Any]
    """Whether the ready model is `usable` here, a `note` on that, and the `counterparts`."""
    analyses: dict[str, pd.DataFrame]


class Results:
    folds = FOLDS

    def __init__(
        self,
        study: Study,
        sample: Sample,
        fits: Fits,
        face_notes: list[str],
        settings: AnalysisSettings,
        place: Path,
    ) -> None:
        """`place` is where the models are, for the command that scores with them."""
        self.study = study.info
        self.settings = settings
        self.faces = sample.faces
        self.face_notes = face_notes
        self.rated = sample.rated
        self.people = int(sample.people.max()) + 1
        identities = in_use(sample.faces)["identity"]
        self.named_people = identities.nunique() + identities.isna().sum()
        """As the study names them, where `people` also joins copies and look-alikes."""
        in_fold = self.rated.groupby(sample.folds).count()
        self.most_training_faces = int((self.rated.count() - in_fold.min()).max())

        self.fits = fits.models
        self.headline = fits.headline
        self.predicted = fits.predicted
        self.metrics = fits.metrics
        self.champions = fits.champions
        self.ready = fits.ready
        place = place.relative_to(Path.cwd()) if place.is_relative_to(Path.cwd()) else place
        self.score_command = command(f"score PHOTOS --model {shlex.quote(place.as_posix())}")

        groups = study.groups.set_index("face")
        words = in_words(list(groups))
        self.groups = groups.reindex(self.rated.index).rename(columns=words)
        self.analyses = fits.analyses | {
            name: fits.analyses[name].replace({"covariate": words})
            for name in ("audit", "within_groups")
        }

        trials = study.trials[study.trials["face"].isin(self.rated.index)]
        self.has_repeats = bool(trials["repeat"].any())
        known = self.consistency["raters"].count() == len(self.traits)
        self.raters = trials["rater"].nunique() if known else 0
        self.rater_covariates = list(study.raters)[1:]
        self.dropped_raters = pd.DataFrame(
            study.dropped_raters.items(), columns=["rater", "reason"]
        )

    def of_fit(self, analysis: str, fit: str | None = None) -> pd.DataFrame:
        """One fit's rows of an analysis, by trait; the headline fit's by default."""
        table = self.analyses[analysis]
        return table[table["features"] == (fit or self.headline)].set_index("trait")

    @property
    def compared(self) -> list[str]:
        """The names of the fits, then the ready model if it has a counterpart to some trait."""
        return list(self.analyses["accuracy"]["features"].unique())

    @cached_property
    def traits(self) -> list[str]:
        """The traits, from the headline fit's most accurate to its least."""
        scores = self.of_fit("accuracy")["pearson"].drop(MEAN)
        return list(scores.sort_values(ascending=False, kind="stable").index)

    @cached_property
    def consistency(self) -> pd.DataFrame:
        return self.analyses["consistency"].set_index("trait")

    @property
    def level(self) -> str:
        return f"{100 * self.settings.confidence:g}%"

    @property
    def lines_note(self) -> str:
        return f"Lines are {self.level} intervals."

    @property
    def development_fits(self) -> list[str]:
        """Fits whose design was guided by their scores on this very study."""
        fits = [fit for fit in self.fits if self.study.source in method_of(fit).developed_on]
        return [*fits, READY_ROW] if self.headline in fits and READY_ROW in self.compared else fits

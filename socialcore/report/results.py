"""Everything that the page is made from."""

import shlex
from functools import cached_property
from pathlib import Path

import pandas as pd

from socialcore.common.files import read_json
from socialcore.common.settings import AnalysisSettings
from socialcore.common.tables import read_table
from socialcore.models.file import read_model
from socialcore.models.methods import READY_ROW, method_of
from socialcore.models.splits import FOLDS
from socialcore.studies.analysis.accuracy import MEAN
from socialcore.studies.champion import champions
from socialcore.studies.folder import StudyFolder
from socialcore.studies.public import in_words


class Results:
    folds = FOLDS

    def __init__(
        self,
        folder: StudyFolder,
        headline: str,
        settings: AnalysisSettings,
        asked_for_ready: bool,
        program: str = "socialcore",
    ) -> None:
        self.study, self.headline, self.settings = folder.study, headline, settings
        here = folder.root.is_relative_to(Path.cwd())
        place = (folder.root.relative_to(Path.cwd()) if here else folder.root).as_posix()
        self.score_command = f"{program} score PHOTOS --model {shlex.quote(place)}"
        self.faces, self.face_notes = folder.listed, read_json(folder.face_notes)
        self.rated, self.predicted = folder.rated, folder.predicted(headline)
        self.dropped_raters, self.metrics = map(read_table, (folder.dropped_raters, folder.metrics))
        self.fits = {fit: read_model(folder.model(fit)) for fit in folder.fits}
        self.champions, self.people = champions(folder), int(folder.people.max()) + 1
        self.ready = read_json(folder.ready_choice) if asked_for_ready else {}
        """Whether the ready model is `usable` here, a `note` on that, and the `counterparts`."""
        files = folder.analysis("*").parent.glob("*.csv")
        self.analyses = {file.stem: read_table(file) for file in files}
        groups = read_table(folder.groups, text=["face"]).set_index("face")
        words = in_words(list(groups))
        self.groups = groups.reindex(self.rated.index).rename(columns=words)
        for table in (self.analyses[name] for name in ("audit", "within_groups")):
            table["covariate"] = table["covariate"].replace(words)
        self.named_people = folder.used["identity"].nunique() + folder.used["identity"].isna().sum()
        """As the study names them, where `people` also joins copies and look-alikes."""
        trials = pd.read_parquet(folder.trials, columns=["face", "rater", "repeat"])
        trials = trials[trials["face"].isin(self.rated.index)]
        self.has_repeats = bool(trials["repeat"].any())
        known = self.consistency["raters"].count() == len(self.traits)
        self.rater_covariates = list(read_table(folder.raters))[1:]
        in_fold = self.rated.groupby(folder.fold).count()
        self.most_training_faces = int((self.rated.count() - in_fold.min()).max())
        self.raters = trials["rater"].nunique() if known else 0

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

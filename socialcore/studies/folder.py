"""Reading a study's results: what the study is, which faces are in use, which fits are current."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from socialcore.common.arrays import Indices
from socialcore.common.errors import SocialcoreError
from socialcore.common.files import digest, file_digest, read_json
from socialcore.common.recipe import Recipe
from socialcore.common.tables import read_by_face, read_table
from socialcore.features.matrix import FeatureMatrix, read_matrix
from socialcore.models.model import FittedModel
from socialcore.studies.info import StudyInfo
from socialcore.studies.layout import Layout, in_every_study
from socialcore.studies.sample import Sample


@dataclass(frozen=True)
class StudyFolder(Layout, Sample):
    """A study's results folder. Each file is read when it is first needed."""

    @cached_property
    def study(self) -> StudyInfo:  # type: ignore[override]
        return StudyInfo(**read_json(self.info))

    @cached_property
    def listed(self) -> pd.DataFrame:
        return read_table(self.faces)

    @cached_property
    def means(self) -> pd.DataFrame:
        return read_by_face(self.ratings)

    @cached_property
    def persons(self) -> pd.DataFrame:
        return read_table(self.identities)

    @cached_property
    def planned(self) -> dict[str, Any]:  # type: ignore[override]
        return dict(read_json(self.plan))

    @cached_property
    def data_digest(self) -> str:  # type: ignore[override]
        return digest([self.planned["digests"]["all"], file_digest(self.ratings)])

    def recipe_of(self, features: str) -> Recipe:
        return Recipe.from_json(read_json(self.recipe(features)))

    def features_of(self, features: str) -> FeatureMatrix:
        stored = read_matrix(self.features(features))
        if stored.faces != list(self.used.index):
            raise SocialcoreError(
                f"features/{features}.npz is of other faces. Delete it and rerun."
            )
        return stored

    @cached_property
    def fold(self) -> Indices:
        """Each face's fold, as the run dealt them."""
        return np.asarray(read_by_face(self.folds)["fold"][self.used.index], dtype=int)

    def predicted(self, fit: str) -> pd.DataFrame:
        """A fit's ten-fold predictions, in the shape of `rated`."""
        return read_by_face(self.predictions(fit)).reindex_like(self.rated)

    def is_stale(self, model: FittedModel) -> bool:
        """Whether the model was fitted on other images or ratings than the folder now holds."""
        if "data" in model.study and self.plan.exists() and self.ratings.exists():
            return bool(model.study["data"] != self.data_digest)
        if not (self.ratings.exists() and self.predictions(model.fit).exists()):
            return False
        # Without a digest, the model's own summary of the ratings has to match them.
        predicted = read_by_face(self.predictions(model.fit))
        rated = self.means.reindex_like(predicted).astype(float)
        now = [(rated[t].mean(), rated[t].corr(predicted[t])) for t in model.traits]
        then = [(summary.mean, summary.scores["cv_pearson"]) for summary in model.summaries]
        return not np.allclose(now, then, atol=1e-6)

    @cached_property
    def fits(self) -> list[str]:
        """The names of the last run's fits."""
        if not self.metrics.exists():
            return list(read_json(self.tracked)["fits"])
        return list(read_table(self.metrics)["features"].unique())


def study_of(file: Path) -> StudyFolder | None:
    """The results folder that a model file lies in, if it does."""
    folders = (StudyFolder(parent) for parent in file.resolve().parents[1:3])
    own = (folder for folder in folders if folder.model("").parent in file.resolve().parents)
    return next((folder for folder in own if folder.faces.exists()), None)


def find_study(folder: Path) -> StudyFolder:
    """A finished study, given its own results folder or the one above it."""
    if Layout(folder).metrics.exists():
        return StudyFolder(folder)
    studies = [table.parent for table in in_every_study(folder, lambda study: study.metrics)]
    if not studies:
        raise SocialcoreError(f"{folder} holds no metrics.csv. Run the workflow first.")
    if len(studies) > 1:
        names = ", ".join(map(str, studies))
        raise SocialcoreError(f"{folder} holds several studies. Name one of {names}.")
    return StudyFolder(studies[0])

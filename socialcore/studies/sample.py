"""A study as a fit sees it: the faces in use, their ratings, who is who, and their features."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from socialcore.common.arrays import Floats, Indices, Mask
from socialcore.common.recipe import Recipe
from socialcore.features.matrix import FeatureMatrix
from socialcore.models.splits import assign_folds
from socialcore.studies.identity import number_people
from socialcore.studies.info import StudyInfo


class Sample(ABC):
    """The workflow reads one from a results folder, and `socialcore.fit` makes one in memory."""

    study: StudyInfo
    listed: pd.DataFrame
    """Every image and rated id, with its status: the table faces.csv."""
    means: pd.DataFrame
    """(rated faces, traits): the table ratings.csv."""
    persons: pd.DataFrame
    """`face`, `person`, `in_omi` and `thumbprint`, for each face in use."""
    planned: dict[str, Any]
    """Each image's checksum and shard, as `make_plan` gives them."""
    data_digest: str
    """A digest of the images, their ids and the ratings."""

    @abstractmethod
    def recipe_of(self, features: str) -> Recipe:
        """The resolved recipe of a feature set."""

    @abstractmethod
    def features_of(self, features: str) -> FeatureMatrix:
        """A feature set's matrix of the faces in use, with the recipe that made it."""

    def matrix_of(self, features: str) -> Floats:
        return self.features_of(features).matrix

    @cached_property
    def used(self) -> pd.DataFrame:
        """The faces in use, indexed by id, in the order of every matrix and table."""
        return self.listed[self.listed["status"] == "ok"].set_index("face")

    @cached_property
    def rated(self) -> pd.DataFrame:
        """(faces in use, traits) mean ratings."""
        return self.means.reindex(self.used.index)

    @cached_property
    def people(self) -> Indices:
        """A number for each face's person. Copies and look-alikes count as one."""
        return np.asarray(self.persons.set_index("face")["person"][self.used.index])

    @cached_property
    def in_omi(self) -> Mask:
        """Which faces are OMI's, whose ratings the shipped models have seen."""
        return np.asarray(self.persons.set_index("face")["in_omi"][self.used.index], bool)

    @cached_property
    def members(self) -> pd.Index:
        """In a pool, each face's own study."""
        return self.used.index.str.partition("/").get_level_values(0)

    @property
    def about(self) -> dict[str, Any]:
        """What a model or an editor records of the study."""
        return self.study.for_models | {"data": self.data_digest}

    def deal_folds(self, seed: int) -> pd.Series:
        """Each face's fold. All rated images are dealt, so leaving one out moves no other."""
        table = self.listed[~self.listed["status"].isin(["no image", "no rating"])]
        people = pd.Series(number_people(table["identity"]), table["face"])
        joined = people[self.used.index].groupby(self.people).transform("min")
        people = people.map(dict(zip(people[joined.index], joined, strict=True))).fillna(people)
        return pd.Series(assign_folds(people.to_numpy(), seed), people.index)[self.used.index]

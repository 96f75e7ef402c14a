"""Photos and studies that have no results folder, with the workflow's caches behind them."""

import hashlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from socialcore.common.arrays import Floats
from socialcore.common.errors import SocialcoreError
from socialcore.common.files import can_write, digest
from socialcore.common.recipe import Recipe
from socialcore.common.settings import Config
from socialcore.common.tables import to_csv
from socialcore.features.matrix import FeatureMatrix
from socialcore.features.resolve import resolve
from socialcore.studies.identities import group_faces
from socialcore.studies.images import StudyImages
from socialcore.studies.info import StudyInfo
from socialcore.studies.layout import Layout
from socialcore.studies.lock import hold_caches
from socialcore.studies.plan import make_plan
from socialcore.studies.sample import Sample
from socialcore.studies.study import Study


@contextmanager
def cached_images(
    study: StudyInfo, matches: pd.DataFrame, results: str | None
) -> Iterator[StudyImages]:
    """The images of `matches` with their faces found, cached in the folder `results`.

    Without a folder that can be written to, the cache lasts only as long as the block.
    """
    with TemporaryDirectory() as scratch:
        folder = Path(results or scratch).expanduser().absolute()
        layout = Layout((folder if can_write(folder) else Path(scratch)) / "_python")
        with hold_caches(layout):
            images = StudyImages(layout, make_plan(study, matches, shard_size=len(matches) + 1))
            images.store.fill(list(images.images.values()), "Finding faces")
            yield images


def feature_set(name: str, known: Mapping[str, Recipe]) -> Recipe:
    """The resolved recipe of the feature set that has this name."""
    if name not in known:
        raise SocialcoreError(f"There is no feature set {name!r}. Choose from {', '.join(known)}.")
    return resolve(known[name])


class MemorySample(Sample):
    """A study whose features are computed, or read from the cache, as a fit asks for them."""

    def __init__(self, study: Study, images: StudyImages, config: Config) -> None:
        self._images, self._config = images, config
        self._matrices: dict[str, Floats] = {}
        self.study, self.means, self.planned = study.info, study.means, images.plan
        ratings = hashlib.sha256(to_csv(study.means.reset_index()).encode()).hexdigest()
        self.data_digest = digest([self.planned["digests"]["all"], ratings])
        self.listed = images.listing()
        self.persons = group_faces(self, images)[0]

    def recipe_of(self, features: str) -> Recipe:
        return feature_set(features, self._config.feature_sets)

    def features_of(self, features: str) -> FeatureMatrix:
        ids, recipe = list(self.used.index), self.recipe_of(features)
        if features not in self._matrices:
            device = self._config.device
            self._matrices[features] = self._images.matrix(features, recipe, device, ids)
        return FeatureMatrix(ids, self._matrices[features], recipe)

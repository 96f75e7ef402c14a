"""Building a study's feature matrices."""

from socialcore.common.files import write_json, write_text
from socialcore.common.recipe import Recipe
from socialcore.features.geometry import NAMES
from socialcore.features.resolve import prefetch_weights, resolve
from socialcore.studies.caches import features_key, prune
from socialcore.studies.folder import StudyFolder
from socialcore.studies.images import StudyImages


def resolve_recipe(folder: StudyFolder, features: str, settings: Recipe) -> None:
    """Pin a feature set's network before any job uses it."""
    prefetch_weights(recipe := resolve(settings))
    write_json(folder.recipe(features), recipe.to_json())


def extract_features(folder: StudyFolder, features: str, shard: str, device: str) -> None:
    images, recipe = StudyImages(folder), folder.recipe_of(features)
    store = images.extract(features, recipe, device, images.shard(shard))
    write_text(folder.feature_shard(features, shard), store.folder.name)


def gather_features(folder: StudyFolder, features: str, device: str) -> None:
    ids, recipe = list(folder.used.index), folder.recipe_of(features)
    names = NAMES if recipe.kind == "geometry" else None
    StudyImages(folder).gather(features, recipe, device, ids, names)
    prune(folder, features_key(recipe))

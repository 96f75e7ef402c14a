"""Building a study's feature matrices."""

import importlib
from pathlib import Path

from socialcore.features.extractors import module_of
from socialcore.features.matrix import write_matrix
from socialcore.features.recipe import Recipe
from socialcore.features.store import FeatureStore
from socialcore.files import digest, read_json, write_text
from socialcore.steps.planned import PlannedStudy


def extract_features(
    plan: Path, recipe: Path, shard: str, code: str, device: str, done: Path
) -> None:
    study = PlannedStudy(plan)
    images = study.shard(shard)
    _store(study, recipe, code, device).fill(images, f"{recipe.stem}, shard {shard}")
    write_text(done, f"{len(images)} images\n")


def gather_features(plan: Path, recipe: Path, code: str, device: str, matrix: Path) -> None:
    study = PlannedStudy(plan)
    store = _store(study, recipe, code, device)
    used = {f: image for f, image in study.images.items() if study.store.outcome(image)[0] == "ok"}
    store.fill(list(used.values()), recipe.stem)  # a no-op, unless the cache was deleted
    kind = store.recipe.kind
    names = importlib.import_module(module_of(kind)).NAMES if kind == "geometry" else None
    write_matrix(matrix, list(used), store.vectors(used.values()), store.recipe, names)
    study.prune(store.folder)


def _store(study: PlannedStudy, recipe: Path, code: str, device: str) -> FeatureStore:
    settings = read_json(recipe)
    folder = study.cache(f"features-{recipe.stem}", digest([settings, code]))
    return FeatureStore(folder, Recipe(**settings), study.store, device)

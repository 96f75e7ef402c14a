"""Pinning a recipe to exact weights, and finding those weights again."""

import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from huggingface_hub.errors import EntryNotFoundError, HfHubHTTPError

from socialcore.common.errors import SocialcoreError
from socialcore.common.files import digest, file_digest, list_files, read_json
from socialcore.common.recipe import Recipe
from socialcore.features.catalogue import IMAGENET_MEAN, IMAGENET_STD, HubWeights, network_of
from socialcore.features.hub import hub_errors, hub_file, tower_file


def resolve(recipe: Recipe) -> Recipe:
    """Fill in all that could change under the recipe: revision, preprocessing and checksums."""
    if recipe.kind != "network":
        return recipe
    if recipe.network is None or recipe.layer is None:
        raise SocialcoreError("A network's feature set needs both `network` and `layer`.")
    weights, tuned = _existing(recipe.weights), _existing(recipe.tuned)
    files = {"weights": weights, "tuned": tuned}
    checksums = {role: file_digest(Path(file)) for role, file in files.items() if file}
    recipe = replace(recipe, weights=weights, tuned=tuned, sha256=checksums or None)
    return recipe if network_of(recipe.network).builder else _resolve_hub(recipe)


def _existing(file: str | None) -> str | None:
    if file is None:
        return None
    path = Path(file).expanduser().absolute()
    if not path.is_file():
        raise SocialcoreError(f"The weights file {path} does not exist. Correct it in the config.")
    return str(path)


def _resolve_hub(recipe: Recipe) -> Recipe:
    name, settings = str(recipe.network), "preprocessor_config.json"
    with hub_errors(name):
        if Path(name).is_dir():
            file = Path(name).absolute() / settings
            checksums = (recipe.sha256 or {}) | {"network": _folder_digest(file.parent)}
            recipe = replace(recipe, network=str(file.parent), sha256=checksums)
        else:
            file = hub_file(name, settings, recipe.revision)
            recipe = replace(recipe, revision=file.parent.name)
        preprocessing = read_json(file)
    size = preprocessing.get("crop_size") or preprocessing.get("size") or 224
    return replace(
        recipe,
        size=recipe.size or (min(filter(None, size.values())) if isinstance(size, dict) else size),
        mean=recipe.mean or preprocessing.get("image_mean") or list(IMAGENET_MEAN),
        std=recipe.std or preprocessing.get("image_std") or list(IMAGENET_STD),
    )


def _folder_digest(folder: Path) -> str:
    return digest({file.name: file_digest(file) for file in list_files(folder)})


def check_folder(recipe: Recipe) -> None:
    """Raise if a network that was given as a folder has changed since the model was fitted."""
    expected = (recipe.sha256 or {}).get("network")
    if expected and expected != _folder_digest(Path(str(recipe.network))):
        raise SocialcoreError(
            f"The network in {recipe.network} is missing, or has changed since this model was "
            "fitted. Put it back, or run the workflow again."
        )


def prefetch_weights(recipe: Recipe) -> None:
    """Download a hub network ahead of the jobs, since a cluster's nodes may be offline."""
    name, revision = str(recipe.network), recipe.revision
    if (published := network_of(name).hub_weights) and not recipe.weights:
        published_file(published)
    with hub_errors(name):
        if revision and network_of(name).image_tower:
            tower_file(name, revision)
        elif revision:
            with suppress(EntryNotFoundError, HfHubHTTPError):  # other layouts load on first use
                hub_file(name, "config.json", revision)
                hub_file(name, "model.safetensors", revision)


def published_file(weights: HubWeights) -> Path:
    """Return the file of a catalogue network's weights, which is downloaded on first use."""
    from torch.hub import get_dir

    if (theirs := Path(get_dir(), "checkpoints", weights.same_as)).is_file():
        return theirs
    with hub_errors(weights.repository):
        file = hub_file(weights.repository, "model.safetensors", weights.revision)
    if file_digest(file) != weights.sha256:
        raise SocialcoreError(f"{file} has the wrong checksum. Delete {file.resolve()}, and rerun.")
    return file


def locate_weights(recipe: Recipe, role: str) -> Path:
    """Return the recipe's `weights` or `tuned` file: as recorded, or under $SOCIALCORE_WEIGHTS."""
    recorded = Path(getattr(recipe, role))
    folders = [recorded.parent, Path(os.environ.get("SOCIALCORE_WEIGHTS", recorded.parent))]
    expected = (recipe.sha256 or {}).get(role)
    for path in (folder / recorded.name for folder in folders):
        if path.is_file() and expected in (None, file_digest(path)):
            return path
    raise SocialcoreError(
        f"The weights file {recorded} is missing or has changed (SHA-256 {expected}). "
        "Put it back, or in a folder named by $SOCIALCORE_WEIGHTS."
    )

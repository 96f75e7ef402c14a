"""Pinning a feature set's network before any job uses it."""

from contextlib import suppress
from pathlib import Path

from socialcore.features.recipe import Recipe
from socialcore.features.resolve import resolve
from socialcore.files import write_json


def resolve_recipe(settings: Recipe, recipe: Path) -> None:
    resolved = resolve(settings)
    if resolved.network and resolved.revision:
        from huggingface_hub import errors, hf_hub_download

        # Fetched here, since a cluster's nodes may be offline. Other layouts load on first use.
        for file in ("config.json", "model.safetensors"):
            with suppress(errors.EntryNotFoundError, errors.HfHubHTTPError):
                hf_hub_download(resolved.network, file, revision=resolved.revision)
    write_json(recipe, resolved.to_json())

"""The model file: an .npz of plain arrays and one JSON text. Reading it runs no code."""

import json
import zipfile
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from socialcore.common.arrays import Floats
from socialcore.common.errors import SocialcoreError
from socialcore.common.files import atomic
from socialcore.common.recipe import Recipe
from socialcore.faces.frame import FRAME, PREPARATION
from socialcore.models.heads import Curves, Sharing
from socialcore.models.model import FeatureBlock, FittedModel, Lexicon, TraitSummary

FORMAT_VERSION = 3
ONLY = ".traits"
"""A JSON list beside a model's file, under this suffix, narrows the model to those traits."""
MAX_BYTES = 4 * 1024**3


def write_model(path: Path, model: FittedModel, mixing: Floats | None = None) -> None:
    """Write the model's file, whole or not at all.

    With `mixing`, the file is that of `model.mixed(mixing)`, in far less room.
    """
    about = {
        "fit": model.fit,
        "study": model.study,
        "frame": FRAME,
        "preparation": PREPARATION,
        "traits": [asdict(summary) for summary in model.summaries],
        "derived": [asdict(summary) for summary in model.derived],
        "features": [
            {"name": block.name, "recipe": block.recipe.to_json(), "reach": block.reach}
            for block in model.blocks
        ],
        "shared_columns": [columns.tolist() for columns, _ in model.sharing],
    }
    arrays: dict[str, Any] = {"intercepts": model.intercepts}
    for index, block in enumerate(model.blocks):
        is_round = mixing is not None and (np.float16(block.weights) == block.weights).all()
        arrays[f"weights_{index}"] = block.weights.astype(np.float16 if is_round else np.float32)
        arrays[f"centre_{index}"] = block.centre.astype(np.float32)
    if model.photos is not None:
        arrays["photos"] = np.sort(model.photos)
    if model.thumbprints:
        arrays["thumbprints"] = np.array(sorted(model.thumbprints), "S")
    if model.lexicon:
        arrays |= {f"lexicon_{k}": v.astype(np.float16) for k, v in vars(model.lexicon).items()}
    if mixing is not None:
        arrays["mixing"] = mixing
    if model.curves:
        arrays |= {f"curve_{name}": array for name, array in vars(model.curves).items()}
    for index, (_, sharing) in enumerate(model.sharing):
        arrays |= {f"sharing_{index}_{name}": array for name, array in vars(sharing).items()}
    save = np.savez if mixing is None else np.savez_compressed
    with atomic(path) as scratch, scratch.open("wb") as stream:
        save(stream, format_version=FORMAT_VERSION, about=json.dumps(about), **arrays)


def read_model(path: Path) -> FittedModel:
    """Read a model file of any released format."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise SocialcoreError(f"{path} unpacks to more than the limit of 4 GB.")
        with np.load(path, allow_pickle=False) as stored:
            if (version := int(stored["format_version"])) > FORMAT_VERSION:
                raise SocialcoreError(
                    f"{path} has model format version {version}, and this socialcore reads up to "
                    f"version {FORMAT_VERSION}. Upgrade socialcore."
                )
            model, only = _parse(stored, path), Path(path).with_suffix(ONLY)
        return model.select(json.loads(only.read_bytes())) if only.is_file() else model
    except (zipfile.BadZipFile, KeyError, ValueError, TypeError, EOFError) as error:
        raise SocialcoreError(f"{path} is not a whole socialcore model file ({error}).") from error


def _parse(stored: Any, path: Path) -> FittedModel:
    about = json.loads(str(stored["about"]))
    # Version 1 records no preparation, since there was only this one.
    theirs = about.get("preparation", PREPARATION)
    if (
        about["frame"] != FRAME
        or {**theirs, "crops": PREPARATION["crops"] | theirs["crops"]} != PREPARATION
    ):
        raise SocialcoreError(f"{path} aligns faces to a frame that this socialcore lacks.")
    blocks = [
        FeatureBlock(
            entry["name"],
            _beside(Recipe.from_json(entry["recipe"]), path),
            stored[f"weights_{index}"],
            stored[f"centre_{index}"],
            entry["reach"],
        )
        for index, entry in enumerate(about["features"])
    ]
    sharing = [
        (np.array(columns), Sharing(*(stored[f"sharing_{i}_{f.name}"] for f in fields(Sharing))))
        for i, columns in enumerate(about["shared_columns"])
    ]
    bent = "curve_knots" in stored
    words = [stored.get(f"lexicon_{field.name}") for field in fields(Lexicon)]
    model = FittedModel(
        about["fit"],
        about["study"],
        [TraitSummary(**summary) for summary in about["traits"]],
        blocks,
        stored["intercepts"],
        Curves(stored["curve_knots"], stored["curve_heights"]) if bent else None,
        sharing,
        stored.get("photos"),
        np.array(stored.get("thumbprints", []), str).tolist(),
        derived=[TraitSummary(**summary) for summary in about.get("derived", [])],
        lexicon=None if words[0] is None else Lexicon(*(array.astype(float) for array in words)),
    )
    return model.mixed(stored["mixing"]) if "mixing" in stored else model


def _beside(recipe: Recipe, model: Path) -> Recipe:
    """The recipe, with weights that have moved found beside the model or in networks/."""
    folders = [model.parent, *(parent / "networks" for parent in model.absolute().parents[1:3])]

    def find(file: str | None) -> str | None:
        if file is None or Path(file).exists():
            return file
        moved = (folder / Path(file).name for folder in folders)
        return next((str(path) for path in moved if path.exists()), file)

    return replace(recipe, weights=find(recipe.weights), tuned=find(recipe.tuned))

"""The model file: an .npz of plain arrays and one JSON text. Reading it runs no code.

format_version    3. A later version is refused, and every earlier one opens.
about             JSON: the study, the release, the frame, how faces are cropped and marked, each
                  feature set's recipe, and each trait's column, accuracy and summary statistics.
weights_<i>       With `intercepts`, the linear scores: the sum of features_i @ weights_i.
centre_<i>        The training faces' mean features, for the flag `unusual`.
curve_*, sharing_*  The last steps of a fusion, if it has them. Sharing needs all traits to score
                  one, and keeps a row of scores for each training face.
photos            The start of each training photo's checksum.
thumbprints       256 bits of each training photo, which survive resizing and compression.
fingerprints      1,024 bits of each training face, which also survive cropping and editing.
mixing, lexicon_*   In a ready model, the matrix that gives the weights of all its traits, and what
                  a trait in words needs.

Each trait's file is a job of its own, so this imports nothing heavier than NumPy.
"""

import json
import zipfile
from dataclasses import asdict, replace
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


def write_model(path: Path, model: FittedModel) -> None:
    """Write the model's file, whole or not at all. The same model gives the same bytes."""
    with atomic(path) as scratch, scratch.open("wb") as stream:
        np.savez(stream, **arrays_of(model))


def arrays_of(model: FittedModel) -> dict[str, Any]:
    """Return the arrays of the model's file, by name."""
    about = {
        "fit": model.fit,
        "study": model.study,
        "frame": FRAME,
        "preparation": PREPARATION,
        "traits": list(map(asdict, model.summaries)),
        "derived": list(map(asdict, model.derived)),
        "features": [
            {"name": block.name, "recipe": block.recipe.to_json(), "reach": block.reach}
            for block in model.blocks
        ],
        "shared_columns": [columns.tolist() for columns, _ in model.sharing],
    }
    arrays: dict[str, Any] = {
        "format_version": FORMAT_VERSION,
        "about": json.dumps(about),
        "intercepts": model.intercepts,
    }
    for index, block in enumerate(model.blocks):
        arrays[f"weights_{index}"] = block.weights.astype(np.float32)
        arrays[f"centre_{index}"] = block.centre.astype(np.float32)
    if model.photos is not None:
        arrays["photos"] = np.sort(model.photos)
    if model.thumbprints:
        arrays["thumbprints"] = np.array(sorted(model.thumbprints), "S")
    if model.fingerprints:
        arrays["fingerprints"] = np.array(
            [bytearray.fromhex(bits) for bits in sorted(model.fingerprints)]
        )
    arrays |= _flatten(model.lexicon, "lexicon_", np.float16) | _flatten(model.curves, "curve_")
    for index, (_, sharing) in enumerate(model.sharing):
        arrays |= _flatten(sharing, f"sharing_{index}_")
    return arrays


def _flatten(part: object, prefix: str, dtype: type = float) -> dict[str, Floats]:
    """Return the arrays of a part of a model, if it has that part, with their names prefixed."""
    return {prefix + name: a.astype(dtype) for name, a in vars(part).items()} if part else {}


def _fields(stored: Any, prefix: str) -> dict[str, Floats]:
    """Return the stored arrays whose names have this prefix, by the rest of the name."""
    names = (name for name in stored if name.startswith(prefix))
    return {name.removeprefix(prefix): stored[name].astype(float) for name in names}


def read_model(path: Path) -> FittedModel:
    """Return the model in a file of any released format."""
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
            model = _parse(stored, path)
        only = Path(path).with_suffix(ONLY)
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
        raise SocialcoreError(
            f"{path} aligns faces to a frame that this version of socialcore does not have. "
            "Upgrade socialcore."
        )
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
        (np.array(columns), Sharing(**_fields(stored, f"sharing_{index}_")))
        for index, columns in enumerate(about["shared_columns"])
    ]
    curves = _fields(stored, "curve_")
    lexicon = _fields(stored, "lexicon_")
    model = FittedModel(
        about["fit"],
        about["study"],
        [TraitSummary(**summary) for summary in about["traits"]],
        blocks,
        stored["intercepts"],
        Curves(**curves) if curves else None,
        sharing,
        stored.get("photos"),
        np.array(stored.get("thumbprints", []), str).tolist(),
        derived=[TraitSummary(**summary) for summary in about.get("derived", [])],
        lexicon=Lexicon(**lexicon) if lexicon else None,
        fingerprints=[bits.tobytes().hex() for bits in stored.get("fingerprints", [])],
    )
    # A ready model stores its derived traits as mixes of its columns, in far less room.
    return model.mixed(stored["mixing"]) if "mixing" in stored else model


def _beside(recipe: Recipe, model: Path) -> Recipe:
    """Return the recipe, with weights that have moved found beside the model or in networks/."""
    folders = [model.parent, *(parent / "networks" for parent in model.absolute().parents[1:3])]

    def find(file: str | None) -> str | None:
        if file is None or Path(file).exists():
            return file
        moved = (folder / Path(file).name for folder in folders)
        return next((str(path) for path in moved if path.exists()), file)

    return replace(recipe, weights=find(recipe.weights), tuned=find(recipe.tuned))

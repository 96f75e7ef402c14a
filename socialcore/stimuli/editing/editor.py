"""The editor: how a study's faces differ along each trait, and its file, editor.npz."""

import json
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from socialcore.arrays import Floats
from socialcore.errors import SocialcoreError
from socialcore.faces.frame import FRAME
from socialcore.faces.warp import SIDE
from socialcore.files import atomic

FORMAT_VERSION = 1
_LEVELS = 127


@dataclass(frozen=True)
class Editor:
    """How the study's faces differ, on average, for each standard deviation of each trait."""

    study: dict[str, Any]
    """The study's name, licence and so on, as a model records them."""
    notice: str
    traits: list[str]
    correlations: Floats
    """(traits, traits) between the mean ratings."""
    mean_shape: Floats
    """(68, 2) in pixels of the frame."""
    shapes: Floats
    """(traits, 68, 2) landmark movements."""
    appearances: Floats
    """(traits, SIDE, SIDE, 4) changes in log RGB and log texture, on the mean shape's skin."""

    def select(self, traits: Sequence[str]) -> "Editor":
        """Return the editor of these traits alone, in this order."""
        if unknown := [trait for trait in traits if trait not in self.traits]:
            raise SocialcoreError(
                f"The editor has no trait {unknown[0]!r}. It has {', '.join(self.traits)}."
            )
        rows = [self.traits.index(trait) for trait in traits]
        return replace(
            self,
            traits=list(traits),
            correlations=self.correlations[np.ix_(rows, rows)].astype(float),
            shapes=self.shapes[rows],
            appearances=self.appearances[rows],
        )


def write_editor(path: Path, editor: Editor) -> None:
    about = {"study": editor.study, "notice": editor.notice, "traits": editor.traits}
    steps = np.abs(editor.appearances).max(axis=(1, 2), keepdims=True).clip(1e-9) / _LEVELS
    with atomic(path) as scratch:
        np.savez_compressed(
            scratch,
            format_version=FORMAT_VERSION,
            about=json.dumps(about | {"frame": FRAME}),
            correlations=editor.correlations.astype(np.float32),
            mean_shape=editor.mean_shape.astype(np.float32),
            shapes=editor.shapes.astype(np.float32),
            appearances=(editor.appearances / steps).round().astype(np.int8),
            appearance_steps=steps.astype(np.float32),
        )


def read_editor(path: Path) -> Editor:
    try:
        with path.open("rb") as stream, np.lib.npyio.NpzFile(stream) as stored:
            if (version := int(stored["format_version"])) > FORMAT_VERSION:
                raise SocialcoreError(f"{path} has format version {version}. Upgrade socialcore.")
            about = json.loads(str(stored["about"]))
            appearances = stored["appearances"] * stored["appearance_steps"]
            if about.pop("frame") != FRAME or appearances.shape[1:] != (SIDE, SIDE, 4):
                raise SocialcoreError(f"{path} aligns faces to a frame that this socialcore lacks.")
            about |= {name: stored[name] for name in ("correlations", "mean_shape", "shapes")}
            return Editor(**about, appearances=appearances)
    except (zipfile.BadZipFile, KeyError, ValueError, TypeError, EOFError) as error:
        raise SocialcoreError(
            f"{path} is not a whole editor file. The workflow writes one as "
            "<results>/<study>/editor.npz."
        ) from error

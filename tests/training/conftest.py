"""A tiny simulated study, laid out as the workflow leaves it, and a network with random weights."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from socialcore.faces.frame import ANCHORS, FRAME_SIZE, Face
from socialcore.features.matrix import write_matrix
from socialcore.features.network import Extractor
from socialcore.features.recipe import Recipe
from socialcore.features.resolve import resolve
from socialcore.files import write_json
from socialcore.regression.splits import assign_folds
from socialcore.steps.planned import PlannedStudy
from socialcore.tables import write_table
from socialcore.training.scratch import new_network
from socialcore.training.states import write_state


@dataclass(frozen=True)
class Study:
    folder: Path
    faces: list[Face]
    recipe: Recipe

    @property
    def files(self):
        return {
            "plan": self.folder / "plan.json",
            "faces": self.folder / "faces.csv",
            "ratings": self.folder / "ratings.csv",
        }


@pytest.fixture(scope="session")
def study(tmp_path_factory):
    """Its "faces" are patches of colour, and the ratings follow two of the colours."""
    folder, rng, count = tmp_path_factory.mktemp("study"), np.random.default_rng(0), 50
    colours, ids = rng.integers(0, 256, (count, 2, 2, 3), np.uint8), list(map(str, range(count)))
    side, points = FRAME_SIZE // 2, np.resize(ANCHORS * FRAME_SIZE, (68, 2))
    faces = [Face(c.repeat(side, 0).repeat(side, 1), points, np.eye(2, 3)) for c in colours]
    rows = [{"face": i, "file": i, "sha256": i, "status": "ok", "identity": ""} for i in ids]
    write_json(folder / "plan.json", {"folder": str(folder), "rows": rows})
    store = PlannedStudy(folder / "plan.json").store.folder
    store.mkdir(parents=True)
    for name, face in zip(ids, faces, strict=True):
        np.savez(store / f"{name}.npz", status="ok", count=1, **vars(face))
    write_table(folder / "faces.csv", pd.DataFrame(rows))
    ratings = {"red": colours[:, 0, 0, 0] / 32, "$blue$": colours[:, 1, 1, 2] / 32}
    write_table(folder / "ratings.csv", pd.DataFrame({"face": ids, **ratings}))
    folds = assign_folds(np.arange(count)) % 3
    write_table(folder / "folds.csv", pd.DataFrame({"face": ids, "fold": folds}))
    about = dict.fromkeys(("source", "scale", "citation", "licence"))
    write_json(folder / "study.json", about | {"name": "tiny", "title": "Tiny", "simulated": True})
    write_state(folder / "random.safetensors", new_network("siamese", 0).state_dict())
    weights = str(folder / "random.safetensors")
    recipe = resolve(Recipe(network="siamese", layer="conv2", pool=4, weights=weights))
    write_matrix(folder / "net.npz", ids, next(Extractor(recipe, "cpu")([faces])), recipe)
    return Study(folder, faces, recipe)

"""A tiny simulated study, laid out as the workflow leaves it, and a network with random weights."""

import shutil
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
import torch
from socialcore.studies.folder import StudyFolder

from socialcore.common.files import write_json
from socialcore.common.recipe import Recipe
from socialcore.common.tables import write_table
from socialcore.faces.frame import ANCHORS, FRAME_SIZE, Face
from socialcore.faces.store import packed
from socialcore.features.loading import write_state
from socialcore.features.matrix import write_matrix
from socialcore.features.network import Extractor
from socialcore.features.resolve import resolve
from socialcore.models.splits import assign_folds
from socialcore.paper.scratch import new_network
from socialcore.studies.images import StudyImages


@dataclass(frozen=True)
class Study:
    folder: StudyFolder
    faces: list[Face]
    recipe: Recipe

    def copy(self, results):
        shutil.copytree(self.folder.root.parent, results, dirs_exist_ok=True)
        return StudyFolder(results / "tiny")


@pytest.fixture(scope="session")
def study(tmp_path_factory):
    """Its "faces" are patches of colour, and the ratings follow two of the colours."""
    folder = StudyFolder(tmp_path_factory.mktemp("results") / "tiny")
    rng, count = np.random.default_rng(0), 50
    colours, ids = rng.integers(0, 256, (count, 2, 2, 3), np.uint8), list(map(str, range(count)))
    side, points = FRAME_SIZE // 2, np.resize(ANCHORS * FRAME_SIZE, (68, 2))
    faces = [Face(c.repeat(side, 0).repeat(side, 1), points, np.eye(2, 3)) for c in colours]
    rows = [{"face": i, "file": i, "sha256": i, "status": "ok", "identity": ""} for i in ids]
    write_json(folder.plan, {"folder": "", "rows": rows, "digests": {"all": ""}})
    write_table(
        folder.identities, pd.DataFrame({"face": ids, "person": range(count), "in_omi": False})
    )
    store = StudyImages(folder).store.folder
    store.mkdir(parents=True)
    for name, face in zip(ids, faces, strict=True):
        np.savez(store / f"{name}.npz", status="ok", count=1, flags="", **packed(face))
    write_table(folder.faces, pd.DataFrame(rows))
    ratings = {"red": colours[:, 0, 0, 0] / 32, "$blue$": colours[:, 1, 1, 2] / 32}
    write_table(folder.ratings, pd.DataFrame({"face": ids, **ratings}))
    folds = assign_folds(np.arange(count)) % 3
    write_table(folder.folds, pd.DataFrame({"face": ids, "fold": folds}))
    write_json(folder.info, {"name": "tiny", "title": "Tiny", "simulated": True})
    write_state(folder.weights("random"), new_network("siamese", 0).state_dict())
    weights = str(folder.weights("random"))
    recipe = resolve(Recipe(network="siamese", layer="conv2", pool=4, weights=weights))
    write_matrix(folder.features("net"), ids, next(Extractor(recipe, "cpu")([faces])), recipe)
    return Study(folder, faces, recipe)


@pytest.fixture
def scarce(monkeypatch):
    """Makes a method run out of memory on more than `most` faces. Returns the sizes it refused."""

    def limit(owner, name, most):
        real, refused = getattr(owner, name), []

        def stand_in(self, batch, *rest):
            if len(batch) > most:
                refused.append(len(batch))
                raise torch.OutOfMemoryError
            return real(self, batch, *rest)

        monkeypatch.setattr(owner, name, stand_in)
        return refused

    return limit

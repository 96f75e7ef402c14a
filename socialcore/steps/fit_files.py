"""What every kind of fit reads, and the files that it leaves."""

import io
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from socialcore.analysis.resampling import number_people
from socialcore.arrays import Floats, Indices
from socialcore.config.names import slugs
from socialcore.errors import SocialcoreError
from socialcore.features.matrix import read_matrix
from socialcore.features.recipe import Recipe
from socialcore.files import atomic, write_json
from socialcore.models.file import write_model
from socialcore.models.model import FittedModel
from socialcore.models.wording import citations, describe_fit
from socialcore.regression.evaluation import Problem
from socialcore.regression.kernels import Design
from socialcore.regression.splits import FOLDS
from socialcore.tables import read_by_face, read_table, write_table

MIN_PEOPLE = 12


def used_faces(faces: Path) -> tuple[list[str], Indices]:
    """The ids in use, in the order of every feature matrix, and a number for each one's person."""
    table = read_table(faces)
    used = table[table["status"] == "ok"]
    return used["face"].tolist(), number_people(used["identity"])


def load_problem(
    faces: Path, ratings: Path, features: Sequence[Path], label: str
) -> tuple[Problem, pd.DataFrame, dict[str, Recipe]]:
    """The arrays to fit, the used faces' ratings by name, and each feature set's recipe."""
    ids, people = used_faces(faces)
    rated = read_by_face(ratings).loc[ids]
    for trait, column in rated.items():
        if (count := len(np.unique(people[column.notna()]))) < MIN_PEOPLE:
            raise SocialcoreError(
                f"Only {count} people with a usable image are rated on {trait!r}: too few to fit. "
                f"See {faces}, or leave the trait out with the study's `traits`."
            )
    matrices = {path.stem: read_matrix(path) for path in features}
    if stale := [name for name, matrix in matrices.items() if matrix.faces != ids]:
        raise SocialcoreError(f"features/{stale[0]}.npz is of other faces. Delete it and rerun.")
    designs = [Design(m.matrix, m.recipe.standardise) for m in matrices.values()]
    recipes = {name: matrix.recipe for name, matrix in matrices.items()}
    return Problem(designs, rated.to_numpy(), people, label), rated, recipes


def read_folds(folds: Path) -> Indices:
    return np.asarray(read_table(folds)["fold"])


@dataclass(frozen=True)
class FitFiles:
    model: Path
    trait_models: Path
    predictions: Path
    scores: Path
    description: Path

    def write(
        self, model: FittedModel, method: str, held_out: tuple[pd.DataFrame, Floats, pd.DataFrame]
    ) -> None:
        """`held_out` is the ratings, their out-of-fold predictions and the score table."""
        rated, predicted, scores = held_out
        with atomic(self.model) as scratch:
            write_model(scratch, model)
        with atomic(self.trait_models) as scratch, zipfile.ZipFile(scratch, "w") as archive:
            for trait, slug in slugs(model.traits).items():
                single = io.BytesIO()
                write_model(single, model.select([trait]))
                archive.writestr(zipfile.ZipInfo(f"{slug}.npz"), single.getvalue())
        table = pd.DataFrame(predicted, index=rated.index, columns=rated.columns)
        write_table(self.predictions, table.reset_index())
        table = scores.reset_index()
        table.insert(0, "features", model.fit)
        write_table(self.scores, table.assign(simulated=model.study["simulated"]))
        about = {
            "name": model.fit,
            "method": method,
            "description": describe_fit(model, method),
            "citations": citations(model),
            "repeats": int(scores["repeats"].max()) or None,
            "folds": FOLDS,
        }
        write_json(self.description, about)

"""What goes with each trait in a study: its extreme faces, and the measures that follow it."""

from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np
import pandas as pd

from socialcore.common.arrays import Floats, Pixels
from socialcore.common.progress import track
from socialcore.faces.frame import Face
from socialcore.faces.warp import Spline, halve
from socialcore.features import geometry, pairs

MEASURES = geometry.NAMES[len(pairs.NAMES) :]


def extremes(ratings: pd.Series, most: int) -> tuple[list[str], list[str]]:
    """The ids of the lowest and of the highest rated: `most` each, or a fifth if that is fewer."""
    ordered = ratings.dropna().sort_values(kind="stable").index.tolist()
    count = max(1, min(most, len(ordered) // 5))
    return ordered[:count], ordered[-count:]


def average_face(faces: Iterable[Face]) -> Pixels:
    """The (SIDE, SIDE, 3) mean picture of faces, warped to their mean shape to keep it sharp."""
    faces = list(faces)
    spline = Spline(np.mean([face.landmarks for face in faces], axis=0))
    mean = np.mean([spline.pull(halve(face.pixels), face.landmarks) for face in faces], axis=0)
    return np.asarray(mean.round(), np.uint8)


def average_extremes(
    ratings: pd.DataFrame, faces_of: Callable[[list[str]], Iterable[Face]], most: int
) -> tuple[dict[str, list[Pixels]], int]:
    """Return each trait's average of its lowest and highest faces, and the most faces in one."""
    groups = {trait: extremes(column, most) for trait, column in ratings.items()}
    averages = {
        trait: [average_face(faces_of(ids)) for ids in ends]
        for trait, ends in track(groups.items(), "Averaging faces")
    }
    return averages, max(len(lowest) for lowest, _ in groups.values())


def correlate_measures(matrix: Floats, faces: Sequence[str], ratings: pd.DataFrame) -> pd.DataFrame:
    """Each named column of the geometry `matrix` against each trait, the strongest first.

    Correlations, since a model spreads its weight over thousands of near-copies of each measure.
    """
    measures = pd.DataFrame(matrix[:, -len(MEASURES) :], faces, MEASURES, dtype=float)
    measures = measures.loc[:, measures.std() > 0]
    tables = []
    for trait, rated in ratings.items():
        r = measures.corrwith(rated).sort_values(key=np.abs, ascending=False, kind="stable")
        tables.append(pd.DataFrame({"trait": trait, "measure": r.index, "pearson": r.to_numpy()}))
    return pd.concat(tables, ignore_index=True)


def shape_table(mean_shape: Floats, shapes: Mapping[str, Floats]) -> pd.DataFrame:
    """Each landmark's mean place and its movement for one standard deviation, in frame pixels."""
    tables = [
        pd.DataFrame(np.hstack([mean_shape, change], dtype=float), columns=["x", "y", "dx", "dy"])
        for change in shapes.values()
    ]
    return pd.concat(tables, keys=shapes, names=["trait", "landmark"]).round(3).reset_index()

"""Ranking photos by a weighted mean of their scores."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from socialcore.common.errors import SocialcoreError
from socialcore.faces.saving import write_drawing
from socialcore.faces.sheets import draw_sheet
from socialcore.faces.store import FaceStore
from socialcore.models.model import FittedModel, column_of
from socialcore.scoring.finding import find_each

_Z_90 = 1.645  # half a 90% interval, in standard deviations of the error
_Z_SURE = 0.674  # a gap of this many errors has the order right three times in four
SHEET_PHOTOS = 60


def parse_weights(specs: Sequence[str], model: FittedModel) -> dict[str, float]:
    """Return each trait's weight, from `happy` or `happy=2`. A negative one prefers less."""
    weights: dict[str, float] = {}
    for spec in specs:
        name, sign, text = spec.rpartition("=")
        if not sign or spec in model.traits:
            name = spec
            text = "1"
        weight = float(pd.to_numeric(text, errors="coerce"))
        if not np.isfinite(weight):
            raise SocialcoreError(f"In {spec!r}, the weight must be a number, as in happy=2.")
        trait = name if model.is_in_words(name) else model.summary(name).name
        weights[trait] = weights.get(trait, 0) + weight
    if not any(weights.values()):
        raise SocialcoreError("At least one trait needs a weight that is not 0.")
    return weights


def rank(scores: pd.DataFrame, weights: Mapping[str, float], model: FittedModel) -> pd.DataFrame:
    """Return scored photos in order of `impression`, their weighted mean in standard deviations.

    `close_to_next` marks a photo whose lead is small beside the model's error. That error is
    measured between different people, so for photos of one person it errs on the careful side.
    """
    traits = [model.summary(trait) for trait in weights]
    columns = [column_of(trait.name) for trait in traits]
    per_point = np.divide([*weights.values()], [trait.sd for trait in traits])
    per_point /= sum(map(abs, weights.values()))
    impression = (scores[columns] - [t.mean for t in traits]).to_numpy() @ per_point
    error = np.linalg.norm(per_point * [t.order_error or t.half_width / _Z_90 for t in traits])
    order = np.argsort(-impression, kind="stable")
    impression = impression[order]
    table = scores[["file", "status", *columns]].iloc[order].reset_index(drop=True)
    places = pd.Series(table.index + 1, dtype="Int64").where(np.isfinite(impression))
    table.insert(0, "rank", places, allow_duplicates=True)
    table.insert(3, "impression", impression, allow_duplicates=True)
    lead = -np.diff(impression, append=-np.inf)
    return table.assign(close_to_next=lead < _Z_SURE * 2**0.5 * error)


def write_sheet(
    path: Path, ranked: pd.DataFrame, title: str, store: FaceStore | None = None
) -> None:
    """Draw the highest-ranked faces on a contact sheet, in order."""
    top = ranked[ranked["status"] == "ok"].head(SHEET_PHOTOS)
    faces = [face.pixels for found in find_each(top["file"], False, store) for face in found.faces]
    tiles = [cv2.resize(f, (224, 224), interpolation=cv2.INTER_AREA) for f in faces]
    labels = [
        f"{row.rank}. {Path(row.file).name}\n{row.impression:+.2f} SD"
        + (", too close to the next" if row.close_to_next else "")
        for row in top.itertuples()
    ]
    write_drawing(path, draw_sheet(tiles, labels, title, columns=6))

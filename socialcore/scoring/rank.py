"""Ranking photos by a weighted mean of their scores."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from socialcore.common.errors import SocialcoreError
from socialcore.common.files import atomic
from socialcore.faces.find import look
from socialcore.faces.sheets import draw_sheet
from socialcore.models.model import FittedModel, column_of

_Z_90 = 1.645  # half a 90% interval, in standard deviations of the error
_Z_SURE = 0.674  # a gap of this many errors has the order right three times in four
SHEET_PHOTOS = 60


def parse_weights(specs: Sequence[str], model: FittedModel) -> dict[str, float]:
    """Parse `happy` or `happy=2` into weights. A negative one prefers less of the trait."""
    weights: dict[str, float] = {}
    for spec in specs:
        name, sign, text = spec.rpartition("=")
        name, text = (name, text) if sign and spec not in model.traits else (spec, "1")
        try:
            weight = float(text)
        except ValueError:
            weight = math.nan
        if not math.isfinite(weight):
            raise SocialcoreError(f"In {spec!r}, the weight must be a number, as in happy=2.")
        trait = name if model.is_in_words(name) else model.summary(name).name
        weights[trait] = weights.get(trait, 0) + weight
    if not any(weights.values()):
        raise SocialcoreError("At least one trait needs a weight that is not 0.")
    return weights


def rank(scores: pd.DataFrame, weights: Mapping[str, float], model: FittedModel) -> pd.DataFrame:
    """Order scored photos by `impression`, their weighted mean in standard deviations.

    `close_to_next` marks a photo whose lead is small beside the model's error. That error is
    measured between different people, so for photos of one person it errs on the careful side.
    """
    traits = [model.summary(trait) for trait in weights]
    columns = [column_of(trait.name) for trait in traits]
    per_point = np.divide([*weights.values()], [trait.sd for trait in traits])
    per_point /= sum(map(abs, weights.values()))
    impression = (scores[columns] - [t.mean for t in traits]).to_numpy() @ per_point
    error = np.linalg.norm(per_point * [t.order_error or t.half_width / _Z_90 for t in traits])
    table = scores[["file", "status", *columns]].copy()
    table.insert(2, "impression", impression, allow_duplicates=True)
    order = np.argsort(-impression, kind="stable")
    table, ordered = table.iloc[order].reset_index(drop=True), impression[order]
    places = pd.Series(np.arange(len(table)) + 1, dtype="Int64").where(np.isfinite(ordered))
    table.insert(0, "rank", places, allow_duplicates=True)
    return table.assign(close_to_next=-np.diff(ordered, append=-np.inf) < _Z_SURE * 2**0.5 * error)


def write_sheet(path: Path, ranked: pd.DataFrame, title: str) -> None:
    """Draw the highest-ranked faces on a contact sheet, in order."""
    top = ranked[ranked["status"] == "ok"].head(SHEET_PHOTOS)
    faces = [face.pixels for seen in look(top["file"]) for face in seen.faces[:1]]
    tiles = [np.asarray(cv2.resize(f, (224, 224), interpolation=cv2.INTER_AREA)) for f in faces]
    labels = [
        f"{row.rank}. {Path(row.file).name}\n{row.impression:+.2f} SD"
        + (", too close to the next" if row.close_to_next else "")
        for row in top.itertuples()
    ]
    with atomic(path) as scratch:
        draw_sheet(tiles, labels, title, columns=6).save(scratch)

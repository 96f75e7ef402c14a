"""Where on a face its scores come from: hide each region, and score the face again.

That needs nothing of a model but its scores, so it covers every feature set and fit alike.
"""

from dataclasses import dataclass

import cv2
import numpy as np
import pandas as pd
from PIL import Image, ImageDraw, ImageFont

from socialcore.arrays import Floats, Indices
from socialcore.faces.frame import FRAME_SIZE, Face
from socialcore.models.model import FittedModel
from socialcore.scoring.regions import REGIONS, divide, hide
from socialcore.scoring.scorer import Scorer

UNATTRIBUTED = (
    "Each effect is the score less the score with that region hidden. Effects need not add up to "
    "the score: what no one region holds, such as overall colour or a cue that several regions "
    "repeat, is not attributed."
)
_RAISES, _LOWERS, _INK = (213, 94, 0), (0, 114, 178), (31, 41, 51)
_SIDE, _BARS, _HEAD, _FOOT = 448, 400, 56, 46  # pixels of the picture
_FAINTEST_SCALE = 0.25  # standard deviations; keeps effects that are all small from looking large


@dataclass(frozen=True)
class Explanation:
    face: Face
    model: FittedModel
    labels: Indices
    """(FRAME_SIZE, FRAME_SIZE) each pixel's region."""
    scores: Floats
    """(traits,)"""
    effects: Floats
    """(regions, traits) in points of the rating scale."""

    def table(self, trait: str) -> pd.DataFrame:
        """One row a region, the largest effect for its area first. The index is its label."""
        summary = self.model.summary(trait)
        effect = self.effects[:, self.model.traits.index(summary.name)]
        area = np.bincount(self.labels.ravel(), minlength=len(REGIONS)) / self.labels.size
        columns = {"region": list(REGIONS), "effect": effect, "effect_sd": effect / summary.sd}
        table = pd.DataFrame(columns | {"area": area})
        # By effect alone, a large region would come first for its size.
        return table.iloc[np.argsort(-np.abs(effect) / np.maximum(area, 1e-3), kind="stable")]


def explain(face: Face, scorer: Scorer) -> Explanation:
    labels = divide(face.landmarks)
    scores = scorer.predict([face, *(hide(face, labels, region) for region in REGIONS)])
    return Explanation(face, scorer.model, labels, scores[0], scores[0] - scores[1:])


def draw_explanation(explanation: Explanation, trait: str) -> Image.Image:
    """Draw the face, the face tinted by each region's effect, and the effects as bars."""
    model, table = explanation.model, explanation.table(trait)
    summary = model.summary(trait)
    shares = table["effect_sd"] / max(table["effect_sd"].abs().max(), _FAINTEST_SCALE)
    picture = Image.new("RGB", (2 * _SIDE + _BARS, _HEAD + _SIDE + _FOOT), "white")
    tinted = _tinted(explanation, shares.sort_index().to_numpy())
    for column, pixels in enumerate([explanation.face.pixels, tinted]):
        picture.paste(Image.fromarray(pixels).resize((_SIDE, _SIDE)), (column * _SIDE, _HEAD))
    pen, font = ImageDraw.Draw(picture), ImageFont.load_default(15)
    score = explanation.scores[model.traits.index(summary.name)]
    score = np.clip(score, *model.study["scale"] or (-np.inf, np.inf))
    title = f"{summary.name}: {score:.3g}, where the mean is {summary.mean:.3g}"
    title = f"SIMULATED study. {title}" if model.study["simulated"] else title
    pen.text((12, _HEAD / 2), title, _INK, ImageFont.load_default(22), "lm")
    axis = 2 * _SIDE + 290
    for row, (region, effect, share) in enumerate(
        zip(table["region"], table["effect"], shares, strict=True)
    ):
        y = _HEAD + (row + 0.5) * _SIDE / len(table)
        pen.text((2 * _SIDE + 14, y), region, _INK, font, "lm")
        pen.text((2 * _SIDE + 184, y), f"{effect:+.2f}", _INK, font, "rm")
        left, right = sorted([axis, axis + 95 * share])
        pen.rectangle((left, y - 9, right, y + 9), _RAISES if share > 0 else _LOWERS)
    note = (
        "Orange raises the score and blue lowers it, against the same face with that region hidden."
        " This is what raters would say, never what the person is like."
    )
    pen.text((12, _HEAD + _SIDE + _FOOT / 2), note, _INK, font, "lm")
    return picture


def _tinted(explanation: Explanation, shares: Floats) -> Floats:
    """Tint each region of the face by its share of the largest effect, from -1 to 1."""
    field = cv2.GaussianBlur(shares[explanation.labels], (0, 0), FRAME_SIZE / 150)[..., None]
    grey = 60 + 0.7 * explanation.face.pixels.mean(axis=2, keepdims=True)
    colour, weight = np.where(field > 0, _RAISES, _LOWERS), 0.7 * np.abs(field)
    return np.asarray((1 - weight) * grey + weight * colour).round().astype(np.uint8)

"""Where on a face its scores come from: hide each region, and score the face again.

That needs nothing of a model but its scores, so it covers every feature set and fit alike.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
import pandas as pd
from PIL import Image, ImageDraw, ImageFont

from socialcore.common.arrays import Floats, Indices, Mask, Pixels, to_pixels
from socialcore.faces.frame import FRAME_SIZE, Face
from socialcore.faces.warp import hull, outline
from socialcore.features.measures import REFERENCE_SHAPE
from socialcore.models.model import FittedModel
from socialcore.scoring.scorer import Scorer

# Each region's landmarks. Left and right are the picture's. A later region lies over an earlier.
REGIONS: dict[str, Sequence[int]] = {
    "hair and above": (),
    "ears and sides": (),
    "neck and below": (),
    "left cheek": range(4),
    "right cheek": range(13, 17),
    "forehead": (),
    "jaw and chin": range(4, 13),
    "left brow": range(17, 22),
    "right brow": range(22, 27),
    "nose": range(27, 36),
    "left eye": range(36, 42),
    "right eye": range(42, 48),
    "mouth": range(48, 68),
}
_MARGINS = {
    "left brow": 9,
    "right brow": 9,
    "nose": 9,
    "left eye": 11,
    "right eye": 11,
    "mouth": 12,
}
_BLUR = 16  # pixels of the frame: no feature of a face survives it
_FEATHER = 2
UNATTRIBUTED = (
    "Each effect is how far the score falls when that region is hidden. The effects need not "
    "add up to the score. Overall colour, and any cue that several regions share, is not "
    "attributed to a region."
)
_NOTE = (
    "Orange raises the score and blue lowers it, against the same face with that region hidden. "
    "This is what raters would say, never what the person is like."
)
_RAISES = (213, 94, 0)
_LOWERS = (0, 114, 178)
_INK = (31, 41, 51)
# Pixels of the picture: a heading, two faces and the bars side by side, then the note.
_HEAD = 56
_SIDE = 448
_BARS = 2 * _SIDE
_FOOT = _HEAD + _SIDE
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
        """Return a row a region, the largest effect for its area first. The index is its label."""
        summary = self.model.summary(trait)
        effect = self.effects[:, self.model.traits.index(summary.name)]
        area = np.bincount(self.labels.ravel(), minlength=len(REGIONS)) / self.labels.size
        table = pd.DataFrame(
            {
                "region": list(REGIONS),
                "effect": effect,
                "effect_sd": effect / summary.sd,
                "area": area,
            }
        )
        # By effect alone, a large region would come first for its size.
        return table.iloc[np.argsort(-np.abs(effect) / np.maximum(area, 1e-3), kind="stable")]


def explain(face: Face, scorer: Scorer) -> Explanation:
    """Return the face's scores, and the effect of each region on them."""
    labels = divide(face.landmarks)
    scores = scorer.predict([face, *(hide(face, labels, region) for region in REGIONS)])
    return Explanation(face, scorer.model, labels, scores[0], scores[0] - scores[1:])


def divide(landmarks: Floats) -> Indices:
    """Return, for each pixel of the aligned frame, its region's position in REGIONS."""
    y, x = np.mgrid[:FRAME_SIZE, :FRAME_SIZE]
    face = hull(outline(landmarks), margin=6) > 0
    brows = landmarks[[17, 26], 1].mean()
    lips = landmarks[[3, 4, 12, 13], 1].mean()
    areas = {
        "hair and above": y < brows,
        "ears and sides": y >= brows,
        "neck and below": y > lips,
        "left cheek": face,
        "right cheek": face & (x > landmarks[30, 0]),
        "forehead": face & (y < brows),
        "jaw and chin": face & (y > lips),
    }
    for name, margin in _MARGINS.items():
        areas[name] = hull(landmarks[REGIONS[name]], margin=margin) > 0
    labels = np.zeros(x.shape, int)
    for index, name in enumerate(REGIONS):
        labels[areas[name]] = index
    return labels


def hide(face: Face, labels: Indices, region: str) -> Face:
    """Return the face with a region blurred away, and its landmarks as on a typical face."""
    return hide_area(face, labels == list(REGIONS).index(region), list(REGIONS[region]))


def hide_area(face: Face, area: Mask, points: list[int]) -> Face:
    """Return the face with `area` blurred away, and these landmarks as on a typical face."""
    weight = cv2.GaussianBlur(area.astype(np.float32), (0, 0), _FEATHER)
    blurred = cv2.GaussianBlur(face.pixels, (0, 0), _BLUR)
    landmarks = face.landmarks.copy()
    landmarks[points] = REFERENCE_SHAPE[points]
    pixels = cv2.blendLinear(blurred, face.pixels, weight, 1 - weight)
    return replace(face, pixels=pixels, landmarks=landmarks)


def draw_explanation(explanation: Explanation, trait: str) -> Image.Image:
    """Return a picture of the face, the face tinted by each region's effect, and their bars."""
    table = explanation.table(trait)
    table["share"] = table["effect_sd"] / max(table["effect_sd"].abs().max(), _FAINTEST_SCALE)
    picture = Image.new("RGB", (_BARS + 400, _FOOT + 46), "white")
    tinted = _tinted(explanation, table["share"].sort_index().to_numpy())
    for left, pixels in [(0, explanation.face.pixels), (_SIDE, tinted)]:
        picture.paste(Image.fromarray(pixels).resize((_SIDE, _SIDE)), (left, _HEAD))
    pen = ImageDraw.Draw(picture)
    font = ImageFont.load_default(15)
    pen.text((12, _HEAD / 2), _title(explanation, trait), _INK, ImageFont.load_default(22), "lm")
    axis = _BARS + 290
    for place, row in enumerate(table.itertuples()):
        y = _HEAD + (place + 0.5) * _SIDE / len(table)
        pen.text((_BARS + 14, y), row.region, _INK, font, "lm")
        pen.text((_BARS + 184, y), f"{row.effect:+.2f}", _INK, font, "rm")
        left, right = sorted([axis, axis + 95 * row.share])
        pen.rectangle((left, y - 9, right, y + 9), _RAISES if row.share > 0 else _LOWERS)
    pen.text((12, _FOOT + 23), _NOTE, _INK, font, "lm")
    return picture


def _title(explanation: Explanation, trait: str) -> str:
    model = explanation.model
    summary = model.summary(trait)
    score = model.within_scale(explanation.scores)[model.traits.index(summary.name)]
    label = "SIMULATED study. " if model.study["simulated"] else ""
    return f"{label}{summary.name}: {score:.3g}, where the mean is {summary.mean:.3g}"


def _tinted(explanation: Explanation, shares: Floats) -> Pixels:
    """Return the face with each region tinted by its share of the largest effect, -1 to 1."""
    field = cv2.GaussianBlur(shares[explanation.labels], (0, 0), FRAME_SIZE / 150)[..., None]
    grey = 60 + 0.7 * explanation.face.pixels.mean(axis=2, keepdims=True)
    weight = 0.7 * np.abs(field)
    return to_pixels((1 - weight) * grey + weight * np.where(field > 0, _RAISES, _LOWERS))

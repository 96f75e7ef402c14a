"""Where on a face its scores come from: hide each region, and score the face again.

That needs nothing of a model but its scores, so it covers every feature set and fit alike.
"""

from dataclasses import dataclass, replace

import cv2
import numpy as np
import pandas as pd
from PIL import Image, ImageDraw, ImageFont

from socialcore.common.arrays import Floats, Indices, Mask
from socialcore.faces.frame import FRAME_SIZE, Face
from socialcore.faces.warp import outline
from socialcore.features.measures import REFERENCE_SHAPE
from socialcore.models.model import FittedModel
from socialcore.scoring.scorer import Scorer

# Each region's landmarks. Left and right are the picture's. A later region lies over an earlier.
REGIONS = {
    "hair and above": range(0),
    "ears and sides": range(0),
    "neck and below": range(0),
    "left cheek": range(4),
    "right cheek": range(13, 17),
    "forehead": range(0),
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


def divide(landmarks: Floats) -> Indices:
    """Label each pixel of the aligned frame with its region's position in REGIONS."""
    y, x = np.mgrid[:FRAME_SIZE, :FRAME_SIZE]
    face = _hull(outline(landmarks), 6)
    brows, lips = landmarks[[17, 26], 1].mean(), landmarks[[3, 4, 12, 13], 1].mean()
    areas = {
        "hair and above": y < brows,
        "ears and sides": y >= brows,
        "neck and below": y > lips,
        "left cheek": face,
        "right cheek": face & (x > landmarks[30, 0]),
        "forehead": face & (y < brows),
        "jaw and chin": face & (y > lips),
    }
    areas |= {name: _hull(landmarks[REGIONS[name]], margin) for name, margin in _MARGINS.items()}
    labels = np.zeros_like(x)
    for index, name in enumerate(REGIONS):
        labels[areas[name]] = index
    return np.asarray(labels)


def hide(face: Face, labels: Indices, region: str) -> Face:
    """Blur a region away, and move its landmarks to where a typical face has them."""
    return hide_area(face, labels == list(REGIONS).index(region), list(REGIONS[region]))


def hide_area(face: Face, area: Mask, points: list[int]) -> Face:
    weight = cv2.GaussianBlur(area.astype(np.float32), (0, 0), _FEATHER)
    blurred = cv2.GaussianBlur(face.pixels, (0, 0), _BLUR)
    landmarks = face.landmarks.copy()
    landmarks[points] = REFERENCE_SHAPE[points]
    pixels = cv2.blendLinear(blurred, face.pixels, weight, 1 - weight)
    return replace(face, pixels=np.asarray(pixels), landmarks=landmarks)


def _hull(points: Floats, margin: int) -> Mask:
    canvas = np.zeros((FRAME_SIZE, FRAME_SIZE), np.uint8)
    hull = cv2.convexHull(points.round().astype(np.int32))
    cv2.fillConvexPoly(canvas, hull, [1])
    cv2.polylines(canvas, [hull], True, [1], 2 * margin)
    return canvas > 0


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

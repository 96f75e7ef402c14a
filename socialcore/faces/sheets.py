"""Contact sheets."""

import math
from collections.abc import Sequence

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from socialcore.arrays import Pixels
from socialcore.faces.frame import FRAME_SIZE, Face

_LINE = 18  # pixels a line of text
_CONTOURS = [(0, 17), (17, 22), (22, 27), (27, 31), (31, 36)]
_LOOPS = [(36, 42), (42, 48), (48, 60), (60, 68)]


def with_landmarks(face: Face) -> Pixels:
    """The aligned face at half size, under its landmarks' outlines."""
    tile = cv2.resize(face.pixels, (FRAME_SIZE // 2,) * 2, interpolation=cv2.INTER_AREA)
    points = (face.landmarks / 2 * 16).round().astype(np.int32)
    for closed, parts in ((False, _CONTOURS), (True, _LOOPS)):
        lines = [points[start:stop] for start, stop in parts]
        cv2.polylines(tile, lines, closed, (0, 255, 140), 1, cv2.LINE_AA, shift=4)
    return np.asarray(tile)


def draw_sheet(
    tiles: Sequence[Pixels], labels: Sequence[str], title: str, columns: int
) -> Image.Image:
    """Equal-sized tiles in a grid, each above its label, which may have several lines."""
    height, width = tiles[0].shape[:2]
    below = _LINE * max(label.count("\n") + 1 for label in labels) + 4
    font = ImageFont.load_default(13)
    size = (
        max(min(columns, len(tiles)) * width, round(font.getlength(title)) + 8),
        2 * _LINE + math.ceil(len(tiles) / columns) * (height + below),
    )
    sheet = Image.new("RGB", size, "white")
    ImageDraw.Draw(sheet).text((4, _LINE // 2), title, "black", font)
    for index, (tile, label) in enumerate(zip(tiles, labels, strict=True)):
        cell = Image.new("RGB", (width, height + below), "white")
        cell.paste(Image.fromarray(tile))
        ImageDraw.Draw(cell).multiline_text((4, height + 2), label, "black", font)
        sheet.paste(cell, (index % columns * width, 2 * _LINE + index // columns * cell.height))
    return sheet

"""Draw a simulated face from known parameters, with NumPy and Pillow alone."""

import numpy as np

from socialcore.common.arrays import Floats, Pixels
from socialcore.studies.demo.canvas import Canvas, between, curve, mirrored, mix, oval, stroke
from socialcore.studies.demo.parameters import FaceParameters, sample_face, scene_of
from socialcore.studies.demo.parts import Palette, draw_brow, draw_eye, draw_mouth, draw_nose

__all__ = ["FaceParameters", "draw_face", "sample_face"]


def draw_face(parameters: FaceParameters, view: int = 0, size: int = 256) -> Pixels:
    """The face as RGB, (size, size, 3). The same arguments always give the same pixels.

    View 0 is frontal. Other views differ in pose, light, background and, a little, expression.
    """
    canvas, colours = Canvas(scene_of(parameters, view), size), Palette(parameters)
    _draw_back_hair(canvas, parameters, colours)
    _draw_body(canvas, parameters, colours)
    _draw_head(canvas, parameters, colours)
    draw_nose(canvas, parameters, colours)
    draw_mouth(canvas, parameters, colours)
    for side in (-1, 1):
        draw_eye(canvas, parameters, colours, side)
        draw_brow(canvas, parameters, colours, side)
    _draw_front_hair(canvas, parameters, colours)
    return np.array(canvas.image)


def _half_width(face: FaceParameters) -> float:
    return 0.262 + 0.02 * face.face_width


def _head_outline(face: FaceParameters) -> Floats:
    width, chin, jaw = _half_width(face), 0.412 + 0.026 * face.chin_length, face.jaw_width
    return mirrored(
        [
            (0, -0.34),
            (width * 0.7, -0.28),
            (width * 0.97, -0.13),
            (width, 0.02),
            (width * (0.96 + 0.03 * jaw), 0.15),
            (width * (0.8 + 0.11 * jaw), chin * 0.7 + 0.008 * jaw),
            (width * (0.41 + 0.11 * jaw), chin - 0.028),
            (0, chin),
        ]
    )


def _draw_back_hair(canvas: Canvas, face: FaceParameters, colours: Palette) -> None:
    if face.hair_length < 0:
        return
    width, end = _half_width(face) + 0.06, 0.2 + 0.3 * face.hair_length
    half = [(0, -0.3), (width - 0.03, -0.2), (width + 0.01, end / 3), (width - 0.02, end), (0, end)]
    canvas.paint(mirrored(half), colours.hair * 0.75, depth=0)


def _draw_body(canvas: Canvas, face: FaceParameters, colours: Palette) -> None:
    width = _half_width(face) * (0.6 + 0.04 * face.jaw_width)
    shoulders = [(0, 0.45), (0.2, 0.47), (0.46, 0.58), (0.55, 0.76), (0, 0.76)]
    canvas.paint(mirrored(shoulders), canvas.scene.shirt, depth=0)
    half = [(0, 0.25), (width, 0.27), (width, 0.42), (width + 0.01, 0.5), (0, 0.59)]
    neck = canvas.paint(mirrored(half), mix(colours.skin, colours.shadow, 0.25), depth=0)
    canvas.paint(oval(0, 0.36, 0.2, 0.12), colours.shadow, 0.85, blur=0.025, inside=neck)


def _draw_head(canvas: Canvas, face: FaceParameters, colours: Palette) -> None:
    width, outline, light = _half_width(face), _head_outline(face), canvas.scene.light
    for side in (-1, 1):
        x = side * (width + 0.006) - 0.3 * canvas.scene.turn
        canvas.paint(oval(x, 0.06, 0.03, 0.068), mix(colours.skin, colours.shadow, 0.3), depth=0)
        canvas.paint(oval(x, 0.055, 0.015, 0.042), colours.shadow, 0.4, depth=0)
    head = canvas.paint(outline, mix(colours.skin, colours.shadow, 0.55), depth=0.6)
    lit = outline * (0.88, 0.95) + (0.03 * light, 0)
    canvas.paint(lit, colours.skin, blur=0.035, inside=head, depth=0.6)
    canvas.paint(oval(0.04 * light, -0.16, 0.12, 0.05), colours.highlight, 0.6, blur=0.035)
    for side in (-1, 1):
        cheek = oval(side * 0.15, 0.135, 0.05, 0.04)
        canvas.paint(cheek, colours.lips, 0.22, blur=0.028, inside=head)
    for y in (-0.135, -0.165) if face.ageing > 0.5 else ():
        wrinkle = stroke(curve([(-0.13, y + 0.006), (0, y), (0.13, y + 0.006)]), 0.005)
        canvas.paint(wrinkle, colours.shadow, 0.45 * (face.ageing - 0.5))


def _draw_front_hair(canvas: Canvas, face: FaceParameters, colours: Palette) -> None:
    width, parting = _half_width(face), 0.12 * face.hair_parting
    fringe, volume = -0.24 - 0.03 * face.hairline, 0.042 + 0.016 * face.hair_length
    left, right = (-width + 0.004, 0.03), (width - 0.004, 0.03)
    crown = [(width + volume, -0.13), (width * 0.78, -0.3 - volume * 0.7)]
    outer = curve([left, *[(-x, y) for x, y in crown], (0, -0.36 - volume), *crown[::-1], right])
    inner = curve(
        [
            left,
            (-width * 0.92, -0.1),
            (-width * 0.62 + parting / 3, fringe + 0.05 + parting / 6),
            (parting, fringe),
            (width * 0.62 + parting / 3, fringe + 0.05 - parting / 6),
            (width * 0.92, -0.1),
            right,
        ]
    )
    hair = canvas.paint(between(outer, inner), colours.hair, depth=0.6)
    sheen, middle = mix(colours.hair, (255, 240, 220), 0.25), len(outer) // 2
    strand = (inner + outer) / 2
    for half in (strand[6 : middle - 1], strand[middle + 2 : -6]):
        canvas.paint(stroke(half, 0.03), sheen, 0.6, blur=0.014, inside=hair, depth=0.6)

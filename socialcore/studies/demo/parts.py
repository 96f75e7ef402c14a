"""Eyes, brows, nose and mouth. `side` is -1 for the picture's left and 1 for its right."""

import numpy as np

from socialcore.common.arrays import Floats
from socialcore.studies.demo.canvas import Canvas, between, curve, mirrored, mix, oval, stroke
from socialcore.studies.demo.parameters import FaceParameters

_SKIN = ((247, 214, 192), (226, 180, 146), (186, 134, 98), (128, 86, 62))
_HAIR = ((26, 22, 24), (52, 36, 30), (92, 58, 38), (140, 78, 42), (190, 150, 92))
_IRIS = ((48, 30, 22), (92, 60, 34), (84, 104, 66), (76, 112, 146))


class Palette:
    """A face's RGB colours, each (3,)."""

    def __init__(self, face: FaceParameters) -> None:
        skin, hair = _along(_SKIN, face.skin_tone), _along(_HAIR, face.hair_colour)
        self.skin = skin
        self.shadow = skin * (0.58, 0.48, 0.45)
        self.highlight = mix(skin, (255, 244, 232), 0.4)
        self.lips = skin * (0.84, 0.58, 0.63)
        self.hair = mix(hair, (176, 176, 180), max(0.0, 2 * face.ageing - 1.2))
        self.brows = np.minimum(hair * 0.7, skin * 0.35)
        self.iris = _along(_IRIS, face.eye_colour)


def _along(ramp: tuple[tuple[int, int, int], ...], position: float) -> Floats:
    """The colour at `position`, from -1 to 1, of an evenly spaced ramp."""
    stops = np.linspace(-1, 1, len(ramp))
    return np.array([np.interp(position, stops, channel) for channel in np.transpose(ramp)])


_DARK = (28, 18, 18)
_WHITE = (240, 235, 230)


def _eye_centre(face: FaceParameters) -> float:
    return 0.123 + 0.011 * face.eye_spacing


def draw_eye(canvas: Canvas, face: FaceParameters, colours: Palette, side: int) -> None:
    x = side * _eye_centre(face)
    width, height = 0.053 + 0.009 * face.eye_size, 0.021 + 0.009 * face.eye_size
    scale = (side * width, height)
    upper = curve([(-1, 0.25), (-0.5, -0.75), (0.1, -1), (0.65, -0.65), (1, 0.05)]) * scale + (x, 0)
    lower = curve([(-1, 0.25), (-0.4, 0.68), (0.4, 0.72), (1, 0.05)]) * scale + (x, 0)
    canvas.paint(oval(x - side * 0.008, -0.012, 0.068, 0.04), colours.shadow, 0.42, blur=0.016)
    canvas.paint(stroke(np.add(upper, (0, -0.013)), 0.004), colours.shadow, 0.55)
    eye = canvas.paint(between(upper, lower), _WHITE)
    iris = 0.024 + 0.004 * face.eye_size
    canvas.paint(oval(x, -0.003, iris, iris), colours.iris, inside=eye)
    canvas.paint(oval(x, -0.003, iris * 0.45, iris * 0.45), _DARK, inside=eye)
    canvas.paint(oval(x + 0.008, -0.009, 0.004, 0.004), _WHITE, 0.9, inside=eye)
    canvas.paint(stroke(lower, 0.003), colours.shadow, 0.8)
    canvas.paint(stroke(upper, 0.008), _DARK)


def draw_brow(canvas: Canvas, face: FaceParameters, colours: Palette, side: int) -> None:
    # Any higher, and dlib's landmarks drop off the brow onto the eye socket.
    x, y = _eye_centre(face), -0.061 - 0.013 * face.brow_height
    tilt = 0.011 * face.brow_tilt
    line = curve(
        [
            (x - 0.075, y + 0.008 - tilt),
            (x - 0.025, y - 0.004 - tilt / 2),
            (x + 0.035, y - 0.008 + tilt / 3),
            (x + 0.085, y + 0.015 + tilt),
        ]
    )
    outline = stroke(line * (side, 1), 0.021 + 0.005 * face.brow_thickness)
    canvas.paint(outline, colours.brows, 0.9)


def draw_nose(canvas: Canvas, face: FaceParameters, colours: Palette) -> None:
    y, width = 0.15 + 0.018 * face.nose_length, 0.054 + 0.012 * face.nose_width
    canvas.paint(oval(0, y + 0.008, width, 0.017), colours.shadow, 0.65, blur=0.008, depth=1.2)
    for side in (-1, 1):
        flank = curve([(0.04, -0.02), (0.03, 0.04), (width * 0.75, y - 0.04), (width, y)])
        shade = 0.4 - 0.2 * side * canvas.scene.light
        canvas.paint(stroke(flank * (side, 1), 0.022), colours.shadow, shade, 0.009, depth=1.2)
    tip = [(0, y - 0.045), (width * 0.7, y - 0.028), (width * 0.85, y - 0.002), (0, y + 0.008)]
    canvas.paint(mirrored(tip), colours.skin, 0.9, blur=0.005, depth=1.4)
    canvas.paint(oval(0, y * 0.52, 0.011, y * 0.46), colours.highlight, 0.8, 0.008, depth=1.5)
    for side in (-1, 1):
        wing = curve([(width * 0.8, y - 0.033), (width, y - 0.008), (width * 0.8, y + 0.008)])
        canvas.paint(stroke(wing * (side, 1), 0.005), colours.shadow, 0.7, depth=1.2)
        nostril = oval(side * width * 0.5, y + 0.003, width * 0.25, 0.006)
        canvas.paint(nostril, colours.shadow * 0.5, 0.75, depth=1.3)


def draw_mouth(canvas: Canvas, face: FaceParameters, colours: Palette) -> None:
    smile = face.smile + canvas.scene.smile
    y = 0.25 + 0.008 * face.nose_length + 0.006 * face.chin_length
    width = 0.095 + 0.009 * face.mouth_width + 0.015 * smile
    lip, gap = 0.021 + 0.008 * face.lip_fullness, 0.028 * max(smile - 0.1, 0)

    across = np.linspace(-1, 1, 33)
    arch = 1 - across**2
    bow = arch * (1 - 0.3 * np.exp(-((across / 0.14) ** 2)))
    seam = np.column_stack([across * width, y - (0.008 + 0.018 * smile) * (across**2 - 0.2)])
    parted = seam + np.outer(arch**0.8, (0, gap))
    top, bottom = seam - np.outer(bow, (0, lip)), parted + np.outer(arch**0.7, (0, 1.25 * lip))

    below = oval(0, y + gap + 1.25 * lip + 0.012, width * 0.55, 0.012)
    canvas.paint(below, colours.shadow, 0.5, blur=0.009)
    canvas.paint(between(seam, bottom), colours.lips)
    canvas.paint(between(top, seam), colours.lips * 0.86)
    gloss = oval(0, y + gap + 0.65 * lip, width * 0.35, lip * 0.2)
    canvas.paint(gloss, colours.highlight, 0.35, blur=0.005)
    if gap:
        opening = canvas.paint(between(seam, parted), (70, 26, 30))
        teeth = oval(0, y - 0.008, width * 0.88, 0.031)
        canvas.paint(teeth, _WHITE, inside=opening)
    canvas.paint(stroke(seam, 0.006), colours.lips * 0.4, 0.9)

    depth = min(0.16 + 0.14 * max(smile, 0) + 0.25 * face.ageing, 1)
    fold = curve([(0.066, y - 0.105), (width + 0.01, y - 0.06), (width + 0.026, y)])
    for side in (-1, 1):
        canvas.paint(stroke(fold * (side, 1), 0.01), colours.shadow, depth, blur=0.006)

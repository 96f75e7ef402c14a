"""Draw a simulated face from known parameters, with NumPy and Pillow alone.

`side` is -1 for the picture's left and 1 for its right.
"""

from dataclasses import astuple, dataclass, fields, replace

import numpy as np

from socialcore.common.arrays import Floats, Pixels
from socialcore.common.files import digest
from socialcore.studies.demo.canvas import (
    Canvas,
    Scene,
    between,
    curve,
    mirrored,
    mix,
    oval,
    stroke,
)

YOUNGEST = 18
OLDEST = 70
_CHANGE_WITH_AGE = {"eye_size": -0.65, "lip_fullness": -0.5, "chin_length": 0.5, "nose_length": 0.4}
_SKIN = ((247, 214, 192), (226, 180, 146), (186, 134, 98), (128, 86, 62))
_HAIR = ((26, 22, 24), (52, 36, 30), (92, 58, 38), (140, 78, 42), (190, 150, 92))
_IRIS = ((48, 30, 22), (92, 60, 34), (84, 104, 66), (76, 112, 146))
_DARK = (28, 18, 18)
_WHITE = (240, 235, 230)


@dataclass(frozen=True)
class FaceParameters:
    """One identity. `age` is in years; the rest run from -1 to 1, where 0 is the middle."""

    age: float = 35.0
    face_width: float = 0.0
    jaw_width: float = 0.0
    chin_length: float = 0.0
    eye_size: float = 0.0
    eye_spacing: float = 0.0
    eye_colour: float = 0.0
    brow_height: float = 0.0
    brow_tilt: float = 0.0  # above 0 the inner ends rise
    brow_thickness: float = 0.0
    nose_length: float = 0.0
    nose_width: float = 0.0
    mouth_width: float = 0.0
    lip_fullness: float = 0.0
    smile: float = 0.0
    skin_tone: float = 0.0
    hair_colour: float = 0.0
    hair_length: float = 0.0
    hair_parting: float = 0.0
    hairline: float = 0.0

    @property
    def ageing(self) -> float:
        """Age as a share of the simulated range, from 0 to 1."""
        return min(max((self.age - YOUNGEST) / (OLDEST - YOUNGEST), 0.0), 1.0)


def sample_face(rng: np.random.Generator) -> FaceParameters:
    """Return a random identity. Parameters are independent, except that a few change with age."""
    values = {field.name: float(rng.uniform(-1, 1)) for field in fields(FaceParameters)}
    for name, share in _CHANGE_WITH_AGE.items():
        values[name] = share * values["age"] + (1 - abs(share)) * values[name]
    face = FaceParameters(**{name: round(value, 3) for name, value in values.items()})
    return replace(face, age=round(YOUNGEST + (OLDEST - YOUNGEST) * (values["age"] + 1) / 2))


def scene_of(face: FaceParameters, view: int) -> Scene:
    """Return the frontal scene for view 0, and otherwise a random one fixed by face and view."""
    if view == 0:
        return Scene()
    identity = digest(list(map(float, astuple(face))))
    rng = np.random.default_rng([int(identity, 16), view])
    return Scene(
        tilt=rng.uniform(-0.14, 0.14),
        turn=rng.uniform(-0.035, 0.035),
        zoom=rng.uniform(0.85, 0.96),
        centre=(rng.uniform(0.465, 0.535), rng.uniform(0.445, 0.495)),
        light=rng.uniform(-1, 1),
        exposure=rng.uniform(0.86, 1.06),
        smile=rng.uniform(-0.35, 0.35),
        background=tuple(rng.uniform(165, 225) + rng.uniform(-18, 18, 3)),
        shirt=tuple(rng.uniform(50, 160, 3)),
    )


def draw_face(parameters: FaceParameters, view: int = 0, size: int = 256) -> Pixels:
    """Return the face as (size, size, 3) RGB. The same arguments always give the same pixels.

    View 0 is frontal. Other views differ in pose, light, background and, a little, expression.
    """
    portrait = Portrait(parameters, scene_of(parameters, view), size)
    portrait.draw_back_hair()
    portrait.draw_body()
    portrait.draw_head()
    portrait.draw_nose()
    portrait.draw_mouth()
    for side in (-1, 1):
        portrait.draw_eye(side)
        portrait.draw_brow(side)
    portrait.draw_front_hair()
    return np.array(portrait.image)


class Portrait(Canvas):
    """A canvas with one face's measures and RGB colours, which draws each of its parts."""

    def __init__(self, face: FaceParameters, scene: Scene, size: int) -> None:
        super().__init__(scene, size)
        self.face = face
        self.half_width = 0.262 + 0.02 * face.face_width
        self.eye_centre = 0.123 + 0.011 * face.eye_spacing
        skin = _along(_SKIN, face.skin_tone)
        hair = _along(_HAIR, face.hair_colour)
        self.skin = skin
        self.shadow = skin * (0.58, 0.48, 0.45)
        self.highlight = mix(skin, (255, 244, 232), 0.4)
        self.lips = skin * (0.84, 0.58, 0.63)
        self.hair = mix(hair, (176, 176, 180), max(0.0, 2 * face.ageing - 1.2))
        self.brows = np.minimum(hair * 0.7, skin * 0.35)
        self.iris = _along(_IRIS, face.eye_colour)

    def _head_outline(self) -> Floats:
        width = self.half_width
        chin = 0.412 + 0.026 * self.face.chin_length
        jaw = self.face.jaw_width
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

    def draw_back_hair(self) -> None:
        if self.face.hair_length < 0:
            return
        width = self.half_width + 0.06
        end = 0.2 + 0.3 * self.face.hair_length
        half = [
            (0, -0.3),
            (width - 0.03, -0.2),
            (width + 0.01, end / 3),
            (width - 0.02, end),
            (0, end),
        ]
        self.paint(mirrored(half), self.hair * 0.75, depth=0)

    def draw_body(self) -> None:
        width = self.half_width * (0.6 + 0.04 * self.face.jaw_width)
        shoulders = [(0, 0.45), (0.2, 0.47), (0.46, 0.58), (0.55, 0.76), (0, 0.76)]
        self.paint(mirrored(shoulders), self.scene.shirt, depth=0)
        half = [(0, 0.25), (width, 0.27), (width, 0.42), (width + 0.01, 0.5), (0, 0.59)]
        neck = self.paint(mirrored(half), mix(self.skin, self.shadow, 0.25), depth=0)
        self.paint(oval(0, 0.36, 0.2, 0.12), self.shadow, 0.85, blur=0.025, inside=neck)

    def draw_head(self) -> None:
        outline = self._head_outline()
        light = self.scene.light
        for side in (-1, 1):
            x = side * (self.half_width + 0.006) - 0.3 * self.scene.turn
            self.paint(oval(x, 0.06, 0.03, 0.068), mix(self.skin, self.shadow, 0.3), depth=0)
            self.paint(oval(x, 0.055, 0.015, 0.042), self.shadow, 0.4, depth=0)
        head = self.paint(outline, mix(self.skin, self.shadow, 0.55), depth=0.6)
        lit = outline * (0.88, 0.95) + (0.03 * light, 0)
        self.paint(lit, self.skin, blur=0.035, inside=head, depth=0.6)
        self.paint(oval(0.04 * light, -0.16, 0.12, 0.05), self.highlight, 0.6, blur=0.035)
        for side in (-1, 1):
            cheek = oval(side * 0.15, 0.135, 0.05, 0.04)
            self.paint(cheek, self.lips, 0.22, blur=0.028, inside=head)
        for y in (-0.135, -0.165) if self.face.ageing > 0.5 else ():
            wrinkle = stroke(curve([(-0.13, y + 0.006), (0, y), (0.13, y + 0.006)]), 0.005)
            self.paint(wrinkle, self.shadow, 0.45 * (self.face.ageing - 0.5))

    def draw_front_hair(self) -> None:
        width = self.half_width
        parting = 0.12 * self.face.hair_parting
        fringe = -0.24 - 0.03 * self.face.hairline
        volume = 0.042 + 0.016 * self.face.hair_length
        left = (-width + 0.004, 0.03)
        right = (width - 0.004, 0.03)
        crown = [(width + volume, -0.13), (width * 0.78, -0.3 - volume * 0.7)]
        outer = curve(
            [left, *[(-x, y) for x, y in crown], (0, -0.36 - volume), *crown[::-1], right]
        )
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
        hair = self.paint(between(outer, inner), self.hair, depth=0.6)
        sheen = mix(self.hair, (255, 240, 220), 0.25)
        middle = len(outer) // 2
        strand = (inner + outer) / 2
        for half in (strand[6 : middle - 1], strand[middle + 2 : -6]):
            self.paint(stroke(half, 0.03), sheen, 0.6, blur=0.014, inside=hair, depth=0.6)

    def draw_eye(self, side: int) -> None:
        x = side * self.eye_centre
        scale = (side * (0.053 + 0.009 * self.face.eye_size), 0.021 + 0.009 * self.face.eye_size)
        lid = curve([(-1, 0.25), (-0.5, -0.75), (0.1, -1), (0.65, -0.65), (1, 0.05)])
        upper = lid * scale + (x, 0)
        lower = curve([(-1, 0.25), (-0.4, 0.68), (0.4, 0.72), (1, 0.05)]) * scale + (x, 0)
        self.paint(oval(x - side * 0.008, -0.012, 0.068, 0.04), self.shadow, 0.42, blur=0.016)
        self.paint(stroke(np.add(upper, (0, -0.013)), 0.004), self.shadow, 0.55)
        eye = self.paint(between(upper, lower), _WHITE)
        iris = 0.024 + 0.004 * self.face.eye_size
        self.paint(oval(x, -0.003, iris, iris), self.iris, inside=eye)
        self.paint(oval(x, -0.003, iris * 0.45, iris * 0.45), _DARK, inside=eye)
        self.paint(oval(x + 0.008, -0.009, 0.004, 0.004), _WHITE, 0.9, inside=eye)
        self.paint(stroke(lower, 0.003), self.shadow, 0.8)
        self.paint(stroke(upper, 0.008), _DARK)

    def draw_brow(self, side: int) -> None:
        x = self.eye_centre
        # Any higher, and dlib's landmarks drop off the brow onto the eye socket.
        y = -0.061 - 0.013 * self.face.brow_height
        tilt = 0.011 * self.face.brow_tilt
        line = curve(
            [
                (x - 0.075, y + 0.008 - tilt),
                (x - 0.025, y - 0.004 - tilt / 2),
                (x + 0.035, y - 0.008 + tilt / 3),
                (x + 0.085, y + 0.015 + tilt),
            ]
        )
        outline = stroke(line * (side, 1), 0.021 + 0.005 * self.face.brow_thickness)
        self.paint(outline, self.brows, 0.9)

    def draw_nose(self) -> None:
        y = 0.15 + 0.018 * self.face.nose_length
        width = 0.054 + 0.012 * self.face.nose_width
        self.paint(oval(0, y + 0.008, width, 0.017), self.shadow, 0.65, blur=0.008, depth=1.2)
        for side in (-1, 1):
            flank = curve([(0.04, -0.02), (0.03, 0.04), (width * 0.75, y - 0.04), (width, y)])
            shade = 0.4 - 0.2 * side * self.scene.light
            self.paint(stroke(flank * (side, 1), 0.022), self.shadow, shade, 0.009, depth=1.2)
        tip = [(0, y - 0.045), (width * 0.7, y - 0.028), (width * 0.85, y - 0.002), (0, y + 0.008)]
        self.paint(mirrored(tip), self.skin, 0.9, blur=0.005, depth=1.4)
        self.paint(oval(0, y * 0.52, 0.011, y * 0.46), self.highlight, 0.8, 0.008, depth=1.5)
        for side in (-1, 1):
            wing = curve([(width * 0.8, y - 0.033), (width, y - 0.008), (width * 0.8, y + 0.008)])
            self.paint(stroke(wing * (side, 1), 0.005), self.shadow, 0.7, depth=1.2)
            nostril = oval(side * width * 0.5, y + 0.003, width * 0.25, 0.006)
            self.paint(nostril, self.shadow * 0.5, 0.75, depth=1.3)

    def draw_mouth(self) -> None:
        smile = self.face.smile + self.scene.smile
        y = 0.25 + 0.008 * self.face.nose_length + 0.006 * self.face.chin_length
        width = 0.095 + 0.009 * self.face.mouth_width + 0.015 * smile
        lip = 0.021 + 0.008 * self.face.lip_fullness
        gap = 0.028 * max(smile - 0.1, 0)

        across = np.linspace(-1, 1, 33)
        arch = 1 - across**2
        bow = arch * (1 - 0.3 * np.exp(-((across / 0.14) ** 2)))
        seam = np.column_stack([across * width, y - (0.008 + 0.018 * smile) * (across**2 - 0.2)])
        parted = seam + np.outer(arch**0.8, (0, gap))
        top = seam - np.outer(bow, (0, lip))
        bottom = parted + np.outer(arch**0.7, (0, 1.25 * lip))

        below = oval(0, y + gap + 1.25 * lip + 0.012, width * 0.55, 0.012)
        self.paint(below, self.shadow, 0.5, blur=0.009)
        self.paint(between(seam, bottom), self.lips)
        self.paint(between(top, seam), self.lips * 0.86)
        gloss = oval(0, y + gap + 0.65 * lip, width * 0.35, lip * 0.2)
        self.paint(gloss, self.highlight, 0.35, blur=0.005)
        if gap:
            opening = self.paint(between(seam, parted), (70, 26, 30))
            teeth = oval(0, y - 0.008, width * 0.88, 0.031)
            self.paint(teeth, _WHITE, inside=opening)
        self.paint(stroke(seam, 0.006), self.lips * 0.4, 0.9)

        depth = min(0.16 + 0.14 * max(smile, 0) + 0.25 * self.face.ageing, 1)
        fold = curve([(0.066, y - 0.105), (width + 0.01, y - 0.06), (width + 0.026, y)])
        for side in (-1, 1):
            self.paint(stroke(fold * (side, 1), 0.01), self.shadow, depth, blur=0.006)


def _along(ramp: tuple[tuple[int, int, int], ...], position: float) -> Floats:
    """Return the colour at `position`, from -1 to 1, of an evenly spaced ramp."""
    stops = np.linspace(-1, 1, len(ramp))
    return np.array([np.interp(position, stops, channel) for channel in np.transpose(ramp)])

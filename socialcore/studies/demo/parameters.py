"""What a simulated face is drawn from, and how one view of it differs from another."""

from dataclasses import asdict, dataclass, fields, replace

import numpy as np

from socialcore.common.files import digest

YOUNGEST, OLDEST = 18, 70
_CHANGE_WITH_AGE = {"eye_size": -0.65, "lip_fullness": -0.5, "chin_length": 0.5, "nose_length": 0.4}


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


@dataclass(frozen=True)
class Scene:
    """How a face is pictured. The defaults are the frontal view, in even light."""

    tilt: float = 0.0  # radians, clockwise
    turn: float = 0.0  # how far the middle of the face moves right, in face units
    zoom: float = 0.92  # picture widths to a face unit
    centre: tuple[float, float] = (0.5, 0.47)  # between the eyes, in picture widths
    light: float = 0.0  # from the left (-1) to the right (1)
    exposure: float = 1.0
    smile: float = 0.0  # added to the face's own
    background: tuple[float, ...] = (222, 226, 231)
    shirt: tuple[float, ...] = (84, 102, 128)


def sample_face(rng: np.random.Generator) -> FaceParameters:
    """A random identity. Parameters are independent, except that a few change with age."""
    values = {field.name: float(rng.uniform(-1, 1)) for field in fields(FaceParameters)}
    for name, share in _CHANGE_WITH_AGE.items():
        values[name] = share * values["age"] + (1 - abs(share)) * values[name]
    face = FaceParameters(**{name: round(value, 3) for name, value in values.items()})
    return replace(face, age=round(YOUNGEST + (OLDEST - YOUNGEST) * (values["age"] + 1) / 2))


def scene_of(face: FaceParameters, view: int) -> Scene:
    """View 0 is frontal. Others are random, yet fixed by the face and the view's number."""
    if view == 0:
        return Scene()
    identity = digest([float(value) for value in asdict(face).values()])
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

"""The colours of a simulated face."""

import numpy as np

from socialcore.arrays import Floats
from socialcore.demo.canvas import mix
from socialcore.demo.parameters import FaceParameters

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

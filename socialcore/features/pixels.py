"""Grey pixels of the face. Under the paper's PCA these are eigenfaces, the simplest baseline."""

from collections.abc import Sequence

import cv2
import numpy as np

from socialcore.common.arrays import Floats
from socialcore.faces.frame import CROPS, Face

SIDE = 56


def extract(faces: Sequence[Face]) -> Floats:
    grey = [cv2.cvtColor(face.pixels[CROPS["tight"]], cv2.COLOR_RGB2GRAY) for face in faces]
    small = [cv2.resize(image, (SIDE, SIDE), interpolation=cv2.INTER_AREA) for image in grey]
    return np.stack(small).reshape(len(faces), -1).astype(np.float32) / 255

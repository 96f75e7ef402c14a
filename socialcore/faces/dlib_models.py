"""dlib's pretrained models, loaded once a process."""

import threading
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import dlib

from socialcore.common.errors import SocialcoreError

# The detector and the describer work in buffers of their own: two threads in one corrupt the heap.
ONE_AT_A_TIME = threading.Lock()


def _weights(name: str) -> str:
    # The package is located, not imported: its own code needs the retired pkg_resources.
    package = find_spec("face_recognition_models")
    if package is None or package.origin is None:
        raise SocialcoreError("dlib's weights are missing: pip install face_recognition_models")
    return str(Path(package.origin).parent / "models" / name)


@cache
def detector() -> Any:
    return dlib.get_frontal_face_detector()


@cache
def network_detector() -> Any:
    return dlib.cnn_face_detection_model_v1(_weights("mmod_human_face_detector.dat"))


@cache
def landmarker() -> Any:
    return dlib.shape_predictor(_weights("shape_predictor_68_face_landmarks.dat"))


@cache
def describer() -> Any:
    return dlib.face_recognition_model_v1(_weights("dlib_face_recognition_resnet_model_v1.dat"))

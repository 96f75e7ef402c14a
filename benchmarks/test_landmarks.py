"""JPEG to landmarks, both sides on one core."""

import numpy as np
import pytest
from PIL import Image

pytest.importorskip("dlib")

import cv2

from socialcore.faces.decode import decode
from socialcore.faces.detect import detect, detector, landmarker, locate_landmarks


def tuned(path):
    pixels = decode(path)
    return locate_landmarks(pixels, detect(pixels)[0])


def full_size(path):
    pixels = np.asarray(Image.open(path))
    box = max(detector()(pixels, 0), key=lambda box: box.area())
    return [(point.x, point.y) for point in landmarker()(pixels, box).parts()]


def test_jpeg_to_landmarks(measure, side, omi_images, request):
    threads = cv2.getNumThreads()
    request.addfinalizer(lambda: cv2.setNumThreads(threads))
    cv2.setNumThreads(1)
    locate = tuned if side == "socialcore" else full_size
    locate(omi_images[0])

    def run():
        return np.array([locate(path) for path in omi_images])

    measure("landmarks", side, run, len(omi_images), "images", reach=7, warm=False)


def test_both_agree(both):
    eyes = np.linalg.norm(both[1][:, 36] - both[1][:, 45], axis=1)
    apart = (np.linalg.norm(both[0] - both[1], axis=2).mean(axis=1) / eyes).mean()
    print(f"landmarks differ by {apart:.2%} of the eye-corner distance")
    assert apart < 0.015

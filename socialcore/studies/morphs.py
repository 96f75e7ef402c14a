"""Finding the morphs among a study's faces, which must share a fold with their relatives.

A morph keeps the pores, freckles and hairs of its parents, each moved a little. So two morphs with
a parent in common match patch by patch, at some shift. Strangers match somewhat too, since all have
eyes and a mouth, but just as well when one is mirrored. The difference is the skin that they share.

The constants were chosen on morphs of the London Set. With 12 families of half-way morphs and
random ratings of their parents, this search takes the mean r from 0.26 to -0.02.
"""

from functools import lru_cache

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import fft
from scipy.spatial.distance import cdist

from socialcore.common.arrays import Floats, Indices
from socialcore.common.progress import track_threads
from socialcore.faces.frame import Face
from socialcore.faces.thumbprints import detail, texture
from socialcore.studies.images import StudyImages
from socialcore.studies.lookalikes import find_morphs

Links = list[tuple[int, int]]

_SKIN = np.s_[40:328, 88:248]  # hair to chin, without the wall: whole patches, about the midline
_PATCH = 32
_FINEST = 0.4  # cycles a pixel; beyond it lies little but noise
_CANDIDATES = 20
_KEPT_SPECTRA = 1000  # of 0.2 MB each
_LEAST_CHANCE = 0.0025  # as among sharp photos of strangers
_TIMES_CHANCE = 8


def morph_links(images: StudyImages, ids: pd.Index, descriptors: Floats) -> Links:
    """Return pairs of positions in `ids` that are morphs of one series, or share a parent."""
    pictures = []
    skins = []
    for face in images.faces(ids):
        pictures.append(detail(face.pixels, 32, 2))
        skins.append(skin_of(face))
    return find_morphs(descriptors, np.stack(pictures)) + find_relatives(descriptors, skins)


def skin_of(face: Face) -> NDArray[np.int8]:
    """Return a face's fine texture, in a byte a pixel."""
    # Faint noise hides the steps between grey levels, which smooth drawings of one colour share.
    noise = np.random.default_rng(face.pixels.sum()).normal(0, 0.6, face.pixels.shape[:2])
    return (16 * texture(face.grey + noise.astype(np.float32), 1.5)[_SKIN]).astype(np.int8)


def find_relatives(descriptors: Floats, skins: list[NDArray[np.int8]]) -> Links:
    """Return pairs of positions whose skin is shared, among the faces that are most alike."""
    near = np.stack([_nearest(descriptors, face) for face in range(len(skins))])
    anyone = np.random.default_rng(0).permutation(len(skins))
    spectra_of = lru_cache(_KEPT_SPECTRA)(lambda face: _spectra(skins[face]))

    def shared_with_others(face: int) -> Floats:
        others = [*near[face], anyone[face]]
        return _shared_skin(skins[face], np.stack(list(map(spectra_of, others))))

    scores = np.array(list(track_threads(shared_with_others, range(len(skins)), "Finding morphs")))
    # What nearly any two faces share, such as a watermark, tells of no parent.
    low, middle = np.quantile(scores[:, -1], [0.25, 0.5]).clip(0)
    shared = scores[:, :-1] - min(middle, 2 * low)
    # Only chance makes a pair fall short of that, so those pairs tell how far chance goes.
    chance = -np.median(np.append(shared[shared < 0], 0))
    faces, ranks = np.nonzero(shared > _TIMES_CHANCE * max(chance, _LEAST_CHANCE))
    return list(zip(faces.tolist(), near[faces, ranks].tolist(), strict=True))


def _nearest(descriptors: Floats, face: int) -> Indices:
    order = np.argsort(cdist(descriptors[[face]], descriptors)[0], kind="stable")
    return np.array(order[order != face][:_CANDIDATES])


def _shared_skin(skin: NDArray[np.int8], others: NDArray[np.complex64]) -> Floats:
    """Return how much better a typical patch of each of the others matches than when mirrored."""
    ours = np.stack([_spectra(skin), _spectra(skin[:, ::-1])])
    straight, mirrored = fft.irfft2(ours[:, None].conj() * others).max((-2, -1))
    leads = np.sort((straight - mirrored).reshape(len(others), -1))
    trimmed = leads.shape[1] // 5
    return np.asarray(leads[:, trimmed:-trimmed].mean(axis=1))


def _spectra(skin: NDArray[np.int8]) -> NDArray[np.complex64]:
    """Return the half-whitened spectrum of each patch, scaled so that a perfect match is 1."""
    patches = skin.reshape(-1, _PATCH, skin.shape[1] // _PATCH, _PATCH).swapaxes(1, 2)
    spectra = fft.rfft2(patches.astype(np.float32))
    frequency = np.hypot(fft.fftfreq(_PATCH)[:, None], fft.rfftfreq(_PATCH))
    spectra *= ((frequency > 0) & (frequency < _FINEST)) / np.sqrt(np.abs(spectra) + 1)
    size = np.linalg.norm(spectra, axis=(-2, -1), keepdims=True) * np.sqrt(2) / _PATCH
    return np.asarray(spectra / (size + 1e-6), np.complex64)

"""Random splits and folds. `people` labels each face, and one person never straddles a split."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from socialcore.common.arrays import Indices

FOLDS = 10


class Split(NamedTuple):
    train: Indices
    validation: Indices
    test: Indices


def _ranks(people: Indices, rng: np.random.Generator) -> tuple[Indices, int]:
    """Return each face's person's place in a random order of the people, and their number."""
    names, person = np.unique(people, return_inverse=True)
    return np.argsort(rng.permutation(len(names)))[person], len(names)


def repeated_splits(people: Indices, repeats: int, seed: int = 0) -> Iterator[Split]:
    """Yield the paper's random splits of the people: 64% training, 16% validation, 20% test."""
    rng = np.random.default_rng(seed)
    for _ in range(repeats):
        ranks, count = _ranks(people, rng)
        part = np.digitize(ranks, [round(0.64 * count), round(0.8 * count)])
        yield Split(*(np.flatnonzero(part == index) for index in range(3)))


def hold_out(people: Indices, share: float = 0.2, seed: int = 0) -> tuple[Indices, Indices]:
    """Return the positions of the faces kept, and of the `share` of people held out."""
    ranks, count = _ranks(people, np.random.default_rng(seed))
    held = ranks < max(1, round(share * count))
    return np.flatnonzero(~held), np.flatnonzero(held)


def assign_folds(people: Indices, seed: int = 0) -> Indices:
    """Return each face's fold, 0 to 9.

    For OMI's faces in numeric order and seed 0, these are the folds that face-trait-transformer
    reports on: `np.array_split(np.random.default_rng(0).permutation(1004), 10)`.
    """
    ranks, count = _ranks(people, np.random.default_rng(seed))
    return np.sort(np.arange(count) % FOLDS)[ranks]

"""The way from a recipe to the code that computes it, in training and in scoring alike."""

import pkgutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Protocol

from socialcore.common.arrays import Floats
from socialcore.common.recipe import Recipe
from socialcore.faces import helper
from socialcore.faces.frame import Face
from socialcore.features.catalogue import KINDS


class Extractor(Protocol):
    batch_size: int

    def __call__(self, batches: Iterable[Sequence[Face]]) -> Iterator[Floats]:
        """One (faces, features) float32 matrix for each batch."""


class _Plain:
    batch_size = 32

    def __init__(self, extract: Callable[[Sequence[Face]], Floats]) -> None:
        self.extract = extract

    def __call__(self, batches: Iterable[Sequence[Face]]) -> Iterator[Floats]:
        return helper.each(self.extract, batches, ahead=1)


def make_extractor(recipe: Recipe, device: str = "auto") -> Extractor:
    """Return what computes the features of a recipe that has been through `resolve`."""
    extractor = pkgutil.resolve_name(KINDS[recipe.kind].extractor)
    return extractor(recipe, device) if recipe.kind == "network" else _Plain(extractor)

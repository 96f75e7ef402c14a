"""The way from a recipe to the code that computes it. Standard library only, until it is used.

Each kind lives in a module of its own, imported by name, so that editing one kind's code
rebuilds that kind's features alone.
"""

import importlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Protocol

from socialcore.features.recipe import Kind, Recipe

if TYPE_CHECKING:
    from socialcore.arrays import Floats
    from socialcore.faces.frame import Face


class Extractor(Protocol):
    batch_size: int

    def __call__(self, batches: "Iterable[Sequence[Face]]") -> "Iterator[Floats]":
        """One (faces, features) float32 matrix for each batch."""


class _Plain:
    batch_size = 32

    def __init__(self, extract: "Callable[[Sequence[Face]], Floats]") -> None:
        self.extract = extract

    def __call__(self, batches: "Iterable[Sequence[Face]]") -> "Iterator[Floats]":
        return map(self.extract, batches)


def module_of(kind: Kind) -> str:
    return f"socialcore.features.{kind}"


def make_extractor(recipe: Recipe, device: str = "auto") -> Extractor:
    """`recipe` has been through `resolve`."""
    module = importlib.import_module(module_of(recipe.kind))
    if recipe.kind == "network":
        extractor: Extractor = module.Extractor(recipe, device)
        return extractor
    return _Plain(module.extract)

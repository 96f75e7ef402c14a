"""Carrying on with smaller batches when a GPU's memory runs out."""

from collections.abc import Callable
from typing import TypeVar

import torch

T = TypeVar("T")


def halving(work: Callable[[int], T], size: int) -> tuple[T, int]:
    """Return `work(size)` and the size, which is halved until the GPU's memory suffices."""
    while True:
        try:
            return work(size), size
        except torch.OutOfMemoryError:
            if size == 1:
                raise
            size //= 2

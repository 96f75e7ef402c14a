"""Lazy sequences, so that memory stays flat over any number of images."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import TypeVar

T = TypeVar("T")


def batched(items: Iterable[T], size: int) -> Iterator[list[T]]:
    iterator = iter(items)
    while batch := list(islice(iterator, size)):
        yield batch


def prefetch(items: Iterable[T]) -> Iterator[T]:
    """Produce the next item in a thread while the caller works on this one."""
    singles = batched(items, 1)
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, singles, None)
        while single := coming.result():
            coming = pool.submit(next, singles, None)
            yield single[0]

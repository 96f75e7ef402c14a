"""Long sequences: their progress, and working ahead on them while memory stays flat."""

import os
import sys
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from itertools import islice
from operator import length_hint
from typing import Any, TypeVar

from tqdm import tqdm

T = TypeVar("T")
THREADS = min(4, os.cpu_count() or 1)  # more would only wait for dlib, each holding a photo


def track(
    items: Iterable[T], label: str, total: int | None = None, size: Callable[[T], int] | None = None
) -> Iterator[T]:
    """Yield `items` under a progress bar that appears once the work proves long.

    An item counts when the caller is done with it: as one, or if it is a batch as its `size`.
    """
    total = total or length_hint(items) or None
    pause = 0.5 if sys.stderr.isatty() else 5.0
    with tqdm(desc=label, total=total, delay=2.0, mininterval=pause, miniters=1) as bar:
        for item in items:
            yield item
            bar.update(size(item) if size else 1)


def batched(items: Iterable[T], size: int) -> Iterator[list[T]]:
    iterator = iter(items)
    while batch := list(islice(iterator, size)):
        yield batch


def in_threads(function: Callable[[Any], T], items: Iterable[Any]) -> Iterator[T]:
    """Map the function over the items, a few at once. OpenCV, Pillow and NumPy release the GIL."""
    with ThreadPoolExecutor(THREADS) as pool:
        yield from map_ahead(pool, function, items, THREADS)


def track_threads(function: Callable[[Any], T], items: Collection[Any], label: str) -> Iterator[T]:
    """Do as `in_threads` does, under a progress bar."""
    return track(in_threads(function, items), label, len(items))


def map_ahead(
    pool: Executor, function: Callable[[Any], T], items: Iterable[Any], ahead: int
) -> Iterator[T]:
    """Map the function over the items. The pool starts at once, and keeps `ahead` of the caller."""
    submitted = (pool.submit(function, item) for item in items)
    waiting: deque[Future[T]] = deque(islice(submitted, ahead))

    def answers() -> Iterator[T]:
        while waiting:
            waiting.extend(islice(submitted, 1))
            yield waiting.popleft().result()

    return answers()

"""Long sequences: their progress, and taking them in batches so that memory stays flat."""

import sys
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import TypeVar

from tqdm import tqdm

T = TypeVar("T")


def track(items: Iterable[T], label: str, total: int | None = None) -> Iterator[T]:
    """Yield `items` under a progress bar that appears once the work proves long."""
    pause = 0.5 if sys.stderr.isatty() else 5.0
    yield from tqdm(items, desc=label, total=total, delay=2.0, mininterval=pause)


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

"""Long sequences: their progress, and working ahead on them while memory stays flat."""

import os
import sys
import time
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import islice
from operator import length_hint
from typing import Any, NamedTuple, TypeVar

from tqdm import tqdm

from socialcore.common.messages import shown_messages

T = TypeVar("T")
THREADS = min(4, os.cpu_count() or 1)  # more would only wait for dlib, each holding a photo


class Progress(NamedTuple):
    """How far a step of long work has come, as `watch` tells it.

    Attributes
    ----------
    label : str
        The step, such as "Finding faces". One step can lie within another.
    done, total : int
        They are equal when the step ends. Before that, `total` is None if it is unknown.
    seconds_left : float or None
        At the rate so far.
    """

    label: str
    done: int
    total: int | None
    seconds_left: float | None


_watcher: ContextVar[Callable[[Progress], None] | None] = ContextVar("watcher", default=None)


@contextmanager
def watch(
    on_progress: Callable[[Progress], None], on_message: Callable[[str], None]
) -> Iterator[None]:
    """Within a `with` block, pass this thread's progress and all messages to your own functions.

    Parameters
    ----------
    on_progress : callable
        Gets a `Progress`, in place of each bar. To cancel the work, raise KeyboardInterrupt.
    on_message : callable
        Gets each message and warning, as text.

    Examples
    --------
    >>> with socialcore.watch(print, print):
    ...     socialcore.prepare("photos", "stimuli")
    """
    token = _watcher.set(on_progress)
    try:
        with shown_messages(on_message):
            yield
    finally:
        _watcher.reset(token)


def track(
    items: Iterable[T], label: str, total: int | None = None, size: Callable[[T], int] | None = None
) -> Iterator[T]:
    """Yield `items` under a progress bar that appears once the work proves long.

    An item counts when the caller is done with it: as one, or if it is a batch as its `size`.
    """
    total = total or length_hint(items) or None
    pause = 0.5 if sys.stderr.isatty() else 5.0
    watcher = _watcher.get()
    tell = watcher or (lambda _: None)
    start = time.monotonic()
    done = 0
    tell(Progress(label, done, total, None))
    hidden = bool(watcher)
    with tqdm(None, label, total, delay=2.0, mininterval=pause, miniters=1, disable=hidden) as bar:
        for item in items:
            yield item
            bar.update(step := size(item) if size else 1)
            done += step
            left = (time.monotonic() - start) * (total / done - 1) if total else None
            tell(Progress(label, done, total, left))
    tell(Progress(label, done, done, 0))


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

"""A second process for dlib, which holds the GIL, so that a network can load and run meanwhile.

Only the command line starts one: a library that starts processes breaks scripts and notebooks.
Standard library only, so that it can start before anything slow is imported.
"""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import contextmanager, suppress
from itertools import islice
from typing import Any, TypeVar

from socialcore.common.errors import SocialcoreError

T = TypeVar("T")
_pool: ProcessPoolExecutor | None = None


def start() -> None:
    """Start the helper, unless this process has dlib already, and perhaps threads."""
    global _pool
    if "dlib" not in sys.modules and (os.cpu_count() or 1) > 1:
        with suppress(OSError, NotImplementedError):  # where the system allows no such process
            pool = ProcessPoolExecutor(1, initializer=_serve)
            pool.submit(_load)
            _pool = pool


def is_running() -> bool:
    return _pool is not None


def each(function: Callable[[Any], T], items: Iterable[Any], ahead: int) -> Iterator[T]:
    """Map the function over the items. A helper starts at once, and keeps `ahead` of the caller."""
    if _pool is None:
        return map(function, items)
    submitted = (_pool.submit(function, item) for item in items)
    with _as_an_error():
        return _answers(deque(islice(submitted, ahead)), submitted)


def _answers(waiting: deque[Future[T]], more: Iterator[Future[T]]) -> Iterator[T]:
    with _as_an_error():
        while waiting:
            waiting.extend(islice(more, 1))
            yield waiting.popleft().result()


@contextmanager
def _as_an_error() -> Iterator[None]:
    try:
        yield
    except BrokenExecutor:
        raise SocialcoreError("Finding faces was cut off. Memory may have run out.") from None


def _serve() -> None:
    """Leave Ctrl+C to the command, and end with it, even if it is killed."""

    def follow() -> None:
        multiprocessing.parent_process().join()  # type: ignore[union-attr]
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OPENCV_FOR_THREADS_NUM"] = "1"
    threading.Thread(target=follow, daemon=True).start()


def _load() -> None:
    """Import and load in the helper all that its first photo will need."""
    from socialcore.faces import detect, find  # noqa: F401

    detect.detector()
    detect.landmarker()
    detect.describer()

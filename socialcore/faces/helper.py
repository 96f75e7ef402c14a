"""A second process for dlib, which holds the GIL, so that a network can load and run meanwhile.

Only the command line starts one: a library that starts processes breaks scripts and notebooks.
This module imports nothing slow, so that the helper can start first.
"""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from socialcore.common.errors import SocialcoreError
from socialcore.common.progress import map_ahead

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
    with _as_an_error():
        return _answers(map_ahead(_pool, function, items, ahead))


def _answers(coming: Iterator[T]) -> Iterator[T]:
    with _as_an_error():
        yield from coming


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

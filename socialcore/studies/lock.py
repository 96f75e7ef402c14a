"""One run at a time in a study's folder, and no `clean` during any. Standard library only."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from socialcore.common.errors import SocialcoreError
from socialcore.common.files import PARTIAL
from socialcore.studies.layout import Layout


def claim(study: Layout) -> None:
    """Lock the folder until this process ends, however it ends, and clear what a kill left."""
    folder = study.root
    _require_own(study)
    _lock(study.lock, alone=True)
    _lock(study.cache_lock, alone=False)
    for leftover in [*folder.rglob(f"{PARTIAL}*"), *study.cache.rglob(f"{PARTIAL}{folder.name}.*")]:
        leftover.unlink(missing_ok=True)


@contextmanager
def hold_caches(study: Layout, alone: bool = False) -> Iterator[None]:
    """Lock the shared caches: beside other users to read them, or `alone` to delete them."""
    descriptor = _lock(study.cache_lock, alone)
    try:
        yield
    finally:
        os.close(descriptor)


def _lock(file: Path, alone: bool) -> int:
    (place := file.parent).mkdir(parents=True, exist_ok=True)
    descriptor = os.open(file, os.O_CREAT | os.O_RDWR, 0o666)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB if alone else fcntl.LOCK_SH)
    except BlockingIOError:
        os.close(descriptor)
        raise SocialcoreError(f"Another run is at work in {place}. Wait for it to end.") from None
    return descriptor


def _require_own(study: Layout) -> None:
    """Refuse a folder that no run has made, if a run would replace a file in it."""
    if any(mark.exists() for mark in (study.lock, study.info, study.log("check_study"))):
        return
    tables = (study.ratings, study.faces, study.metrics, study.champions, study.lookalikes)
    for file in (*tables, study.report, study.figure, study.contact_sheets):
        if file.exists():
            raise SocialcoreError(
                f"The run would replace {file}, which it did not write. Move that, or set "
                "another `results` folder or study name."
            )

"""One run at a time in a study's folder, and no `clean` during any. Standard library only."""

import os
import shutil
from collections import Counter
from pathlib import Path

from socialcore.common.config import CACHE
from socialcore.common.errors import SocialcoreError
from socialcore.common.files import PARTIAL, digest

_CACHE_LOCK = ".cache-lock"
_MARKS_OF_A_RUN = (".lock", "work/study.json", "logs/check_study.log")
_WRITTEN = (
    *("ratings.csv", "faces.csv", "metrics.csv", "champions.csv", "lookalikes.csv"),
    *("report.html", "figures/accuracy.png", "contact_sheets"),
)


def claim(folder: Path) -> None:
    """Lock a study's folder until this process ends, however it ends. Clear what a kill left."""
    refuse_foreign(folder)
    _lock(folder / ".lock", alone=True)
    _lock(folder.parent / _CACHE_LOCK, alone=False)
    for place in (folder, folder.parent / CACHE):
        for leftover in place.rglob(f"{PARTIAL}*"):
            leftover.unlink(missing_ok=True)


def refuse_foreign(folder: Path) -> None:
    """Refuse a folder that no run has made, if a run would replace a file in it."""
    if any((folder / mark).exists() for mark in _MARKS_OF_A_RUN):
        return
    for file in (folder / name for name in _WRITTEN):
        if file.exists():
            raise SocialcoreError(
                f"The run would replace {file}, which it did not write. Move that, or set "
                "another `results` folder or study name."
            )


def clear_caches(results: Path) -> dict[str, int]:
    """Remove the caches, and nothing else. Return the bytes that each kind held."""
    if not results.is_dir() or (results / "work/study.json").exists():
        raise SocialcoreError(f"{results} is no folder of studies. Name yours with `results`.")
    freed = Counter[str]()
    lock = _lock(results / _CACHE_LOCK, alone=True)
    try:
        for kind in ("faces", "features"):
            for folder in (results / CACHE / kind).glob("[0-9a-f]" * len(digest(None))):
                if folder.is_dir() and not folder.is_symlink():
                    files = (file for file in folder.rglob("*") if not file.is_dir())
                    freed[kind] += sum(file.lstat().st_size for file in files)
                    shutil.rmtree(folder)
    finally:
        os.close(lock)
    return +freed


def _lock(file: Path, alone: bool) -> int:
    """Return the descriptor that holds the lock. A shared one waits, and the other does not."""
    file.parent.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(file, os.O_CREAT | os.O_RDWR, 0o666)
    try:
        import fcntl

        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB if alone else fcntl.LOCK_SH)
    except ImportError:
        pass  # Windows, where no workflow runs
    except BlockingIOError:
        os.close(descriptor)
        raise SocialcoreError(
            f"Another run is at work in {file.parent}. Wait for it to end."
        ) from None
    return descriptor

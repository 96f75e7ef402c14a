"""One run at a time in a study's results folder. Standard library only."""

import fcntl
import os
from pathlib import Path

from socialcore.errors import SocialcoreError
from socialcore.files import PARTIAL


def claim(folder: Path) -> None:
    """Lock the folder until this process ends, however it ends, and clear what a kill left."""
    folder.mkdir(parents=True, exist_ok=True)
    lock = os.open(folder / ".lock", os.O_CREAT | os.O_RDWR, 0o666)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise SocialcoreError(f"Another run is at work in {folder}. Wait for it to end.") from None
    for leftover in folder.rglob(f"{PARTIAL}*"):
        leftover.unlink(missing_ok=True)

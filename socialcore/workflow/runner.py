"""Running one step as a job: its arguments, its log and its errors."""

import errno
import inspect
import io
import os
import pkgutil
import resource
import sys
import time
import traceback
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import ValidationError, validate_call

from socialcore.common.errors import SocialcoreError
from socialcore.common.messages import ERROR_MARK, QUIET, shown_messages


class _Tee(io.TextIOBase):
    """Standard error, copied to the log. In a quiet run it goes to the log alone."""

    def __init__(self, log: Path) -> None:
        self.log, self.terminal = log.open("w", encoding="utf-8"), sys.stderr

    def write(self, text: str) -> int:
        with suppress(OSError):  # a full disk must not hide the message that says so
            self.log.write(text)
            self.log.flush()
            if QUIET in os.environ:
                return len(text)
        return self.terminal.write(text)

    def flush(self) -> None:
        self.terminal.flush()


def run_step(function: str, arguments: Mapping[str, Any], log: str) -> int:
    """Call `module:function` with the arguments that it names, and return an exit status."""
    sys.stderr = _Tee(Path(log))
    start = time.perf_counter()
    try:
        step = validate_call(pkgutil.resolve_name(function))  # converts them to their types
        wanted, imported = inspect.signature(step).parameters, time.perf_counter()
        with shown_messages():
            step(**{name: value for name, value in arguments.items() if name in wanted})
    except Exception as error:
        print(ERROR_MARK + _error_message(error), file=sys.stderr)
        return 1
    usage = resource.getrusage(resource.RUSAGE_SELF)
    print(
        f"seconds={time.perf_counter() - start:.2f} importing={imported - start:.2f} "
        f"cpu={usage.ru_utime + usage.ru_stime:.2f} max_rss={usage.ru_maxrss}",
        file=sys.stderr.log,
        flush=True,
    )
    return 0


def _error_message(error: Exception) -> str:
    if isinstance(error, ValidationError):
        faults = [f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors()]
        return "The configuration has a fault: " + "; ".join(faults)
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return "The disk is full. Finished files are safe: free some space and run again."
    if not isinstance(error, SocialcoreError | OSError):
        traceback.print_exc()
    return str(error)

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
from typing import Any, TextIO

from pydantic import ValidationError, validate_call

from socialcore.errors import SocialcoreError
from socialcore.workflow.logs import ERROR_MARK, QUIET


class _Tee(io.TextIOBase):
    def __init__(self, log: TextIO) -> None:
        self.log, self.terminal = log, sys.stderr

    def write(self, text: str) -> int:
        with suppress(OSError):  # a full disk must not hide the message that says so
            self.log.write(text)
            self.log.flush()
            if QUIET in os.environ:
                return len(text)
        return self.terminal.write(text)

    def flush(self) -> None:
        self.terminal.flush()


def run_step(step: Mapping[str, Any], arguments: Mapping[str, Any], log: Path, threads: int) -> int:
    """Call the step's function with the arguments that it names, converted to their types."""
    os.environ["OPENCV_FOR_THREADS_NUM"] = str(threads)
    sys.stderr = _Tee(log.open("w", encoding="utf-8"))
    start = time.perf_counter()
    try:
        function = validate_call(pkgutil.resolve_name(step["function"]))
        wanted, imported = inspect.signature(function).parameters, time.perf_counter()
        function(**{name: value for name, value in arguments.items() if name in wanted})
    except Exception as error:
        print(ERROR_MARK + _explain(error), file=sys.stderr)
        return 1
    usage = resource.getrusage(resource.RUSAGE_SELF)
    print(
        f"seconds={time.perf_counter() - start:.2f} importing={imported - start:.2f} "
        f"cpu={usage.ru_utime + usage.ru_stime:.2f} max_rss={usage.ru_maxrss}",
        file=sys.stderr.log,
        flush=True,
    )
    return 0


def _explain(error: Exception) -> str:
    if isinstance(error, ValidationError):
        faults = [f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors()]
        return "The configuration has a fault: " + "; ".join(faults)
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return "The disk is full. Finished files are safe: free some space and run again."
    if not isinstance(error, SocialcoreError | OSError):
        traceback.print_exc()
    return str(error)

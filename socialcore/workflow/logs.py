"""Reading a job's messages back from its log. Standard library only."""

import re
from pathlib import Path
from typing import NamedTuple

from socialcore.common.messages import ERROR_MARK, QUIET

IN_QUIET_JOBS = {QUIET: "1", "TQDM_BAR_FORMAT": "{desc} {n_fmt}/{total_fmt}", "TQDM_LEAVE": ""}


class JobLog(NamedTuple):
    messages: list[str]
    status: str
    """The unfinished last line, where the job counts its progress."""
    error: str


def read_log(log: Path, since: float) -> JobLog:
    """Return a job's messages as a terminal would show them; none from before `since`."""
    try:
        text = log.read_bytes().decode(errors="replace") if log.stat().st_mtime >= since else ""
    except OSError:
        text = ""
    said = re.split(rf"{ERROR_MARK}|Traceback \(most|\bseconds=\d", text)[0]
    *lines, status = (line.rpartition("\r")[2].rstrip() for line in said.split("\n"))
    return JobLog([line for line in lines if line], status, text.partition(ERROR_MARK)[2].strip())

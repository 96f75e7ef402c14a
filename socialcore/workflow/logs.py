"""Reading a job's messages back from its log. Standard library only."""

import re
from pathlib import Path

from socialcore.results.layout import in_every_study

ERROR_MARK = "socialcore: error: "
QUIET = "SOCIALCORE_QUIET"
"""Set where the run shows its jobs' logs itself, so that they need not write to the terminal."""

_BAR = re.compile(r"(.*): +(?:\d+%\|.*\| )?(\d+(?:/\d+)?)(?:it)? \[\d+:\d\d.*\] *")


def errors_since(results: Path, start: float) -> list[str]:
    logs = in_every_study(results, lambda study: study.log("**/*"))
    failed = {cause_in(log, start): log for log in logs}
    return [failure(cause, log) for cause, log in sorted(failed.items()) if cause]


def failure(cause: str, log: Path | str) -> str:
    return f"{ERROR_MARK}{cause}\nThe job's log is {log}"


def cause_in(log: Path, start: float) -> str:
    return _text(log, start).partition(ERROR_MARK)[2].strip()


def messages_in(log: Path, start: float) -> tuple[list[str], str]:
    """The whole lines up to any error, and how far the job's progress bar has come."""
    text = re.split(rf"(?m){ERROR_MARK}|Traceback \(most|^seconds=", _text(log, start))[0]
    *lines, last = (line.rpartition("\r")[2] for line in text.split("\n"))
    bar = _BAR.fullmatch(last)
    said = [line.rstrip() for line in lines if line.strip() and not _BAR.fullmatch(line)]
    return said, " ".join(bar.groups()) if bar else ""


def _text(log: Path, start: float) -> str:
    """Nothing, if the log is from before `start`."""
    try:
        return log.read_bytes().decode(errors="replace") if log.stat().st_mtime >= start else ""
    except OSError:
        return ""

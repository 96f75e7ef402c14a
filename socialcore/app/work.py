"""The work that the page starts. It belongs to the server, so a reload loses none of it.

Each job, and each set of dropped files, has a numbered folder that is never used again.
"""

import json
import logging
import os
import re
import shlex
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

import pandas as pd

import socialcore

LAUNCHER = ["socialcore"]
"""The words that start a command on this machine."""
_CUT_OFF = "The app was closed before this was finished. Start it again."
_RECORD = ".job.json"
_KEPT = ("title", "command", "rows", "notes", "error")
_jobs: dict[str, "Job"] = {}
_turn = threading.Lock()  # one job at a time, since each uses all the cores


@dataclass
class Job:
    """One piece of long work, and what has come of it so far."""

    folder: str
    title: str = ""
    command: str = ""
    rows: list[dict[str, Any]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    error: str = _CUT_OFF
    steps: dict[str, socialcore.Progress] = field(default_factory=dict)
    doing: str = ""
    """What it says while it has no count. It is empty once the job has ended."""
    must_stop: bool = False

    def add_rows(self, table: pd.DataFrame) -> None:
        self.rows = self.rows + json.loads(table.round(4).to_json(orient="records"))

    def cancel(self) -> None:
        self.must_stop = True

    def _advance(self, step: socialcore.Progress) -> None:
        if self.must_stop:
            raise KeyboardInterrupt
        steps = self.steps | {step.label: step}
        self.steps = {label: each for label, each in steps.items() if each.done != each.total}

    def _run(self, task: Callable[["Job"], None]) -> None:
        try:
            with _turn, socialcore.watch(self._advance, self.notes.append):
                self.doing = "Working…"
                task(self)
        except KeyboardInterrupt:
            self.error = "Cancelled."
        except (socialcore.SocialcoreError, OSError) as error:
            self.error = str(error)
        except Exception as error:
            logging.exception("A fault in socialcore")
            self.error = f"socialcore has a fault ({error!r}). Its window has the details."
        self.steps = {}
        self.doing = ""
        self._save()

    def _save(self) -> None:
        record = {name: getattr(self, name) for name in _KEPT}
        record["error"] = _CUT_OFF if self.doing else self.error
        Path(self.folder, _RECORD).write_text(json.dumps(record))


def start(folder: str, title: str, words: list[str], task: Callable[[Job], None]) -> None:
    """Run the task in the background. `words` are those of the command that repeats it."""
    line = " ".join(map(_quoted, [*LAUNCHER, *words]))
    command = f"cd {'/d ' * (os.name == 'nt')}{_quoted(str(Path.cwd()))}\n{line}"
    job = _jobs[folder] = Job(folder, title, command, error="", doing="Waiting for other work…")
    job._save()
    threading.Thread(target=job._run, args=[task], daemon=True).start()


def job_in(folder: str | None) -> Job | None:
    """Return the job of a folder, even if it ran before the app was last started."""
    if folder and folder not in _jobs and Path(folder).is_dir():
        record = Path(folder, _RECORD)
        _jobs[folder] = Job(folder, **json.loads(record.read_text() if record.exists() else "{}"))
    return _jobs.get(folder or "")


def new_folder(kind: str) -> str:
    """Make the next numbered folder, such as scores/3."""
    name = next(name for number in count(1) if not Path(name := f"{kind}/{number}").exists())
    Path(name).mkdir(parents=True)
    return name


def folders(kind: str) -> list[str]:
    """Return the numbered folders of a kind, the newest first."""
    numbers = [int(path.name) for path in Path(kind).glob("*") if path.name.isdecimal()]
    return [f"{kind}/{number}" for number in sorted(numbers, reverse=True)]


def short(folder: str) -> str:
    """Return what a set, or a subfolder of one, is called on the page."""
    kind, number, *inner = Path(folder).parts
    files = files_in(folder)
    first = files[0].parts[2] if files else "empty"
    name = f"{'Set' if kind == 'photos' else 'File'} {number}: {'/'.join(inner) or first}"
    if len(files) < 2:
        return name
    is_loose = not inner and Path(folder, first).is_file()
    return f"{name}{' and others' if is_loose else ''} ({len(files):,} files)"


def files_in(folder: str | None) -> list[Path]:
    """Return the files under a folder, or the one file that is given in its place."""
    if not folder:
        return []
    return sorted(f for f in [Path(folder), *Path(folder).rglob("[!.]*")] if f.is_file())


def _quoted(word: str) -> str:
    if os.name != "nt" or re.fullmatch(r"[\w./:=+-]+", word):
        return shlex.quote(word)
    return '"' + word.replace('"', '""').replace("%", '"^%"') + '"'

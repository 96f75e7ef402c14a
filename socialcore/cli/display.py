"""The Snakemake logger plugin `socialcore`: the stage, a progress bar and the jobs' messages."""

import csv
import logging
import os
import re
import shlex
import signal
import sys
import threading
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent
from tqdm import tqdm

from socialcore.common.config import results_folder
from socialcore.common.files import read_json
from socialcore.common.messages import ERROR_MARK, QUIET, command, say

# The rules that begin a stage. Any other is counted with the stage that is under way.
STAGES = {
    "download_weights": "Fetching what the features need",
    "draw_demo": "Drawing the simulated study",
    "download_study": "Downloading the study",
    "check_study": "Reading the study",
    "find_faces": "Finding and checking the faces",
    "extract_features": "Computing features",
    "fit_models": "Fitting models",
    "learn_editor": "Learning to edit faces",
    "finetune_network": "Fine-tuning",
    "train_network": "Training networks",
    "sweep_layers": "Comparing layers",
    "measure_transfer": "Testing on other studies",
    "analyse_study": "Analysing",
    "portray_traits": "Picturing each impression",
    "draw_units": "Picturing each impression",
    "write_report": "Writing the report",
    "track_fits": "Recording in MLflow",
    "score_photos": "Scoring photos",
}
_BAR = "{desc} |{bar:16}| {n}/{total} jobs, {elapsed}{postfix}"
# In its log, a job's own bar is a count that vanishes when it is done.
_COUNT = "{desc} {n_fmt}/{total_fmt}, {remaining} left"
_IN_QUIET_JOBS = {QUIET: "1", "TQDM_BAR_FORMAT": _COUNT, "TQDM_LEAVE": ""}
_PAUSE = 10  # seconds between the counts that a file gets in place of a bar
_MOST_FILES = 5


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


class LogHandler(LogHandlerBase):
    """Takes the place of Snakemake's output, except in a dry or verbose run."""

    writes_to_file = has_formatter = needs_rulegraph = False
    has_filter = True

    @property
    def writes_to_stream(self) -> bool:
        asked = self.common_settings
        return not (asked.dryrun or asked.verbose or asked.debug_dag)

    def __post_init__(self) -> None:
        self._since = time.time() - 1  # files' clocks are coarser
        self._running: dict[int, tuple[str | None, Path]] = {}
        self._done = self._total = 0
        self._counted = 0.0
        self._said: set[str] = set()
        self._held: list[str] = []
        """Snakemake's errors, and its words before the run starts. Shown if no job explains."""
        self._targets: list[str] = []
        self._last_lines: list[str] = []
        self._started = self._explained = self._interrupted = False
        self._ended = threading.Event()
        self._bar: Any = None
        if self.writes_to_stream:
            os.environ.update(_IN_QUIET_JOBS)
            if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
                signal.signal(signal.SIGINT, self._interrupt)

    def emit(self, record: Any) -> None:
        event = getattr(record, "event", None)
        if not self.writes_to_stream:
            return
        if event == LogEvent.WORKFLOW_STARTED:
            self._started = True
            self._held = []
        elif hasattr(record, "default_targets"):  # from the Snakefile
            self._targets += record.default_targets
        elif hasattr(record, "last_lines"):
            self._last_lines += ["", record.getMessage()]
        elif event == LogEvent.RUN_INFO:
            self._total = record.stats["total"]
        elif event == LogEvent.PROGRESS:
            self._done = record.done
            self._total = record.total
        elif event == LogEvent.JOB_INFO and record.log:
            self._begin(record)
        elif event == LogEvent.JOB_FINISHED:
            self._refresh()
            self._running.pop(record.job_id, None)
        elif event == LogEvent.JOB_ERROR:
            self._fail(record)
        else:
            self._other(record)

    def close(self) -> None:
        if self._ended.is_set():
            return
        self._ended.set()
        if self._bar is not None:
            self._bar.close()
        if self._started and not (self._held or self._interrupted):
            if not self._total:
                say("Everything is up to date.")
            targets = [*map(Path, dict.fromkeys(self._targets))]
            for line in self._last_lines + closing_lines(targets):
                say(line)
        elif self._held and not (self._explained or self._interrupted):
            say("\n".join(self._held))

    def _other(self, record: Any) -> None:
        if record.levelno >= logging.ERROR or not self._started:
            self._held.append(self.format(record).strip())
        elif record.levelno == logging.WARNING or record.module == "conda":
            self._say_once(record.getMessage())

    def _begin(self, job: Any) -> None:
        stage = STAGES.get(job.rule_name)
        self._running[job.jobid] = stage, Path(job.log[0])
        named = set(map(Path, sys.argv))
        self._targets += [file for file in job.output if Path(file) in named]
        if self._bar is None:
            hidden = not sys.stderr.isatty()
            self._bar = tqdm(desc="Working", total=1, bar_format=_BAR, leave=False, disable=hidden)
            threading.Thread(target=self._keep_refreshing, daemon=True).start()
        if stage and self._bar.disable and stage not in self._said:
            self._said.add(stage)
            say(f"[{self._done}/{self._total} jobs] {stage}")
        self._refresh()

    def _keep_refreshing(self) -> None:
        while not self._ended.wait(1):
            with self.lock:  # type: ignore[union-attr]
                self._refresh()

    def _refresh(self) -> None:
        """Pass on the running jobs' new messages, and redraw the bar."""
        logs = [read_log(log, self._since) for _, log in self._running.values()]
        for message in (message for log in logs for message in log.messages):
            self._say_once(message)
        status = ", ".join(log.status for log in logs if log.status)
        if status and self._bar.disable and time.time() > self._counted + _PAUSE:
            self._counted = time.time()
            say(f"[{self._done}/{self._total} jobs] {status}")
        if logs and not self._bar.disable:
            stages = (stage for stage, _ in self._running.values() if stage)
            self._bar.desc = next(stages, self._bar.desc)
            self._bar.n = self._done
            self._bar.total = self._total
            self._bar.set_postfix_str(status)

    def _fail(self, job: Any) -> None:
        self._refresh()
        self._running.pop(job.jobid, None)
        log = job.log[0] if job.log else ".snakemake/log/"
        cause = read_log(Path(log), self._since).error
        died = f"{job.rule_name} died. If memory ran out, use fewer --cores."
        cause = cause or "\n".join([died, *self._held])
        self._held = []
        self._explained = True
        if cause not in self._said and not self._interrupted:
            self._said.add(cause)
            say(f"{ERROR_MARK}{cause}\nThe job's log is {log}")

    def _interrupt(self, *_: object) -> None:
        self._interrupted = True
        self._say_once("Stopping. Finished work is kept, and the same command carries on.")
        raise KeyboardInterrupt

    def _say_once(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            say(message)


def closing_lines(targets: Sequence[Path]) -> list[str]:
    """Return the lines about the files that were asked for. A report stands for its study."""
    studies = [file.parent for file in targets if file.name == "report.html"]
    others = [f for f in targets if not any(f.is_relative_to(study) for study in studies)]
    lines = [f"Ready: {file}" for file in others[:_MOST_FILES]]
    if len(others) > _MOST_FILES:
        lines.append(f"and {len(others) - _MOST_FILES:,} more.")
    for study in studies:
        info = read_json(study / "work/study.json")
        model = shlex.quote(str(study))
        results = study.parent
        ui = ["ui"] if results == results_folder(None) else ["ui", "--results", str(results)]
        lines += [
            "",
            _headline(study, info["traits"], info["simulated"]),
            f"Report: {study / 'report.html'}",
            f"Next:   {command('init --images FOLDER --ratings FILE')}   # your own study"
            if info["source"] == "demo"
            else f"Next:   {command(f'score PHOTOS --model {model}')}   # score other photos",
            f"        {command(shlex.join(ui))}   # compare the fits",
        ]
    return lines


def _headline(study: Path, traits: list[str], simulated: bool) -> str:
    # The champion of all traits. Where no fit can score a photo there is none.
    fit = [{"features": "fusion"}, *_rows(study / "champions.csv")][-1]["features"]
    row = [row for row in _rows(study / "analysis/accuracy.csv") if row["features"] == fit][-1]
    r, low, high = (float(row[f"pearson{end}"] or "nan") for end in ("", "_low", "_high"))
    what = traits[0] if len(traits) == 1 else f"the mean of {len(traits):,} traits"
    label = "Simulated data. " if simulated else ""
    return (
        f"{label}Agreement with the raters on faces held out from fitting:\n"
        f"  r = {r:.2f} (interval {low:.2f} to {high:.2f}) for {what}, "
        f"by the fit {fit}, on {int(row['faces']):,} faces."
    )


def _rows(table: Path) -> list[dict[str, str]]:
    with table.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))

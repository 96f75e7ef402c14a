"""A quiet run: the stage, a progress bar and the jobs' messages, in place of Snakemake's output."""

import logging
import re
import sys
import threading
import time
from collections import Counter
from pathlib import Path
from typing import Any

from tqdm import tqdm

from socialcore.progress import say
from socialcore.workflow.ending import ending
from socialcore.workflow.logs import cause_in, failure, messages_in

# By rule, or else by rule file.
_STAGES = {
    "resolve_recipe": "Fetching what the features need",
    "learn_editor": "Learning to edit faces",
    "studies": "Reading the study",
    "faces": "Finding and checking the faces",
    "features": "Computing features",
    "fits": "Fitting models",
    "finetune": "Fine-tuning",
    "networks": "Training networks",
    "sweep": "Comparing layers",
    "transfer": "Testing on other studies",
    "ready": "Making the ready model",
    "analysis": "Analysing",
    "visualisation": "Picturing each impression",
    "report": "Writing the report",
    "tracking": "Recording in MLflow",
    "corpora": "Scoring photos",
}
_MOST_LINES = 14  # of warnings, and again of other messages
_BAR = "{desc} |{bar:16}| {n}/{total} jobs, {elapsed}{postfix}"
_BANNER = "Assuming unrestricted"


class Display(logging.Handler):
    """Takes over once Snakemake starts to execute, so options that only inform print as ever."""

    def __init__(self, workflow: Any, logger: logging.Logger) -> None:
        super().__init__(logging.INFO)
        self._workflow, self._start = workflow, time.time() - 1  # files' clocks are coarser
        self._active, self._ended = False, threading.Event()
        self._running: dict[int, tuple[str, Path]] = {}
        self._done = 0
        self._seen: set[object] = set()
        self._lines: Counter[bool] = Counter()
        self._errors: list[str] = []
        self._explained = self._interrupted = False
        self._bar: Any = None
        for handler in logger.handlers:
            if handler.name == "DefaultStreamHandler":
                handler.addFilter(self._leaves_to_snakemake)
        logger.addHandler(self)

    def _leaves_to_snakemake(self, record: logging.LogRecord) -> bool:
        self._active |= getattr(record, "event", None) == "workflow_started"
        return not self._active and not str(record.msg).startswith(_BANNER)

    def emit(self, record: Any) -> None:
        event, text = getattr(record, "event", None), str(record.msg)
        if not self._active:
            return
        if event == "job_info" and self._workflow.get_rule(record.rule_name).script:
            self._begin(record.jobid, record.rule_name, Path(record.log[0]))
        elif event == "job_finished" and record.job_id in self._running:
            self._follow()
            del self._running[record.job_id]
            self._done += 1
        elif event == "job_error":
            self._follow()
            self._running.pop(record.jobid, None)
            self._fail(record.rule_name, record.log)
        elif record.levelno >= logging.ERROR:
            self._errors.append(text.strip())
        elif record.levelno == logging.WARNING:
            self._tell(text, warning=True)
        elif text.startswith("Creating conda environment"):
            say(text)
        elif text.startswith("Terminating processes"):
            self._explained = self._interrupted = True
            say("Stopping. Finished work is kept, and the same command carries on.")
        elif text.startswith("Nothing to be done"):
            say("Everything is up to date.")
            self.succeed()

    def succeed(self) -> None:
        self._stop()
        self._explained, dag = True, self._workflow.dag
        targets = [
            *dag.targetfiles,
            *(f for job in dag.targetjobs if not job.output for f in job.input),
        ] or [f for job in dag.targetjobs for f in job.output]
        say("\n".join(["", *ending([*map(Path, targets)])]))

    def close(self) -> None:
        self._stop()
        if not self._explained:
            for error in self._errors:
                say(error)
        self._errors = []
        super().close()

    def _begin(self, job: int, rule: str, log: Path) -> None:
        file = Path(self._workflow.get_rule(rule).snakefile).stem
        stage = _STAGES.get(rule) or _STAGES.get(file, rule.replace("_", " ").capitalize())
        self._running[job] = stage, log
        total = self._done + sum(job.is_script for job in self._workflow.dag.needrun_jobs())
        if self._bar is None:
            hidden = not sys.stderr.isatty()
            self._bar = tqdm(total=total, bar_format=_BAR, leave=False, disable=hidden)
            threading.Thread(target=self._watch, daemon=True).start()
        self._bar.total = total
        if self._bar.disable and self._is_new(stage):
            say(f"[{self._done}/{total} jobs] {stage}")
        self._follow()

    def _watch(self) -> None:
        while not self._ended.wait(1):
            self.acquire()
            try:
                self._follow()
            finally:
                self.release()

    def _follow(self) -> None:
        """Show what the running jobs have written to their logs."""
        counts = []
        for _, log in self._running.values():
            messages, count = messages_in(log, self._start)
            counts += [count] * bool(count)
            for message in messages:
                self._tell(message, bool(re.search(r"(?i)warning|^waiting", message)))
        if self._running and not self._bar.disable:
            stage, _ = next(iter(self._running.values()))
            self._bar.n, self._bar.desc, self._bar.postfix = self._done, stage, ", ".join(counts)
            self._bar.refresh()

    def _tell(self, message: str, warning: bool) -> None:
        if self._is_new(message):
            self._lines[warning] += 1
            if self._lines[warning] <= _MOST_LINES:
                say(message)
            elif self._lines[warning] == _MOST_LINES + 1:
                say(f"Further {'warnings' if warning else 'messages'} are in the study's logs/.")

    def _fail(self, rule: str, logs: list[str]) -> None:
        log = logs[0] if logs else ".snakemake/log/"
        cause = cause_in(Path(log), self._start) or "\n".join([f"{rule} failed.", *self._errors])
        self._errors, self._explained = [], True
        if self._is_new(cause) and not self._interrupted:
            say(failure(cause, log))

    def _is_new(self, text: str) -> bool:
        new = text not in self._seen
        self._seen.add(text)
        return new

    def _stop(self) -> None:
        self._ended.set()
        if self._bar is not None:
            self._bar.close()

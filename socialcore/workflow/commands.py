"""The shell command that runs a job. Standard library only.

Snakemake's `script` would add a tenth of a second to each job, and fails where Python's path has
a space.
"""

import os
import pickle
import shlex
import subprocess
import sys
import tempfile
import threading
from functools import cache
from pathlib import Path
from typing import Any

from socialcore.common.config import WORKFLOW
from socialcore.workflow.fingerprints import PACKAGE
from socialcore.workflow.launcher import LIFELINE, NO_LAUNCHER
from socialcore.workflow.logs import IN_QUIET_JOBS

_lock = threading.Lock()
_THREADS = [f"{name}_NUM_THREADS" for name in ("OMP", "GOTO", "OPENBLAS", "MKL", "NUMEXPR")]


def job_command(
    results: Path, wildcards: Any, inputs: Any, outputs: Any, params: Any, log: Any
) -> str:
    """Return the command for the function that `params.step` names, given a rule's variables."""
    files = {
        name: str(file) if isinstance(file, str) else list(map(str, file))
        for name, file in [*inputs.items(), *outputs.items()]
    }
    folder = {"root": str(results / wildcards.get("study", ""))}
    arguments = {**wildcards, **files, **params, "folder": folder}
    job = {"function": params.step["function"], "arguments": arguments, "log": str(log[0])}
    # Under --use-conda, the shell has another environment active, whose Python it is to be.
    unchanged = f'[ "$(printenv CONDA_PREFIX)" = {shlex.quote(os.getenv("CONDA_PREFIX", ""))} ]'
    python = f'"$({unchanged} && echo {shlex.quote(sys.executable)} || echo python)"'
    command = f"{python} {shlex.join(_script_for(job))}"
    return command.replace("{", "{{").replace("}", "}}")  # Snakemake fills in braces


def warm_up_launcher() -> None:
    """Have the launcher import a quiet run's libraries while Snakemake is still starting."""
    if sys.platform == "linux" and not os.environ.get(NO_LAUNCHER):
        job = {"function": "socialcore.workflow.jobs.warm:nothing", "arguments": {}}
        script = _script_for(job | {"log": os.devnull})
        variables = os.environ | IN_QUIET_JOBS | dict.fromkeys(_THREADS, "1")
        variables["TMPDIR"], nowhere = tempfile.gettempdir(), subprocess.DEVNULL
        subprocess.Popen([sys.executable, *script], env=variables, stdout=nowhere, stderr=nowhere)


def _script_for(job: dict[str, Any]) -> list[str]:
    with _lock, tempfile.NamedTemporaryFile(dir=_scratch().name, delete=False) as job_file:
        pickle.dump(job, job_file)
    return [str(WORKFLOW / "workflow/scripts/run_step.py"), str(PACKAGE.parent), job_file.name]


@cache
def _scratch() -> tempfile.TemporaryDirectory[str]:
    """Return this run's private folder, which is deleted when the process ends."""
    folder = tempfile.TemporaryDirectory(prefix="socialcore-")
    os.mkfifo(lifeline := Path(folder.name, LIFELINE))
    os.open(lifeline, os.O_RDWR)
    return folder

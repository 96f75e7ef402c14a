"""The shell command that runs a job. Standard library only.

Snakemake's `script` would add a tenth of a second to each job, and fails where Python's path has
a space.
"""

import os
import pickle
import shlex
import sys
import tempfile
import threading
from functools import cache
from pathlib import Path
from typing import Any

from socialcore.config.defaults import WORKFLOW
from socialcore.fingerprints import PACKAGE
from socialcore.workflow.launcher import LIFELINE

_lock = threading.Lock()


def job_command(
    results: Path, wildcards: Any, inputs: Any, outputs: Any, params: Any, log: Any
) -> str:
    """Return the command for the function that `params.step` names, given a rule's variables."""
    files = {
        name: str(file) if isinstance(file, str) else list(map(str, file))
        for name, file in [*inputs.items(), *outputs.items()]
    }
    folder = {"root": results / wildcards.get("study", "")}
    arguments = {**wildcards, **files, **params, "folder": folder}
    job = {"function": params.step["function"], "arguments": arguments, "log": str(log[0])}
    with _lock, tempfile.NamedTemporaryFile(dir=_scratch().name, delete=False) as job_file:
        pickle.dump(job, job_file)
    # Under --use-conda, the shell has another environment active, whose Python it is to be.
    unchanged = f'[ "$(printenv CONDA_PREFIX)" = {shlex.quote(os.getenv("CONDA_PREFIX", ""))} ]'
    python = f'"$({unchanged} && echo {shlex.quote(sys.executable)} || echo python)"'
    words = [WORKFLOW / "workflow" / "scripts" / "run_step.py", PACKAGE.parent, job_file.name]
    command = f"{python} {shlex.join(map(str, words))}"
    return command.replace("{", "{{").replace("}", "}}")  # Snakemake fills in braces


@cache
def _scratch() -> tempfile.TemporaryDirectory[str]:
    """Return this run's private folder, which is deleted when the process ends."""
    folder = tempfile.TemporaryDirectory(prefix="socialcore-")
    os.mkfifo(lifeline := Path(folder.name, LIFELINE))
    os.open(lifeline, os.O_RDWR)
    return folder

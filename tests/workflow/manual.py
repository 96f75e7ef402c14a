"""Following a page of the manual: typing its commands, and reading what it says that they print."""

import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager

import pytest

from tests.workflow.conftest import ENVIRONMENT, ROOT

NUMBER = re.compile(r"-?\d(?:[\d.]|,(?=\d{3}\b(?![.,])))*(?<!\.)")
PROGRAMS = {"sh": ["bash", "-e", "-o", "pipefail"], "python": [sys.executable], "r": ["Rscript"]}
# What ./run does, once it has set up the environment.
RUN = """#!/bin/bash
[[ $1 == socialcore || $1 == mlflow ]] || set -- socialcore run "$@"
exec "$PYTHON" -m "$@"
"""
# The commands that keep running, each with what it prints once it can be used.
SERVERS = {"socialcore ui": "Ctrl+C", "models serve": "Uvicorn running"}


def blocks_of(page):
    """Return the language and the text of each block of code."""
    text = (ROOT / page).read_text(encoding="utf-8")
    return re.findall(r"(?ms)^```(\w+)\n(.*?)^```", text)


def assert_printed(line, output, numbers_hold):
    """A line of the manual may leave words out as "…". Its numbers hold on the real data alone."""
    parts = [map(re.escape, NUMBER.split(part)) for part in " ".join(line.split()).split("…")]
    pattern = ".*?".join(rf"({NUMBER.pattern})".join(part) for part in parts)
    found = [match.groups() for match in re.finditer(pattern, " ".join(output.split()))]
    assert found, f"The manual has\n{line}\nbut the output is\n{output[-3000:]}"
    if numbers_hold:
        quoted = list(map(_quoted, NUMBER.findall(line)))
        assert any(_values(numbers) == quoted for numbers in found), (line, found)


def _quoted(number):
    """A count is exact. A score moves a little with the processor's arithmetic."""
    (value,) = _values([number])
    return pytest.approx(value, rel=0.05, abs=0.03) if "." in number else value


def _values(numbers):
    return [float(number.replace(",", "")) for number in numbers]


def follow(page, folder, numbers_hold=False, before=lambda commands: commands):
    """Run the page's code in the folder. `before` gets each block, and returns what to run."""
    (folder / "run").write_text(RUN)
    (folder / "run").chmod(0o755)
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = str(spare.getsockname()[1])
    output = ""
    is_run = False
    with ExitStack() as servers:
        for language, text in blocks_of(f"docs/{page}"):
            if language == "text" and is_run:
                for line in text.splitlines():
                    assert_printed(line, output, numbers_hold)
            elif language in PROGRAMS and shutil.which(PROGRAMS[language][0]):
                text = text.replace("5001", port).replace("core ui", f"core ui --port {port}")
                if is_run := bool(text := before(text)):
                    output = servers.enter_context(_typed(text, language, folder))
    return output


@contextmanager
def _typed(text, language, folder):
    """Yield what the code prints. A server keeps running until the block is left."""
    (script := folder / "typed").write_text(text)
    log = folder / "printed"
    log.unlink(missing_ok=True)
    environment = ENVIRONMENT | {"PYTHONPATH": str(ROOT), "PYTHON": sys.executable}
    ready = next((SERVERS[server] for server in SERVERS if server in text), None)
    with log.open("w") as stream:
        process = subprocess.Popen(
            [*PROGRAMS[language], script],
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=stream,
            stderr=stream,
            start_new_session=True,
        )
    try:
        deadline = time.monotonic() + 900
        while process.poll() is None and not (ready and ready in log.read_text()):
            assert time.monotonic() < deadline, log.read_text()[-3000:]
            time.sleep(0.1)
        assert not process.returncode, f"{text}\n{log.read_text()[-3000:]}"
        yield log.read_text()
    finally:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()

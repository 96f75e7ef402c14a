"""Jobs that start from the launcher keep what a process of their own would give them."""

import json
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
import pytest

from socialcore.workflow.launcher import LIFELINE, NO_LAUNCHER

ROOT = Path(__file__).parents[2]
JOBS = """
import json, multiprocessing, os, time
from pathlib import Path
import numpy, threadpoolctl

calls = []

def describe(file: Path):
    calls.append(file)
    threads = [library["num_threads"] for library in threadpoolctl.threadpool_info()]
    seen = {"calls": len(calls), "asked": os.environ["OPENCV_FOR_THREADS_NUM"]}
    seen |= {"threads": max(threads, default=1), "parent": os.getppid()}
    file.write_text(json.dumps(seen | {"start": multiprocessing.get_start_method()}))

def meet(file: Path, other: Path):
    file.write_text(str(os.getpid()))
    for _ in range(1200):
        if other.exists():
            return
        time.sleep(0.05)
    raise TimeoutError

def die():
    os.kill(os.getpid(), 9)
"""


class StandInRun:
    """Does Snakemake's part: it holds the lifeline, and starts each job's command."""

    def __init__(self, scratch, folder):
        self.scratch, self.folder, self.environment = scratch, folder, {"PYTHONPATH": str(folder)}
        (folder / "some_jobs.py").write_text(JOBS)
        os.mkfifo(scratch / LIFELINE)
        self.lifeline = (scratch / LIFELINE).open("rb+", buffering=0)

    def start(self, name, threads=1, **arguments):
        log = self.folder / "job.log"
        with tempfile.NamedTemporaryFile(dir=self.scratch, delete=False) as file:
            pickle.dump({"function": f"some_jobs:{name}", "arguments": arguments, "log": log}, file)
        limits = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], str(threads))
        command = [sys.executable, ROOT / "workflow/scripts/run_step.py", ROOT, file.name]
        return subprocess.Popen(command, env=os.environ | self.environment | limits)

    def describe(self, threads=1):
        assert self.start("describe", threads, file=self.folder / "seen").wait() == 0
        return json.loads((self.folder / "seen").read_text())


@pytest.fixture
def run(tmp_path):
    with tempfile.TemporaryDirectory() as scratch:  # a socket's path must be short
        run = StandInRun(Path(scratch), tmp_path)
        with run.lifeline:
            yield run


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has the launcher")
def test_jobs_share_a_server_but_no_state_and_get_their_threads(run):
    first, wide, again = seen = [run.describe(threads) for threads in (1, 2, 1)]
    assert first["parent"] == again["parent"] != wide["parent"]
    assert [(job["calls"], job["asked"]) for job in seen] == [(1, "1"), (1, "2"), (1, "1")]
    assert first["threads"] == again["threads"] == 1


def test_jobs_run_at_once(run, tmp_path):
    a, b = tmp_path / "a", tmp_path / "b"
    jobs = [run.start("meet", file=x, other=y) for x, y in [(a, b), (b, a)]]
    assert [job.wait() for job in jobs] == [0, 0]


@pytest.mark.parametrize("off", ["", "1"])
def test_a_killed_job_says_so_and_the_next_one_runs(run, tmp_path, off):
    run.environment[NO_LAUNCHER] = off
    assert run.start("die").wait() != 0
    assert "The job died: Killed" in (tmp_path / "job.log").read_text()
    assert run.start("absent").wait() == 1
    assert run.describe()["calls"] == 1


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has the launcher")
@pytest.mark.parametrize("lost", ["run", "command"])
def test_no_job_outlives_its_run_or_its_command(run, tmp_path, lost):
    server = run.describe()["parent"]
    command = run.start("meet", file=(file := tmp_path / "pid"), other=tmp_path / "never")
    wait_until(lambda: file.exists() and file.read_text())
    if lost == "run":
        run.lifeline.close()
    else:
        command.send_signal(signal.SIGKILL)
    assert command.wait() != 0
    wait_until(lambda: not is_alive(int(file.read_text())))
    run.lifeline.close()
    wait_until(lambda: not is_alive(server))


def test_jobs_start_where_nothing_may_be_forked(run, tmp_path):
    """A stand-in for macOS: once Python has started, its platform is not Linux."""
    disguise = "import sys, sysconfig; sysconfig.get_config_vars(); sys.platform = 'linux-not'"
    (tmp_path / "sitecustomize.py").write_text(disguise)
    assert run.describe()["start"] == "spawn"

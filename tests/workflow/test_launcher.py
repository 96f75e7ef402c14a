"""Jobs that start from a launcher keep what a process of their own would give them."""

import json
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from socialcore.workflow import launcher

JOBS = """
import json, multiprocessing, os, time
from pathlib import Path
import numpy, threadpoolctl

calls = []

def describe(file: Path):
    calls.append(file)
    threads = {library["num_threads"] for library in threadpoolctl.threadpool_info()}
    asked, how = os.environ["OMP_NUM_THREADS"], multiprocessing.get_start_method()
    file.write_text(json.dumps([len(calls), asked, max(threads, default=1), how]))

def meet(file: Path, other: Path):
    file.touch()
    for _ in range(1200):
        if other.exists():
            return
        time.sleep(0.05)
    raise TimeoutError

def die():
    os.kill(os.getpid(), 9)
"""


@pytest.fixture
def launch(tmp_path, monkeypatch):
    (tmp_path / "some_jobs.py").write_text(JOBS)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(launcher, "_launchers", {})

    def run(name, threads=1, **arguments):
        step = {"function": f"some_jobs:{name}"}
        return launcher.launch((step, arguments, tmp_path / "job.log", threads))

    yield run
    for process, control in launcher._launchers.values():
        control.close()
        process.wait()


def test_jobs_share_no_state_and_get_their_threads(launch, tmp_path):
    for threads in (1, 2, 1):
        assert launch("describe", threads, file=tmp_path / "seen") == 0
        calls, asked, most, _ = json.loads((tmp_path / "seen").read_text())
        assert (calls, asked) == (1, str(threads))
        assert most <= threads


def test_jobs_run_at_once(launch, tmp_path):
    a, b = tmp_path / "a", tmp_path / "b"
    with ThreadPoolExecutor() as pool:
        jobs = [pool.submit(launch, "meet", file=x, other=y) for x, y in [(a, b), (b, a)]]
    assert [job.result() for job in jobs] == [0, 0]


def test_a_killed_job_says_so_and_the_next_one_runs(launch, tmp_path):
    assert launch("die") == -signal.SIGKILL
    assert "If memory ran out" in (tmp_path / "job.log").read_text()
    assert launch("absent") == 1
    assert launch("describe", file=tmp_path / "seen") == 0


def test_jobs_start_where_nothing_may_be_forked(launch, tmp_path):
    """A stand-in for macOS: once Python has started, its platform is not Linux."""
    disguise = "import sys, sysconfig; sysconfig.get_config_vars(); sys.platform = 'linux-not'"
    (tmp_path / "sitecustomize.py").write_text(disguise)
    assert launch("describe", file=tmp_path / "seen") == 0
    assert json.loads((tmp_path / "seen").read_text())[-1] == "spawn"

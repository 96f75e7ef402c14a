"""Starting jobs from a process that has their libraries imported already. Standard library only.

Imports are most of a small study's work. A launcher imports each job's module once and forks the
job, which so keeps a process of its own. It computes nothing, and holds no thread or GPU to lose.
"""

import atexit
import gc
import inspect
import multiprocessing
import os
import pkgutil
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe, wait
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from socialcore.workflow.logs import ERROR_MARK

Request = tuple[Mapping[str, Any], Mapping[str, Any], Path, int]
"""The arguments of `run_step`."""

# Libraries read these as they load, so each number of threads has its own launcher.
_THREADS = [f"{name}_NUM_THREADS" for name in ("OMP", "GOTO", "OPENBLAS", "MKL", "NUMEXPR")]
_THREADS += ["VECLIB_MAXIMUM_THREADS", "OPENCV_FOR_THREADS_NUM"]
_INTERRUPTED = 128 + signal.SIGINT.value
_SNAKEMAKES_OWN = ("conda_env", "container_img", "env_modules", "bench_record", "shadow_dir")
_launchers: dict[tuple[int, str], tuple[subprocess.Popen[bytes], socket.socket]] = {}
_lock = threading.Lock()


def request_of(job: Any) -> Request:
    """`job` is a script's `snakemake` object."""
    groups = (job.wildcards, job.input, job.output, job.params)
    named = {name: value for group in groups for name, value in group.items()}
    folder = {"root": Path(job.config["results"], named.get("study", "")).expanduser()}
    return named["step"], named | {"folder": folder}, Path(job.log[0]), job.threads


def launching(script: Callable[..., None]) -> Callable[..., None]:
    """Snakemake's `script`, but that a step which needs no other environment is launched."""

    def run(*given: Any) -> None:
        job = SimpleNamespace(**inspect.signature(script).bind(*given).arguments)
        if Path(job.path).name != "run_step.py" or any(map(vars(job).get, _SNAKEMAKES_OWN)):
            script(*given)
        elif status := launch(request_of(job), job.resources.get("tmpdir", "")):
            raise subprocess.CalledProcessError(status, job.params.step["function"])

    return run


def launch(request: Request, tmpdir: str = "") -> int:
    """Run the job, and return its exit status."""
    *_, log, threads = request
    ours, theirs = Pipe()
    with _lock, theirs:
        key = threads, tmpdir
        if key not in _launchers or _launchers[key][0].poll() is not None:
            _launchers[key] = _start(*key)
        socket.send_fds(_launchers[key][1], [b"."], [theirs.fileno()])
    with ours:
        try:
            ours.send(request)
            status = int(ours.recv())
        except (EOFError, ConnectionError):
            status = -signal.SIGKILL
    if status < 0:
        cure = "If memory ran out, use fewer --cores. " * (status == -signal.SIGKILL)
        with log.open("a", encoding="utf-8") as stream:
            stream.write(f"\n{ERROR_MARK}The job died: {signal.strsignal(-status)}. {cure}\n")
    return status


def _start(threads: int, tmpdir: str) -> tuple[subprocess.Popen[bytes], socket.socket]:
    environment = os.environ | dict.fromkeys(_THREADS, str(threads))
    environment |= {"PYTHONPATH": os.pathsep.join(sys.path), "TMPDIR": tmpdir}
    ours, theirs = socket.socketpair()
    with theirs:
        command = [sys.executable, "-m", __name__, str(theirs.fileno())]
        process = subprocess.Popen(command, env=environment, pass_fds=[theirs.fileno()])
    atexit.register(process.wait)
    atexit.register(ours.close)  # which comes first, and ends it
    return process, ours


def _serve(control: socket.socket) -> None:
    interrupted = threading.Event()
    _on_interrupt(lambda *_: interrupted.set())
    forks = sys.platform == "linux"  # Apple's libraries do not survive a fork
    context: Any = multiprocessing.get_context("fork" if forks else "spawn")
    running: dict[Any, tuple[Any, Connection]] = {}
    while True:
        for ready in wait([control, *running]):
            if ready is not control:
                job, caller = running.pop(ready)
                job.join()
                with caller, suppress(ConnectionError):
                    caller.send(job.exitcode)
            elif descriptors := socket.recv_fds(control, 1, 1)[1]:
                request = (caller := Connection(descriptors[0])).recv()
                if forks:
                    _prepare(request[0]["function"])
                if interrupted.is_set():  # while there was no job to hear it
                    caller.send(_INTERRUPTED)
                    continue
                (job := context.Process(target=_work, args=request)).start()
                running[job.sentinel] = job, caller
            else:  # the run has ended, and no job may outlive its lock
                for job, _ in running.values():
                    job.kill()
                os._exit(0)


def _on_interrupt(handler: Callable[..., object]) -> None:
    if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:  # as it is for a run in the background
        signal.signal(signal.SIGINT, handler)


def _prepare(function: str) -> None:
    gc.disable()
    with suppress(Exception):  # the job meets it again, and reports it
        pkgutil.resolve_name("socialcore.workflow.runner")
        pkgutil.resolve_name(function)
        if caches := sys.modules.get("socialcore.results.caches"):
            caches.faces_key()  # reads the code that most jobs take a fingerprint of
    gc.freeze()
    gc.enable()


def _work(*request: Any) -> None:
    from socialcore.workflow.runner import run_step

    _on_interrupt(signal.default_int_handler)
    atexit._clear()  # the launcher's
    try:
        sys.exit(run_step(*request))
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)
    finally:
        atexit._run_exitfuncs()


if __name__ == "__main__":
    _serve(socket.socket(fileno=int(sys.argv[1])))

"""Starting each job from a process that has imported its libraries. Standard library only.

Imports would be half of a small study's run. So a rule's shell command is a thin client. The first
one leaves a server behind, which imports each job's module once and forks the job. The server
computes nothing, so it holds no thread or GPU that a fork would lose. Apple's libraries do not
survive a fork, so anywhere but on Linux each job starts a new Python.
"""

import gc
import os
import pickle
import pkgutil
import select
import signal
import socket
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

from socialcore.common.files import digest
from socialcore.common.messages import ERROR_MARK, QUIET

NO_LAUNCHER = "SOCIALCORE_NO_LAUNCHER"
LIFELINE = "lifeline"
"""A named pipe beside the jobs' files, which Snakemake's process holds open while it lives."""


def launch(job_file: Path) -> int:
    """Run the job that `commands.job_command` wrote to this file, and return its exit status."""
    status = None
    if sys.platform == "linux" and not os.environ.get(NO_LAUNCHER):
        status = _ask_server(job_file)
    if status is None:
        process = _start("spawn", job_file)
        process.join()
        status = int(process.exitcode)
    if status < 0:
        cure = " If memory ran out, use fewer --cores." if status == -signal.SIGKILL else ""
        with Path(_read(job_file)["log"]).open("a", encoding="utf-8") as log:
            log.write(f"\n{ERROR_MARK}The job died: {signal.strsignal(-status)}.{cure}\n")
    return status


def _ask_server(job_file: Path) -> int | None:
    """Return the job's exit status, or None if no server can be started or reached."""
    # Libraries read their number of threads as they load, so each number has its own server.
    variables = map(os.environ.get, ("OMP_NUM_THREADS", "TMPDIR", QUIET))
    settings = [sys.executable, str(Path.cwd()), *variables]
    address = str(job_file.with_name(digest(settings)))
    with suppress(OSError), socket.create_server(address, family=socket.AF_UNIX) as listener:
        if os.fork() == 0:  # only the first client can take the address
            _serve(listener, job_file.with_name(LIFELINE))
    with socket.socket(socket.AF_UNIX) as server:
        try:
            server.connect(address)
        except OSError:
            return None
        with suppress(ConnectionError, ValueError):
            server.sendall(bytes(job_file))
            return int(server.recv(16))
    return -signal.SIGKILL  # the server itself was killed


def _serve(listener: socket.socket, lifeline: Path) -> NoReturn:
    """Fork a job for each client, and answer with its exit status, until the run ends."""
    jobs: dict[socket.socket, Any] = {}
    try:
        run = os.open(lifeline, os.O_RDONLY | os.O_NONBLOCK)
        while True:
            watched: list[Any] = [run, listener, *jobs, *(job.sentinel for job in jobs.values())]
            ready = select.select(watched, [], [])[0]
            if run in ready:
                break
            for client in [c for c in jobs if c in ready or jobs[c].sentinel in ready]:
                job = jobs.pop(client)
                if client in ready:  # it has hung up
                    job.kill()
                job.join()
                with client, suppress(ConnectionError):
                    client.sendall(b"%d" % job.exitcode)
            if listener in ready:
                client = listener.accept()[0]
                if job_file := os.fsdecode(client.recv(4096)):
                    _import(_read(Path(job_file))["function"])
                    jobs[client] = _start("fork", Path(job_file))
    finally:  # also on Ctrl+C, since no job may outlive the run's lock
        for job in jobs.values():
            job.kill()
        os._exit(0)


def _import(function: str) -> None:
    gc.disable()
    with suppress(Exception):  # the job meets it again, and reports it
        pkgutil.resolve_name("socialcore.workflow.runner")
        pkgutil.resolve_name(function)
        if caches := sys.modules.get("socialcore.studies.caches"):
            caches.faces_key()  # reads the code that most jobs take a fingerprint of
    gc.freeze()
    gc.enable()


def _start(method: str, job_file: Path) -> Any:
    import multiprocessing

    context: Any = multiprocessing.get_context(method)
    process = context.Process(target=_work, args=[job_file])
    process.start()
    return process


def _work(job_file: Path) -> None:
    from socialcore.workflow.runner import run_step

    with suppress(KeyboardInterrupt):
        sys.exit(run_step(**_read(job_file)))
    sys.exit(128 + signal.SIGINT)


def _read(job_file: Path) -> Any:
    return pickle.loads(job_file.read_bytes())

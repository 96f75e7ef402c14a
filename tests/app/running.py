"""`socialcore app` in a process of its own, on loopback."""

import io
import os
import shlex
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import pandas as pd
import requests

ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST")}
ENVIRONMENT |= {"PYTHONPATH": str(Path(__file__).parents[2]), "SOCIALCORE_COMMAND": "socialcore"}


class App:
    def __init__(self, process, folder):
        self.process = process
        self.folder = folder
        self.link = process.stdout.readline().strip()
        self.address = f"http://{urlsplit(self.link).netloc}"
        self.session = requests.Session()
        self.session.trust_env = False
        assert self.session.get(self.link, timeout=60).ok

    def ask(self, method, path, **options):
        return self.session.request(method, self.address + path, timeout=60, **options)

    def repeat(self, shown):
        """Run a command as the page shows it, and return the table that it prints, if any."""
        cd, line = shown.splitlines()
        assert shlex.split(cd) == ["cd", str(self.folder)]
        command = [sys.executable, "-m", *shlex.split(line)]
        done = subprocess.run(command, cwd=self.folder, env=ENVIRONMENT, capture_output=True)
        assert done.returncode == 0, done.stderr.decode()
        return pd.read_csv(io.BytesIO(done.stdout)) if done.stdout.strip() else None


@contextmanager
def running(folder):
    command = [sys.executable, "-m", "socialcore", "app", "--no-browser", "--folder", folder]
    with (
        (log := Path(f"{folder}.log")).open("w") as errors,
        subprocess.Popen(
            command, env=ENVIRONMENT, stdout=subprocess.PIPE, stderr=errors, text=True
        ) as process,
    ):
        try:
            yield App(process, folder)
        finally:
            process.send_signal(signal.SIGINT)  # Ctrl+C
    assert "Traceback" not in log.read_text(), log.read_text()

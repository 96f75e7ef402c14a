"""What users of each release have stored, opened as they would open it.

make_3f74387.py made data/, and each other make_COMMIT.py made data/COMMIT/, with that commit's
code. make_tasks.py made the task data. Later code may add to what is pinned here, but may lose
none of it.
"""

import io
import json
import os
import subprocess
import sys
import tarfile
from pathlib import Path

import pandas as pd
import pytest
import torch
from typer.testing import CliRunner

from socialcore.cli import app

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def data():
    return Path(__file__).parent / "data"


@pytest.fixture(scope="session")
def expected(data):
    return json.loads((data / "expected.json").read_text())


@pytest.fixture(scope="session")
def photos(data):
    return sorted(data.glob("drawn-*.jpg"))


@pytest.fixture
def float32(monkeypatch):
    """The processor in float32, whatever the machine would choose."""
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setenv("SOCIALCORE_PRECISION", "float32")


@pytest.fixture(scope="session")
def unpack(tmp_path_factory):
    def fresh_copy(fixtures, name="project.tar.xz"):
        folder = tmp_path_factory.mktemp("project")
        with tarfile.open(fixtures / name) as archive:
            archive.extractall(folder, filter="data")
        return folder

    return fresh_copy


@pytest.fixture(scope="session")
def command():
    def run(*arguments):
        """The table that a command prints."""
        result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return pd.read_csv(io.StringIO(result.stdout))

    return run


@pytest.fixture(scope="session")
def python():
    def run(folder, *arguments):
        """What Python prints, in a process of its own and with the folder's own store."""
        environment = {k: v for k, v in os.environ.items() if not k.startswith("MLFLOW_")}
        environment |= {"PYTHONPATH": str(ROOT), "MLFLOW_DISABLE_TELEMETRY": "true"}
        done = subprocess.run(
            [sys.executable, *arguments],
            cwd=folder,
            env=environment,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr[-6000:]
        return done.stdout

    return run


@pytest.fixture(scope="session")
def process(python):
    return lambda folder, *arguments: python(folder, "-m", "socialcore", *arguments)

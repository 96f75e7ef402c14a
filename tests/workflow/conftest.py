import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
from collections import Counter
from contextlib import contextmanager, suppress
from pathlib import Path

import mlflow
import numpy as np
import pandas as pd
import pytest
import requests
import yaml
from PIL import Image

from socialcore.studies.demo.drawing import draw_face, sample_face

ROOT = Path(__file__).parents[2]
ENVIRONMENT = {key: value for key, value in os.environ.items() if key != "MLFLOW_TRACKING_URI"}


class Project:
    """A researcher's working folder."""

    def __init__(self, folder, config, workflow=ROOT, host=None):
        """`host` is a conda environment to run Snakemake in, with --use-conda."""
        self.folder, self.config, self.workflow, self.host = folder, config, workflow, host
        self.out = folder / "results" / config["study"]
        self.uri = f"sqlite:///{folder}/results/mlflow.db"

    def start(self, *arguments, **environment):
        (self.folder / "config.yaml").write_text(yaml.safe_dump(self.config))
        python, options = (
            sys.executable,
            ["--snakefile", self.workflow / "Snakefile", "--cores", "2"],
        )
        if self.host:
            python = self.host / "bin" / "python"
            options += ["--use-conda", "--conda-prefix", ROOT / ".snakemake" / "conda"]
            path = os.pathsep.join([str(python.parent), os.defpath])
            environment |= {"PATH": path, "PYTHONPATH": ""}
        return subprocess.Popen(
            [python, "-m", "snakemake", *options, *arguments],
            cwd=self.folder,
            env=ENVIRONMENT | environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def run(self, *arguments, **environment):
        """The jobs that ran, counted by rule."""
        process = self.start(*arguments, **environment)
        output = process.communicate()[0]
        assert process.returncode == 0, output[-6000:]
        return Counter(re.findall(r"Finished jobid: \d+ \(Rule: (\w+)\)", output))

    def fail(self, *arguments, **environment):
        process = self.start(*arguments, **environment)
        output = process.communicate()[0]
        assert process.returncode != 0
        assert "Traceback" not in output
        return output

    def quietly(self, *arguments, **options):
        """`socialcore run`, finished."""
        (self.folder / "config.yaml").write_text(yaml.safe_dump(self.config))
        command = [sys.executable, "-m", "socialcore", "run", "--cores", "2", *arguments]
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT} | options
        environment = ENVIRONMENT | {"PYTHONPATH": str(self.workflow)}
        return subprocess.run(command, cwd=self.folder, env=environment, text=True, **options)

    def copy(self, folder):
        shutil.copytree(self.folder, folder, dirs_exist_ok=True)
        return Project(folder, yaml.safe_load(yaml.safe_dump(self.config)), self.workflow)

    def copy_code(self, folder):
        """From now on, run a copy of the workflow and the library, which a test may edit."""
        for name in ("Snakefile", "config.yaml", "envs", "profiles", "workflow", "socialcore"):
            copy = shutil.copytree if (ROOT / name).is_dir() else shutil.copy
            copy(ROOT / name, folder / name)
        self.workflow = folder

    def store(self, uri=None):
        """The status of each run, and the name of each model version."""
        client = mlflow.MlflowClient(uri or self.uri, uri or self.uri)
        experiments = [experiment.experiment_id for experiment in client.search_experiments()]
        statuses = Counter(run.info.status for run in client.search_runs(experiments))
        return statuses, sorted(version.name for version in client.search_model_versions())


@pytest.fixture(autouse=True)
def _default_store():
    """MLflow keeps the last store it was pointed at, in the process and in its environment."""
    mlflow.set_tracking_uri(None)


@pytest.fixture(scope="session")
def project():
    return Project


@pytest.fixture(scope="session")
def own_study(tmp_path_factory):
    """Simulated, not yet run: awkward trait names, a trait with gaps, and two unusable images."""
    folder, rng = tmp_path_factory.mktemp("own"), np.random.default_rng(0)
    faces = {f"{number:03}": sample_face(rng) for number in range(1, 41)}
    (folder / "faces").mkdir()
    for name, face in faces.items():
        Image.fromarray(draw_face(face)).save(folder / "faces" / f"{name}.png")
    (folder / "faces" / "002.png").write_bytes(b"")
    Image.new("RGB", (99, 99)).save(folder / "faces" / "005.png")
    smiles = np.array([5 + 3 * face.smile for face in faces.values()])
    gaps = np.where(np.arange(40) < 32, smiles + rng.normal(0, 0.3, 40), np.nan)
    table = pd.DataFrame({"face": list(faces), "happy": smiles, "../très gai": gaps})
    table.to_csv(folder / "ratings.csv", index=False)
    study = {"images": "faces", "ratings": "ratings.csv", "simulated": True}
    config = {"study": "mine", "studies": {"mine": study}, "features": ["geometry"]}
    return Project(folder, config | {"evaluation": {"repeats": 3}})


@pytest.fixture(scope="session")
def finished(own_study, tmp_path_factory):
    """`own_study`, fitted and tracked without disturbance."""
    done = own_study.copy(tmp_path_factory.mktemp("finished"))
    done.run("results/mine/work/tracked.json")
    return done


@pytest.fixture(scope="session")
def free_port():
    def find():
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            return probe.getsockname()[1]

    return find


@pytest.fixture(scope="session")
def serve(free_port):
    @contextmanager
    def start(*arguments, cwd, **environment):
        """One of MLflow's servers on loopback."""
        port = str(free_port())
        command = [
            sys.executable,
            "-m",
            "mlflow",
            *arguments,
            "--host",
            "127.0.0.1",
            "--port",
            port,
        ]
        environment = ENVIRONMENT | environment | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
        process = subprocess.Popen(command, cwd=cwd, env=environment, start_new_session=True)
        try:
            for _ in range(360):
                with suppress(requests.ConnectionError):
                    if requests.get(f"http://127.0.0.1:{port}/health", timeout=60).ok:
                        break
                assert process.poll() is None, "the server stopped"
                time.sleep(0.5)
            yield f"http://127.0.0.1:{port}"
        finally:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    return start

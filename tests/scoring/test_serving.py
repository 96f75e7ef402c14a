"""Many callers at once. SOCIALCORE_TEST_REQUESTS sets how many requests the server is sent."""

import base64
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tarfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

import pytest

from socialcore import SocialcoreError, load_model
from socialcore.scoring import scorer

ROOT = Path(__file__).parents[2]
RELEASED = ROOT / "tests" / "release" / "data"
CLIENTS, REQUESTS = 8, int(os.environ.get("SOCIALCORE_TEST_REQUESTS", 48))
fetch = build_opener(ProxyHandler({})).open

THREADS = """
import sys
from concurrent.futures import ThreadPoolExecutor
import socialcore

model, *photos = sys.argv[1:]
scorers = [socialcore.load_model(model) for _ in range(2)]
with ThreadPoolExecutor(8) as pool:
    tables = list(pool.map(lambda n: scorers[n // 4 % 2].score(photos[n % 4]), range(16)))
serial = [scorers[0].score(photo) for photo in photos]
assert all(table.equals(serial[n % 4]) for n, table in enumerate(tables))
"""


@pytest.fixture
def server(tmp_path):
    """The address of a model that the release registered. It uses dlib's descriptor."""
    with tarfile.open(RELEASED / "project.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    files = sorted(tmp_path.rglob("artifacts/model.npz"))
    file = next(f for f in files if load_model(str(f)).model.fit == "dlib_descriptor")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, "-m", "mlflow", "models", "serve", "-m", str(file.parents[1])]
    command += ["--env-manager", "local", "--host", "127.0.0.1", "--port", str(port)]
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = os.environ | {"PYTHONPATH": str(ROOT), "PATH": path}
    process = subprocess.Popen(command, cwd=tmp_path, env=environment, start_new_session=True)
    try:
        for _ in range(600):
            assert process.poll() is None
            with suppress(OSError), fetch(f"http://127.0.0.1:{port}/ping", timeout=5):
                break
            time.sleep(0.3)
        yield f"http://127.0.0.1:{port}"
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def test_a_server_answers_eight_clients_as_it_answers_one(server):
    photos = [base64.b64encode(p.read_bytes()).decode() for p in RELEASED.glob("drawn-*.jpg")]

    def ask(number):
        body = json.dumps({"dataframe_records": [{"image": photos[number % 4]}]}).encode()
        request = Request(f"{server}/invocations", body, {"Content-Type": "application/json"})
        with fetch(request, timeout=60) as response:
            return json.load(response)["predictions"][0]

    serial = list(map(ask, range(4)))
    assert [answer["status"] for answer in serial] == ["ok"] * 4
    with ThreadPoolExecutor(CLIENTS) as pool:
        answers = list(pool.map(ask, range(REQUESTS)))
    assert answers == [serial[number % 4] for number in range(REQUESTS)]


@pytest.mark.weights
def test_threads_share_scorers_with_a_network():
    """In a process of its own, since the fault is a crash."""
    arguments = [RELEASED / "fusion-accurate.npz", *RELEASED.glob("drawn-*.jpg")]
    subprocess.run([sys.executable, "-c", THREADS, *arguments], cwd=ROOT, check=True)


def test_only_a_registered_model_loads_its_networks_at_once(demo_model_file, tmp_path, monkeypatch):
    def fail(*_):
        raise SocialcoreError("no network")

    monkeypatch.setattr(scorer, "make_extractor", fail)
    (tmp_path / "artifacts").mkdir()
    file = Path(shutil.copy(demo_model_file, tmp_path / "artifacts" / "model.npz"))
    assert load_model(file).traits
    (tmp_path / "MLmodel").touch()
    with pytest.raises(SocialcoreError, match="no network"):
        load_model(file)

"""Hubs and stores that hang, refuse or lack a driver. Every server here is the test's own."""

import socket
import sys
import threading
import time
import tomllib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import mlflow
import pytest
import yaml
from huggingface_hub import constants

from socialcore import SocialcoreError, load_model
from socialcore.common.recipe import Recipe
from socialcore.features.loading import load_network
from socialcore.features.resolve import resolve
from socialcore.tracking.store import open_experiment

ROOT = Path(__file__).parents[1]


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr("socialcore.features.hub.TIMEOUT", 0.05)
    monkeypatch.setattr("socialcore.tracking.connection.TIMEOUT", 0.5)
    yield
    mlflow.set_tracking_uri(None)


@pytest.fixture
def silent():
    """Takes connections, and never answers."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield f"127.0.0.1:{listener.getsockname()[1]}"


@pytest.fixture
def gated():
    class Gate(BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_response(401)
            self.send_header("X-Error-Code", "GatedRepo")
            self.end_headers()

        do_GET = do_HEAD

    with ThreadingHTTPServer(("127.0.0.1", 0), Gate) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture
def use_hub(monkeypatch, tmp_path):
    def use(address):
        template = f"http://{address}/{{repo_id}}/resolve/{{revision}}/{{filename}}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", f"http://{address}")
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)

    return use


@pytest.mark.parametrize("step", [resolve, load_network])
def test_a_hub_that_hangs_is_named_and_given_up(silent, use_hub, step, monkeypatch, caplog):
    caplog.set_level("INFO", "socialcore")
    use_hub(silent)
    monkeypatch.setattr(time, "sleep", lambda _: None)  # between the client's tries
    with pytest.raises(SocialcoreError, match=r"Cannot load the network 'lab/net' \(timed out"):
        step(Recipe(network="lab/net", layer="block1"))
    assert "Waiting for the network lab/net" in caplog.text


@pytest.mark.parametrize("step", [resolve, load_network])
def test_a_gated_network_says_to_accept_and_log_in(gated, use_hub, step):
    use_hub(gated)
    with pytest.raises(SocialcoreError, match=r"Accept its terms.*log in"):
        step(Recipe(network="lab/net", layer="block1"))


def write(uri, folder):
    with open_experiment(folder, uri, "mine"):
        pass


def read(uri, _):
    mlflow.set_tracking_uri(uri)
    load_model("models:/socialcore-mine@champion")


@pytest.mark.parametrize("use", [write, read])
def test_a_store_that_hangs_is_named_and_given_up(silent, use, tmp_path, caplog):
    caplog.set_level("INFO", "socialcore")
    with pytest.raises(SocialcoreError, match=f"{silent}.*no answer") as raised:
        use(f"http://me:secret@{silent}", tmp_path)
    said = caplog.text
    assert f"Waiting for the MLflow store at {silent}" in said
    assert "secret" not in said + str(raised.value)


@pytest.mark.parametrize("use", [write, read])
def test_a_store_that_is_down_is_named_without_its_password(use, tmp_path, monkeypatch):
    monkeypatch.setattr("socialcore.tracking.connection.TIMEOUT", 60)
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
    with socket.socket() as closed:  # bound, but not listening
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(SocialcoreError, match="MLflow said") as raised:
            use(f"http://me:secret@127.0.0.1:{closed.getsockname()[1]}/", tmp_path)
    assert "secret" not in str(raised.value)


@pytest.mark.parametrize("use", [write, read])
def test_a_missing_database_driver_is_named(silent, use, tmp_path, monkeypatch):
    monkeypatch.setattr("socialcore.tracking.connection.TIMEOUT", 60)
    monkeypatch.setitem(sys.modules, "psycopg2", None)
    with pytest.raises(SocialcoreError, match="install psycopg2-binary"):
        use(f"postgresql+psycopg2://{silent}/runs", tmp_path)


def test_a_missing_artifact_driver_is_named(silent, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "boto3", None)
    monkeypatch.setenv("MLFLOW_S3_ENDPOINT_URL", f"http://{silent}")
    client = mlflow.MlflowClient(uri := f"sqlite:///{tmp_path}/other.db")
    run = client.create_run(client.create_experiment("mine", "s3://bucket/runs"))
    with (
        pytest.raises(SocialcoreError, match="install boto3"),
        open_experiment(tmp_path, uri, "mine"),
    ):
        client.log_artifact(run.info.run_id, __file__)


@pytest.mark.parametrize("name", ["cpu", "cuda"])
def test_conda_alone_pins_pillow(name):
    *conda, pip = yaml.safe_load((ROOT / "envs" / f"{name}.yaml").read_text())["dependencies"]
    assert "pillow" in [pin.partition("=")[0] for pin in conda]
    assert "pillow" not in [pin.partition("=")[0] for pin in pip["pip"]]


def test_opencv_4_is_ruled_out():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert "opencv-python-headless>=5" in project["dependencies"]

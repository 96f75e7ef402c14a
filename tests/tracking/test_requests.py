"""A consumer of a registered model gets a score or the true reason, however they ask."""

import base64
import io
import json
import os
import signal
import socket
import subprocess
import sys
import tarfile
import time
import warnings
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import mlflow
import numpy as np
import pandas as pd
import pytest
import requests

from socialcore import SocialcoreWarning, load_model
from socialcore.models.file import read_model
from socialcore.tracking.bundle import zip_library
from socialcore.tracking.packaging import Package

ROOT = Path(__file__).parents[2]
MODEL = ROOT / "tests" / "data" / "demo-v1.npz"
RELEASED = ROOT / "tests" / "release" / "data"
RELEASES = [".", "fba50d2", "adfb2c7"]
PHOTOS = [RELEASED / "drawn-1.jpg", ROOT / "tests" / "data" / "simulated-1.png"]
JPEG = PHOTOS[0].read_bytes()
PNG = PHOTOS[1].read_bytes()
TEXT = base64.b64encode(JPEG).decode()
SEND_BYTES = "not an image; send the image's bytes or their base64, as no path or URL is opened"
# Each cell, with the number of its photo or else its status.
CELLS = [
    (TEXT, 0),
    (base64.encodebytes(PNG).decode(), 1),
    (f"data:image/jpeg;base64,{TEXT}", 0),
    ("data:image/png;base64," + base64.encodebytes(PNG).decode().replace("\n", "\r\n"), 1),
    (base64.urlsafe_b64encode(JPEG).decode().rstrip("="), 0),
    (base64.b64encode(JPEG[:4000]).decode(), "truncated or damaged"),
    *[(TEXT[:length], "truncated or damaged") for length in range(6000, 6004)],
    (base64.b64encode(b"junk").decode(), "not an image"),
    (str(PHOTOS[0]), SEND_BYTES),
    (str(RELEASED), SEND_BYTES),
    (PHOTOS[0].as_uri(), SEND_BYTES),
    ("/faces/a1234", SEND_BYTES),
    ("me.jpg", SEND_BYTES),
    ("C:\\visages\\zoé.jpg", SEND_BYTES),
    ("", "no photo given"),
]
NULL = (None, "no photo given")
BODIES = {
    "records": lambda cells: {"dataframe_records": [{"image": cell} for cell in cells]},
    "split": lambda cells: {
        "dataframe_split": {"columns": ["image"], "data": [[cell] for cell in cells]}
    },
    "instances": lambda cells: {"instances": cells},
    "instances by name": lambda cells: {"instances": [{"image": cell} for cell in cells]},
    "inputs": lambda cells: {"inputs": cells},
    "inputs by column": lambda cells: {"inputs": {"image": cells}},
    "inputs by row": lambda cells: {"inputs": [{"image": cell} for cell in cells]},
}
ARGUMENTS = {
    "table": lambda cells: pd.DataFrame({"image": cells}),
    "series": lambda cells: pd.Series(cells, name="image"),
    "dict of a list": lambda cells: {"image": cells},
    "dict of an array": lambda cells: {"image": np.array(cells)},
    "list of dicts": lambda cells: [{"image": cell} for cell in cells],
}
# A process that has a release's socialcore, from that release's bundle.
WITH_A_RELEASE = """
import sys
library, model, text = sys.argv[1:]
sys.meta_path[:] = [finder for finder in sys.meta_path if "editable" not in repr(finder).lower()]
sys.path.insert(0, library)
import mlflow, socialcore
assert socialcore.__file__.startswith(library)
request = {"image": [text, None, "me.jpg"]}
print(mlflow.pyfunc.load_model(model).predict(request, {"intervals": True}).to_json())
"""


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    """Two versions of a model of simulated faces. The first is out of date."""
    folder = tmp_path_factory.mktemp("store")
    uri = f"sqlite:///{folder}/mlflow.db"
    mlflow.set_tracking_uri(uri)
    client = mlflow.MlflowClient()
    experiment = client.create_experiment("demo", (folder / "artifacts").as_uri())
    model = read_model(MODEL)
    package = Package(model, MODEL, zip_library(folder))
    logged = package.log(model, "demo", experiment, client.create_run(experiment).info.run_id)
    client.create_registered_model("demo")
    for alias, tags in {"dropped": {"out_of_date": "true"}, "champion": {}}.items():
        version = client.create_model_version("demo", logged.model_uri, tags=tags)
        client.set_registered_model_alias("demo", alias, version.version)
    files = Path(mlflow.artifacts.download_artifacts(logged.model_uri))
    mlflow.set_tracking_uri(None)
    return SimpleNamespace(uri=uri, files=files, logged=logged.model_uri)


@pytest.fixture(scope="module")
def model(store):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "path", [*sys.path])
        return mlflow.pyfunc.load_model(store.files)


@pytest.fixture(scope="module")
def ask(store):
    """Post to one `mlflow models serve`, and return its predictions."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, "-m", "mlflow", "models", "serve", "-m", "models:/demo@champion"]
    command += ["--env-manager", "local", "--host", "127.0.0.1", "--port", str(port)]
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    variables = {"PYTHONPATH": str(ROOT), "PATH": path, "MLFLOW_TRACKING_URI": store.uri}
    process = subprocess.Popen(
        command, cwd=RELEASED, env=os.environ | variables, start_new_session=True
    )
    session = requests.Session()
    session.trust_env = False

    def post(body, kind="application/json"):
        data = json.dumps(body) if isinstance(body, dict) else body
        url = f"http://127.0.0.1:{port}/invocations"
        reply = session.post(url, data, headers={"Content-Type": kind}, timeout=90)
        assert reply.ok, reply.text[-500:]
        return pd.DataFrame(json.loads(reply.text, parse_constant=pytest.fail)["predictions"])

    try:
        for _ in range(600):
            assert process.poll() is None
            with suppress(requests.ConnectionError):
                session.get(f"http://127.0.0.1:{port}/ping", timeout=60)
                break
            time.sleep(0.3)
        yield post
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@pytest.fixture(scope="module")
def check():
    """Assert that a table has a row for each case, with its photo's scores or its reason."""
    scorer = load_model(MODEL)
    expected = scorer.score(PHOTOS)[scorer.traits]

    def assert_answers(table, cases):
        answers = [answer for _, answer in cases]
        assert list(table) == [*scorer.traits, "status", "flags"]
        assert list(table["status"]) == [a if isinstance(a, str) else "ok" for a in answers]
        scores = table[scorer.traits].astype(float)
        np.testing.assert_allclose(scores, expected.reindex(answers), atol=1e-4)

    return assert_answers


def cells_of(cases):
    return [cell for cell, _ in cases]


def command_line(*arguments, **variables):
    command = [sys.executable, "-m", "socialcore", *arguments]
    environment = os.environ | variables
    return subprocess.run(
        command, cwd=ROOT, env=environment, capture_output=True, text=True, check=True
    )


# MLflow takes another path for text alone, for a null among it, and for one row.
MIXES = pytest.mark.parametrize(
    "cases",
    [CELLS, [NULL, *CELLS[1:3], NULL], CELLS[:1], [NULL]],
    ids=["text", "nulls", "one photo", "one null"],
)


@MIXES
@pytest.mark.parametrize("form", BODIES)
def test_each_json_format_answers_each_row(ask, check, form, cases):
    check(ask(BODIES[form](cells_of(cases))), cases)


@MIXES
def test_csv_and_parquet_answer_each_row(ask, check, cases):
    table = pd.DataFrame({"image": cells_of(cases)})
    check(ask(table.to_csv(index=False).encode(), "text/csv"), cases)
    check(ask(table.to_parquet(), "application/vnd.apache.parquet"), cases)


def test_parquet_may_hold_bytes(ask, check):
    cases = [(JPEG, 0), NULL, (PNG[:9000], "truncated or damaged"), (PNG, 1)]
    table = pd.DataFrame({"image": cells_of(cases)})
    check(ask(table.to_parquet(), "application/vnd.apache.parquet"), cases)


def test_a_value_of_another_type_spoils_only_its_row(ask, check):
    cases = [([TEXT], SEND_BYTES), ({"b64": TEXT}, SEND_BYTES), (7, "not an image"), (TEXT, 0)]
    check(ask(BODIES["records"](cells_of(cases))), cases)


@MIXES
@pytest.mark.parametrize("form", ARGUMENTS)
def test_python_answers_each_row(model, check, form, cases):
    check(model.predict(ARGUMENTS[form](cells_of(cases))), cases)


@pytest.mark.parametrize("form", ARGUMENTS)
def test_python_takes_bytes(model, check, form):
    cases = [(JPEG, 0), (PNG, 1), (JPEG[:4000], "truncated or damaged"), (b"", "empty file")]
    cases += [(TEXT.encode(), 0), (bytes(PHOTOS[0]), "not an image")]
    check(model.predict(ARGUMENTS[form](cells_of(cases))), cases)


def test_a_table_of_mixed_cells_keeps_its_index(model, check):
    cases = [(bytearray(JPEG), 0), (TEXT, 0), (PHOTOS[0], SEND_BYTES), (pd.NA, "no photo given")]
    table = model.predict(pd.DataFrame({"id": 1, "image": cells_of(cases)}, list("baac")))
    check(table, cases)
    assert list(table.index) == list("baac")
    check(model.predict({"image": []}), [])


@pytest.mark.parametrize(
    ("argument", "reason"),
    [
        ([TEXT], "missing inputs"),
        (np.array([TEXT]), "missing inputs"),
        (pd.DataFrame({"image": [np.nan]}), "Incompatible input types"),
    ],
    ids=["list", "array", "floats"],
)
def test_mlflow_refuses_what_the_docs_say(model, argument, reason):
    with pytest.raises(mlflow.MlflowException, match=reason):
        model.predict(argument)


def test_intervals_are_those_of_the_command_line(model, ask):
    printed = command_line("score", PHOTOS[0], "--model", MODEL, "--intervals").stdout
    expected = pd.read_csv(io.StringIO(printed)).iloc[:, 3:]
    assert expected.columns[-1].endswith("_high")
    params = {"intervals": True}
    in_python = model.predict({"image": [JPEG, None]}, params=params)
    served = ask(BODIES["records"]([TEXT, None]) | {"params": params})
    for table in (in_python, served):
        assert list(table) == [*expected, "status", "flags"]
        scores = table[list(expected)].astype(float)
        np.testing.assert_allclose(scores, expected.reindex([0, 1]), atol=1e-4)


def test_the_input_example_is_small_and_scores(store, model, ask):
    request = store.files / "serving_input_example.json"
    assert request.stat().st_size < 4096
    assert list(ask(request.read_bytes())["status"]) == ["ok"]
    assert list(model.predict(model.input_example)["status"]) == ["ok"]


@pytest.mark.parametrize("ending", ["@dropped", "/1", "/1/"])
def test_loading_a_version_that_is_out_of_date_warns(store, ending):
    mlflow.set_tracking_uri(store.uri)
    try:
        with pytest.warns(SocialcoreWarning, match=f"models:/demo{ending} is tagged out_of_date"):
            assert load_model(f"models:/demo{ending}").traits
        with warnings.catch_warnings(action="error", category=SocialcoreWarning):
            for uri in ("models:/demo@champion", "models:/demo/latest", store.logged):
                assert load_model(uri).traits
    finally:
        mlflow.set_tracking_uri(None)


def test_the_command_line_warns_once_of_a_version_that_is_out_of_date(store):
    arguments = ["score", PHOTOS[0], "--model", "models:/demo@dropped"]
    result = command_line(*arguments, MLFLOW_TRACKING_URI=store.uri)
    assert result.stderr.count("Warning: models:/demo@dropped is tagged out_of_date") == 1
    assert "models:/demo@dropped is version 1 of demo." in result.stderr
    assert ",ok," in result.stdout


@pytest.fixture(scope="module", params=RELEASES)
def released(request, tmp_path_factory):
    """The folder of a version that a release registered. It uses dlib's descriptor."""
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(RELEASED / request.param / "project.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    files = sorted(folder.rglob("artifacts/model.npz"))
    return next(file for file in files if read_model(file).fit == "dlib_descriptor").parents[1]


def test_a_released_version_gains_base64_from_the_installed_code(released, monkeypatch):
    from mlflow.pyfunc.scoring_server import invocations

    monkeypatch.setattr(sys, "path", [*sys.path])
    model = mlflow.pyfunc.load_model(released)
    expected = model.predict({"image": [JPEG, PNG, JPEG]})
    assert set(expected["status"]) == {"ok"}
    for form in ("instances", "inputs by column"):
        body = json.dumps(BODIES[form](cells_of(CELLS[:3])))
        reply = invocations(body, "application/json", model, model.metadata.get_input_schema())
        assert json.loads(reply.response)["predictions"] == expected.to_dict("records")


def test_a_version_scores_where_a_release_is_installed(store, released, tmp_path, check):
    (library,) = released.rglob("library.zip")
    command = [sys.executable, "-c", WITH_A_RELEASE, library, store.files, TEXT]
    table = pd.DataFrame(json.loads(subprocess.check_output(command, cwd=tmp_path)))
    limits = table.filter(regex="_(low|high)$")
    assert limits.iloc[0].notna().sum() == 2 * len(read_model(MODEL).traits)
    check(table.drop(columns=list(limits)), [(TEXT, 0), NULL, ("me.jpg", SEND_BYTES)])

"""The projects that the releases ran in /tmp/study/project, opened elsewhere."""

import json
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import mlflow
import numpy as np
import pandas as pd
import pytest

import socialcore
from socialcore.studies.results import champions, files_of

pytestmark = pytest.mark.workflow
TRAITS = ["happy", "youthful"]
# Tolerances for a score, in points (the traits' standard deviations are about 1), and for an r.
# The later projects have a network, whose precision depends on the machine. 3f74387's has none.
RELEASES = {
    "3f74387": {"folder": ".", "points": 0.01, "r": 0.001},
    "fba50d2": {"folder": "fba50d2", "points": 0.05, "r": 0.02},
    "adfb2c7": {"folder": "adfb2c7", "points": 0.05, "r": 0.02},
}
FITS = {
    "3f74387": ["dlib_descriptor", "fusion"],
    "fba50d2": ["dlib_descriptor", "siglip2", "fusion", "informed"],
    "adfb2c7": ["dlib_descriptor", "siglip2", "fusion", "informed"],
}
# A consumer's program, which leaves it to the registered model to import socialcore.
CONSUMER = """
import json, pathlib, sys
import mlflow, pandas

mlflow.set_tracking_uri("sqlite:///results/mlflow.db")
model = mlflow.pyfunc.load_model(sys.argv[1])
images = [pathlib.Path(photo).read_bytes() for photo in sys.argv[2:]]
scores = model.predict(pandas.DataFrame({"image": images})).to_dict("list")
names = [name for name in sys.modules if name.partition(".")[0] == "socialcore"]
print(json.dumps({"scores": scores, "code": [sys.modules[name].__file__ for name in names]}))
"""


@pytest.fixture(scope="module", params=RELEASES)
def release(request, data):
    about = RELEASES[request.param]
    fixtures = data / about["folder"]
    project = json.loads((fixtures / "expected.json").read_text())["project"]
    return SimpleNamespace(**about, **project, fixtures=fixtures, fits=FITS[request.param])


def store_of(folder):
    return f"sqlite:///{folder}/results/mlflow.db"


def contents(folder):
    client = mlflow.MlflowClient(store_of(folder), store_of(folder))
    runs = client.search_runs([client.get_experiment_by_name("mine").experiment_id])
    versions = {f"{v.name}/{v.version}": v for v in client.search_model_versions()}
    aliases = {
        (model.name, alias): f"{model.name}/{number}"
        for model in client.search_registered_models()
        for alias, number in model.aliases.items()
    }
    return SimpleNamespace(
        client=client,
        runs={run.info.run_id: run for run in runs},
        versions=versions,
        aliases=aliases,
        metrics=pd.read_csv(folder / "results/mine/metrics.csv", index_col=["features", "trait"]),
    )


@pytest.fixture
def assert_scores(release):
    def check(table, released):
        for trait in set(TRAITS) & set(released):
            np.testing.assert_allclose(table[trait], released[trait], rtol=0, atol=release.points)

    return check


@pytest.fixture(scope="module")
def untouched(release, unpack):
    return unpack(release.fixtures)


@pytest.fixture(scope="module")
def before(untouched):
    return contents(untouched)


@pytest.fixture(scope="module")
def restored(release, unpack, process):
    folder = unpack(release.fixtures)
    process(folder, "restore")
    return folder


@pytest.fixture(scope="module")
def rerun(release, unpack, process):
    folder = unpack(release.fixtures)
    with pytest.MonkeyPatch.context() as patch:  # the precision of the expected scores
        patch.setenv("SOCIALCORE_PRECISION", "float32")
        process(folder, "run", "--cores", "2")
    return folder


@pytest.fixture(params=["restored", "rerun"])
def project(request, release):
    return request.getfixturevalue(request.param)


@pytest.fixture
def use_store(monkeypatch):
    """MLflow keeps its store in the process, and a loaded model adds to the import path."""
    monkeypatch.setattr(sys, "path", [*sys.path])
    yield lambda folder: mlflow.set_tracking_uri(store_of(folder))
    mlflow.set_tracking_uri(None)


@pytest.fixture
def images(photos):
    return pd.DataFrame({"image": [photo.read_bytes() for photo in photos]})


def test_every_run_remains(project, before):
    after = contents(project)
    assert len(before.runs) >= 12
    assert set(before.runs) <= set(after.runs)
    for key, was in before.runs.items():
        now = after.runs[key]
        assert now.info.status == "FINISHED"
        assert was.data.params.items() <= now.data.params.items()
        assert was.data.metrics.items() <= now.data.metrics.items()
        assert set(was.data.tags) <= set(now.data.tags)
        assert after.client.list_artifacts(key)  # without any, MLflow's Compare fails


def test_every_version_and_alias_remains(project, before, release):
    after = contents(project)
    assert set(before.versions) <= set(after.versions)
    for key, was in before.versions.items():
        assert after.versions[key].run_id == was.run_id
        assert was.tags.items() <= after.versions[key].tags.items()
    assert {alias for _, alias in before.aliases} == {*release.fits, "champion"}
    for (name, alias), key in before.aliases.items():
        was = before.versions[key].tags
        now = after.versions[after.aliases[name, alias]].tags
        metrics = after.runs[after.versions[after.aliases[name, alias]].run_id].data.metrics
        gain = metrics.get("cv_pearson_pooled", float(now["cv_pearson"])) - float(was["cv_pearson"])
        if alias == "champion":  # a fit that was added since may have won
            assert gain > -release.r
        else:
            assert (now["features"], gain) == (alias, pytest.approx(0, abs=release.r))


def test_a_champion_that_the_release_chose_passes_to_its_newer_version(
    project, restored, release, before
):
    after = contents(project)
    chosen = champions(files_of(project / "results" / "mine"))
    # SigLIP 2's `pad` has changed since fba50d2, so its fit is then another one, and no better.
    has_other_settings = release.folder == "fba50d2" and project != restored
    for (name, alias), key in before.aliases.items():
        if alias == "champion":
            now = after.versions[after.aliases[name, alias]]
            assert "out_of_date" not in now.tags
            fit = chosen[name.removeprefix("socialcore-mine")[1:] or "(all)"]
            stays = has_other_settings or fit != before.versions[key].tags["features"]
            assert (after.aliases[name, alias] == key) == stays
            assert now.tags["data_digest"] == before.versions[key].tags["data_digest"]


def test_a_champion_that_a_person_chose_stays(release, unpack, process):
    folder = unpack(release.fixtures)
    contents(folder).client.set_registered_model_alias("socialcore-mine-happy", "champion", "1")
    for _ in range(2):
        process(folder, "restore")
        assert contents(folder).aliases["socialcore-mine-happy", "champion"].endswith("/1")


def test_every_file_and_accuracy_remains(project, before, release):
    out = project / "results" / "mine"
    assert [file for file in release.files if not (out / file).exists()] == []
    metrics = contents(project).metrics.loc[before.metrics.index]
    assert set(before.metrics) <= set(metrics)
    pooled = metrics.get("cv_pearson_pooled", metrics.cv_pearson)  # which the releases' r was
    assert list(pooled) == pytest.approx(list(before.metrics.cv_pearson), abs=release.r)


def test_each_fits_files_score_as_they_did(project, before, release, photos, assert_scores):
    models = project / "results" / "mine" / "models"
    for fit in release.fits:
        released = release.versions[before.aliases["socialcore-mine", fit]]
        assert_scores(socialcore.load_model(models / f"{fit}.npz").score(photos), released)
        happy = socialcore.load_model(models / fit / "happy.npz").score(photos)
        assert_scores(happy, {"happy": released["happy"]})


def test_every_version_loads_and_scores(project, use_store, images, release, assert_scores):
    use_store(project)
    for name, released in release.versions.items():
        table = mlflow.pyfunc.load_model(f"models:/{name}").predict(images[:1])
        assert list(table) == list(released), name
        assert_scores(table, {column: values[:1] for column, values in released.items()})


def test_a_registered_model_uses_the_installed_code(
    restored, use_store, images, release, assert_scores
):
    use_store(restored)
    model = mlflow.pyfunc.load_model("models:/socialcore-mine/1")
    assert isinstance(model.unwrap_python_model().scorer, socialcore.Scorer)
    table = model.predict(pd.DataFrame({"image": [*images.image, b"not an image"]}))
    released = release.versions["socialcore-mine/1"]
    assert_scores(table[:-1].astype(dict.fromkeys(TRAITS, float)), released)
    assert list(table["flags"][:-1]) == released["flags"]
    assert list(table.status == "ok") == [True] * len(images) + [False]


def test_in_a_fresh_process_none_of_its_bundled_code_runs(
    restored, before, python, photos, release, assert_scores
):
    version = before.aliases["socialcore-mine", release.fits[-1]]
    printed = json.loads(python(restored, "-c", CONSUMER, f"models:/{version}", *photos))
    assert_scores(printed["scores"], release.versions[version])
    installed = Path(socialcore.__file__).parent
    assert [file for file in printed["code"] if not Path(file).is_relative_to(installed)] == []


def test_the_command_line_scores_with_a_uri(
    restored, use_store, command, photos, release, assert_scores
):
    use_store(restored)
    table = command("score", *photos, "--model", "models:/socialcore-mine@champion")
    assert_scores(table, release.champion["columns"])


@pytest.mark.parametrize("state", ["untouched", "restored"])
def test_the_command_line_scores_with_the_folder(
    state, request, command, photos, release, assert_scores
):
    table = command("score", *photos, "--model", request.getfixturevalue(state) / "results/mine")
    assert_scores(table, release.champion["columns"])


def test_a_deleted_store_is_rebuilt_from_the_files_of_adfb2c7(data, unpack, process):
    folder = unpack(data / "adfb2c7")
    before = contents(unpack(data / "adfb2c7"))
    (folder / "results" / "mlflow.db").unlink()
    shutil.rmtree(folder / "results" / "mlartifacts")
    process(folder, "restore")
    after = contents(folder)

    assert set(after.aliases) == set(before.aliases)
    for alias, version in before.aliases.items():
        was = before.versions[version].tags
        now = after.versions[after.aliases[alias]].tags
        assert set(was) <= set(now)
        for tag in ("study", "features", "data_digest", "cv_pearson"):
            assert now[tag] == was[tag], (alias, tag)
    rebuilt = {run.info.run_name: run.data for run in after.runs.values()}
    for run in before.runs.values():
        now = rebuilt[run.info.run_name]
        assert set(run.data.tags) <= set(now.tags)
        assert run.data.params.items() <= now.params.items()
        assert {key: now.metrics[key] for key in run.data.metrics} == pytest.approx(
            run.data.metrics
        )


def test_the_config_that_init_wrote_is_accepted(release, process, tmp_path):
    shutil.copy(release.fixtures / "config.yaml", tmp_path)
    assert "fit_models" in process(tmp_path, "run", "--list-rules").split()

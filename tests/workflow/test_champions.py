"""One simulated study through its experiments: who has the alias `champion`, and what is said."""

import io
import subprocess
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import mlflow
import numpy as np
import pandas as pd
import pytest
import yaml

from socialcore.common.files import file_digest
from socialcore.studies.results import files_of
from socialcore.tracking.record import record_study

TRACKED = "results/mine/work/tracked.json"
HAPPY = "socialcore-mine-happy"
ALL = "socialcore-mine"
LEAD = "cv_pearson_vs_champion"


class Lab:
    """A project, and the store that it writes to."""

    def __init__(self, study, uri):
        self.study = study
        self.uri = uri
        self.client = mlflow.MlflowClient(uri, uri)

    def run(self, **config):
        """What the run said, and the registry after it."""
        self.study.config |= config
        environment = {} if self.uri == self.study.uri else {"MLFLOW_TRACKING_URI": self.uri}
        process = self.study.start(TRACKED, **environment)
        output = process.communicate()[0]
        assert process.returncode == 0, output[-6000:]
        aliases = self.client.get_registered_model(HAPPY).aliases
        versions = {a: self.client.get_model_version(HAPPY, v) for a, v in aliases.items()}
        return SimpleNamespace(
            last_lines=output.rpartition("Finished jobid")[2],
            versions=versions,
            runs={alias: self.client.get_run(v.run_id) for alias, v in versions.items()},
            champion=versions["champion"],
            of_all=self.client.get_model_version_by_alias(ALL, "champion"),
            chosen=pd.read_csv(self.study.out / "champions.csv", index_col="trait")["features"],
            differences=pd.read_csv(self.study.out / "analysis/differences.csv"),
        )

    def rewrite(self, change):
        file = self.study.folder / "ratings.csv"
        change(pd.read_csv(file, dtype={"face": str})).to_csv(file, index=False)


@pytest.fixture(scope="module", params=["sqlite", "server"])
def story(request, own_study, tmp_path_factory, serve):
    """Geometry sees a drawing's smile best, then dlib's descriptor, and pixels hardly at all."""
    study = own_study.copy(tmp_path_factory.mktemp("lab"))
    with ExitStack() as stack:
        uri = study.uri
        if request.param == "server":
            place = tmp_path_factory.mktemp("server")
            options = ["--backend-store-uri", f"sqlite:///{place}/server.db", "--workers", "1"]
            uri = stack.enter_context(serve("server", *options, cwd=place))
        lab = Lab(study, uri)
        steps = SimpleNamespace(lab=lab, first=lab.run(features=["pixels"]))
        steps.better = lab.run(features=["geometry"])
        steps.worse = lab.run(features=["dlib_descriptor"])
        steps.pinned = steps.worse.versions["dlib_descriptor"]
        lab.client.set_registered_model_alias(HAPPY, "champion", steps.pinned.version)
        lab.rewrite(lambda table: table.assign(happy=table["happy"].round(1)))
        steps.changed = lab.run(features=["pixels"])
        steps.named = lab.run(champion="geometry-ridge")
        yield steps


def test_the_first_run_sets_the_alias(story):
    fit = story.first.chosen["happy"]
    assert story.first.champion.tags["features"] == fit
    assert f"champion is now {fit}:\n  happy: version" in story.first.last_lines
    assert story.first.runs["champion"].data.metrics[LEAD] == 0


def test_a_lead_over_this_runs_champion_is_the_reports_difference(story):
    row = story.first.differences.query("trait == 'happy'").iloc[0]
    sign = 1 if row["baseline"] == story.first.chosen["happy"] else -1
    metrics = story.first.runs[row["features" if sign == 1 else "baseline"]].data.metrics
    expected = sorted(sign * row[["pearson_low", "pearson", "pearson_high"]])
    assert [metrics[LEAD + end] for end in ("_low", "", "_high")] == pytest.approx(expected)


def test_a_worse_experiment_leaves_the_champion(story):
    before, after = story.better.champion, story.worse
    assert after.champion.version == before.version
    assert after.of_all.version == story.better.of_all.version
    assert "out_of_date" not in after.champion.tags
    assert not after.runs["champion"].info.run_name.startswith("old:")
    assert set(after.chosen) <= {"dlib_descriptor", "fusion"}
    rival = after.chosen["happy"]
    said = f"stays with {before.tags['features']}, since this run's {rival} is not clearly ahead"
    assert f"{said}:\n  happy: version {before.version}, r = 0.9" in after.last_lines
    assert "; this run's lead is -0.0" in after.last_lines


def test_each_run_has_its_difference_from_the_champion_of_an_earlier_run(story):
    for champion, step, fit in [
        (story.first.champion, story.better, "geometry"),
        (story.better.champion, story.worse, "dlib_descriptor"),
    ]:
        run = step.runs[fit].data
        difference = run.metrics["cv_pearson"] - float(champion.tags["cv_pearson"])
        assert run.metrics[LEAD] == pytest.approx(difference, abs=1e-6)
        assert run.metrics[f"{LEAD}_low"] < difference < run.metrics[f"{LEAD}_high"]
        assert run.tags["compared_with"].endswith(f", version {champion.version}")


def test_a_clearly_better_experiment_takes_it(story):
    fit = story.better.chosen["happy"]
    assert story.better.champion.version == story.better.versions[fit].version
    assert story.better.runs["champion"].data.metrics[f"{LEAD}_low"] > 0
    assert f"to this run's {fit}, which is clearly ahead:\n  happy: " in story.better.last_lines


def test_an_alias_set_by_hand_outlasts_changed_ratings_with_a_warning(story):
    after = story.changed
    assert after.champion.version == story.pinned.version
    assert after.champion.tags["out_of_date"] == "true"
    assert (
        "stays with dlib_descriptor, where a person put it by hand:\n  happy: " in after.last_lines
    )
    assert "Warning: the ratings or photos have changed" in after.last_lines


def test_changed_ratings_move_any_other_alias(story):
    after = story.changed
    assert after.of_all.tags["features"] == after.chosen["(all)"]
    assert after.of_all.tags["data_digest"] != story.better.of_all.tags["data_digest"]
    assert ", since the ratings or photos have changed:" in after.last_lines


def test_the_config_overrules_all(story):
    after = story.named
    assert after.champion.tags["features"] == after.of_all.tags["features"] == "geometry-ridge"
    assert set(after.chosen) == {"geometry-ridge"}
    assert "to this run's geometry-ridge, which the config names" in after.last_lines


def test_a_version_alone_gives_back_its_data_its_config_and_its_r(story, project, tmp_path):
    mlflow.set_tracking_uri(story.lab.uri)
    version = mlflow.MlflowClient().get_model_version(HAPPY, story.pinned.version)
    run = mlflow.get_run(version.run_id)
    (logged,) = run.inputs.dataset_inputs
    table = pd.read_csv(mlflow.data.get_source(logged).load(), dtype={"face": str})
    assert list(table) == ["face", "sha256", "person", "fold", "happy"]
    text = mlflow.artifacts.load_text(f"runs:/{version.run_id}/standardised-predictions.csv")
    predicted = pd.read_csv(io.StringIO(text))["happy"]
    assert table["happy"].corr(predicted) == pytest.approx(run.data.metrics["cv_pearson"], abs=1e-6)

    # The ratings have changed since. The version's own repeat the fit, on the photos that it names.
    photos = {file_digest(file): file for file in (story.lab.study.folder / "faces").iterdir()}
    assert [photos[checksum].stem for checksum in table["sha256"]] == list(table["face"])
    config = yaml.safe_load(mlflow.artifacts.load_text(f"runs:/{version.run_id}/config.yaml"))
    assert (config["features"], config["analysis"]["resamples"]) == (["dlib_descriptor"], 2000)
    (tmp_path / "faces").symlink_to(story.lab.study.folder / "faces")
    unusable = pd.DataFrame({"face": ["002", "005"], "happy": 5.0})  # they were dealt folds too
    pd.concat([table[["face", "happy"]], unusable]).to_csv(tmp_path / "ratings.csv", index=False)
    again = project(tmp_path, config)
    again.run("results/mine/work/scores/dlib_descriptor.csv")
    assert list(pd.read_csv(again.out / "work/folds.csv")["fold"]) == list(table["fold"])
    scores = pd.read_csv(again.out / "work/scores/dlib_descriptor.csv")
    assert scores["cv_pearson"][0] == pytest.approx(run.data.metrics["cv_pearson"], abs=1e-6)


def test_a_run_names_its_commit_and_has_the_report(story):
    run = story.first.runs["champion"]
    head = subprocess.run(["git", "rev-parse", "HEAD"], cwd=Path(__file__).parent, stdout=-1)
    assert run.data.tags.get("mlflow.source.git.commit", "") == head.stdout.decode().strip()
    files = story.lab.client.list_artifacts(run.data.tags["fit_run"])
    assert "report.html" in {file.path for file in files}


def test_another_seed_has_other_params_and_leaves_the_champion(finished, tmp_path):
    study = finished.copy(tmp_path)
    lab = Lab(study, study.uri)
    before = lab.client.get_model_version_by_alias(HAPPY, "champion")
    fit = before.tags["features"]
    report = {"photos": True}
    after = lab.run(evaluation={"repeats": 3, "seed": 1}, report=report)
    assert after.champion.version == before.version != after.versions[fit].version
    assert [after.runs[alias].data.params["seed"] for alias in ("champion", fit)] == ["0", "1"]
    assert after.runs["fusion"].data.params["fit_digest"]
    files = lab.client.list_artifacts(after.runs[fit].data.tags["fit_run"])
    assert {file.path for file in files} == {
        *(f"{fit}.csv", "standardised-predictions.csv", "rated-faces.csv", "config.yaml")
    }


def test_a_newer_version_of_the_same_fit_takes_over(finished, tmp_path):
    study = finished.copy(tmp_path)
    lab = Lab(study, study.uri)
    before = lab.client.get_model_version_by_alias(HAPPY, "champion")
    after = lab.run(evaluation={"repeats": 4})  # the same model, with other scores beside it
    assert after.champion.tags["features"] == before.tags["features"]
    assert int(after.champion.version) > int(before.version)
    assert "moved to a newer version of" in after.last_lines
    assert np.isclose(after.runs["champion"].data.metrics[LEAD], 0)


def test_an_experiment_on_one_trait_is_no_change_of_ratings(finished, tmp_path):
    study = finished.copy(tmp_path)
    lab = Lab(study, study.uri)
    before = {
        name: lab.client.get_model_version_by_alias(name, "champion") for name in (HAPPY, ALL)
    }
    study.config["studies"]["mine"]["traits"] = ["happy"]
    after = lab.run(features=["pixels"])
    assert after.champion.version == before[HAPPY].version
    assert after.of_all.version == before[ALL].version
    assert "out_of_date" not in after.champion.tags | after.of_all.tags
    assert "since this run lacks some of its traits (`champion:`" in after.last_lines


def test_what_a_lab_registers_or_copies_by_itself_is_left_alone(finished, tmp_path):
    study = finished.copy(tmp_path)
    lines = record_study(files_of(study.out), study.uri)
    assert "which this run also recommends" in lines[0]
    client = mlflow.MlflowClient()
    ours = client.get_model_version_by_alias(HAPPY, "champion")
    client.copy_model_version(f"models:/{ALL}@champion", f"{ALL}-in-production")
    theirs = client.create_model_version(HAPPY, ours.source, ours.run_id)
    client.set_registered_model_alias(HAPPY, "champion", theirs.version)
    lines = record_study(files_of(study.out), study.uri)
    assert "where a person put it" in lines[0]
    assert client.get_model_version_by_alias(HAPPY, "champion").version == theirs.version
    assert not client.get_registered_model(f"{ALL}-in-production").aliases
    assert "out_of_date" not in client.get_model_version_by_alias(ALL, "champion").tags

"""`informed`, `pool` and `check` on a lab's twenty simulated faces, and on another lab's."""

import io
import shutil

import mlflow
import numpy as np
import pandas as pd
import pytest
from PIL import Image
from typer.testing import CliRunner

from socialcore import load_model
from socialcore.cli import app
from socialcore.studies.demo.drawing import draw_face, sample_face
from tests.report.simulated import Page


def write_study(folder, count, seed, columns):
    rng = np.random.default_rng(seed)
    faces = {f"{number:02}": sample_face(rng) for number in range(count)}
    folder.mkdir()
    for name, face in faces.items():
        Image.fromarray(draw_face(face)).save(folder / f"{name}.png")
    smile = np.array([face.smile for face in faces.values()]) + rng.normal(0, 0.1, count)
    table = pd.DataFrame({"face": list(faces), **columns(smile, rng)})
    table.to_csv(folder.with_suffix(".csv"), index=False)
    return {"images": folder.name, "ratings": f"{folder.name}.csv", "simulated": True}


@pytest.fixture(scope="module")
def lab(project, tmp_path_factory):
    """The other lab has a copy of this one's first photo."""
    folder = tmp_path_factory.mktemp("small")

    def ours(smile, rng):
        return {"Happiness": 4 + 2 * smile, "gloom": 4 - 2 * smile, "odd": rng.normal(size=20)}

    mine = write_study(folder / "mine", 20, 0, ours) | {"like": {"gloom": "happy"}}
    mine["traits"] = ["Happiness", "gloom", "odd"]  # since the last is on another scale
    theirs = write_study(folder / "theirs", 22, 1, lambda smile, _: {"Freude": 50 + 30 * smile})
    shutil.copy(folder / "mine" / "00.png", folder / "theirs" / "00.png")
    pool = {"pool": ["mine", "theirs"], "like": {"Freude": "happy"}}
    config = {"study": "mine", "studies": {"mine": mine, "theirs": theirs, "both": pool}}
    config |= {"features": ["siglip2"], "evaluation": {"repeats": 2}}
    lab = project(folder, config | {"transfer": {"theirs": {"Happiness": "Freude"}}})
    lab.run("all", "results/both/analysis/pooling.csv")
    return lab


def command(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)))
    assert result.exit_code == 0, result.exception
    return pd.read_csv(io.StringIO(result.stdout)), result.stderr


def test_twenty_faces_are_enough_and_a_reversed_scale_is_no_harm(lab):
    scores = pd.read_csv(lab.out / "metrics.csv").set_index(["features", "trait"])["cv_pearson"]
    assert scores["informed", "Happiness"] > 0.7
    assert scores["informed", "gloom"] == pytest.approx(scores["informed", "Happiness"])


def test_the_report_sets_the_ready_model_beside_the_fits(lab):
    page = Page(lab.out / "report.html").text
    assert "we also tested them alone" in page
    assert "r of the ready model" in page
    assert "Use informed" in page
    assert "“happy” (for “Happiness”)" in page
    assert "no counterpart to “odd”" in page
    assert "Your scale for “gloom” runs against" in page
    ready = pd.read_csv(lab.out / "predictions" / "ready.csv")
    scored = load_model("ready-2").score(lab.folder / "mine" / "03.png")
    assert ready["happy"][3] == pytest.approx(scored["happy"][0], abs=0.3)


def test_the_ready_model_has_runs_to_compare_with(lab):
    client = mlflow.MlflowClient(lab.uri, lab.uri)
    experiment = client.get_experiment_by_name("mine").experiment_id
    runs = client.search_runs([experiment], "params.features = 'ready'")
    table = pd.read_csv(lab.out / "analysis" / "accuracy.csv").query("features == 'ready'")
    reported = {f"ready: {row.trait}": row.pearson for row in table.dropna(subset="p").itertuples()}
    assert len(reported) == 2
    assert {run.info.run_name: run.data.metrics["cv_pearson"] for run in runs} == reported


def test_the_champion_carries_omis_licence_and_names_its_counterpart(lab):
    client = mlflow.MlflowClient(lab.uri, lab.uri)
    version = client.get_model_version_by_alias("socialcore-mine-Happiness", "champion")
    run = client.get_run(version.run_id).data
    assert (version.tags["features"], run.params["counterpart"]) == ("informed", "happy")
    assert "CC BY-NC-SA 4.0" in version.description
    assert (
        run.metrics["cv_pearson_low"] < run.metrics["cv_pearson"] < run.metrics["cv_pearson_high"]
    )


def test_it_is_explained_and_edited_like_any_fit(lab, tmp_path):
    photo, options = lab.folder / "theirs" / "05.png", ["--model", lab.out, "--trait", "gloom"]
    regions, said = command("explain", photo, *options, "--output", tmp_path / "why.png")
    assert "mouth" in list(regions["region"][:3])
    assert "the fit informed" in said
    assert command("edit", photo, *options, "--output", tmp_path / "new.png")[0]["achieved"][0] > 0


def test_a_pool_is_standardised_matched_and_compared(lab):
    pool = lab.out.with_name("both")
    rated = pd.read_csv(pool / "ratings.csv", index_col="face")
    by_study = rated["Happiness"].groupby(rated.index.str.partition("/").get_level_values(0))
    np.testing.assert_allclose([by_study.mean(), by_study.std(ddof=0)], [[0, 0], [1, 1]], atol=1e-6)
    folds = pd.read_csv(pool / "work" / "folds.csv", index_col="face")["fold"]
    assert folds["mine/00"] == folds["theirs/00"]
    table = pd.read_csv(pool / "analysis" / "pooling.csv").set_index(["study", "trait"])
    assert table.loc["mine", "Happiness"][["alone", "pooled", "left_out"]].min() > 0.6
    np.testing.assert_allclose(table["gain"], table["pooled"] - table["alone"], atol=1e-6)
    assert np.isnan(table.loc["mine", "odd"]["left_out"])


def test_transfer_and_check_leave_out_the_photos_that_a_model_saw(lab, tmp_path):
    transfer = (
        pd.read_csv(lab.out / "transfer" / "theirs.csv").set_index("features").loc["informed"]
    )
    assert (transfer["faces"], transfer["left_out"]) == (21, 1)
    study = [lab.folder / "theirs.csv", lab.folder / "theirs", "--like", "Freude=happiness"]
    for model in (lab.out, shutil.copy(lab.out / "models" / "informed.npz", tmp_path)):
        table, said = command("check", *study, "--model", model)
        assert list(table.iloc[0][:3]) == ["Freude", "Happiness", 21]
        assert table["pearson"][0] == pytest.approx(transfer["pearson"], abs=0.01)
        assert table["pearson_low"][0] < table["pearson"][0] < table["pearson_high"][0]
        assert "1 faces, 00" in said


def test_check_says_how_to_pair_traits(lab):
    result = CliRunner().invoke(
        app, ["check", str(lab.folder / "theirs.csv"), str(lab.folder / "theirs")]
    )
    assert "--like 'Freude=" in str(result.exception)


def test_omis_photos_go_without_informed_even_when_resized(project, real_data, tmp_path):
    (tmp_path / "faces").mkdir()
    for number in range(1, 21):
        photo = Image.open(real_data / "omi" / "images" / f"{number}.jpg")
        photo.resize((400, 400)).save(tmp_path / "faces" / f"x{number}.jpg", quality=80)
    rows = "".join(f"x{number},{number % 7}\n" for number in range(1, 21))
    (tmp_path / "ratings.csv").write_text("face,happy\n" + rows)
    config = {"study": "again", "studies": {"again": {"images": "faces", "ratings": "ratings.csv"}}}
    again = project(tmp_path, config | {"features": ["geometry"], "fits": ["informed"]})
    again.run("results/again/metrics.csv", "--config", "evaluation={repeats: 2}")
    assert set(pd.read_csv(again.out / "metrics.csv")["features"]) == {"geometry", "fusion"}
    assert (
        "fitted on the ratings of OMI's photos" in (again.out / "logs/choose_fits.log").read_text()
    )

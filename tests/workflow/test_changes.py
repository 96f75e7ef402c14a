"""What runs again after a change, on a researcher's own study."""

import re

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from transformers import ViTConfig, ViTModel

from socialcore.features.matrix import read_matrix

MODEL = "results/mine/models/geometry/happy.npz"


@pytest.fixture(scope="module")
def study(own_study, tmp_path_factory):
    """With a copy of the code, which one test edits. Each test leaves MODEL up to date."""
    study = own_study.copy(tmp_path_factory.mktemp("changes"))
    study.copy_code(tmp_path_factory.mktemp("code"))
    study.run(MODEL)
    return study


def cached(study, kind="faces"):
    files = (study.out.parent / "_cache" / kind).rglob("*.np?")
    return {(file, file.stat().st_mtime_ns) for file in files}


def test_unusable_images_are_listed_and_shift_no_row(study):
    faces = pd.read_csv(study.out / "faces.csv", dtype=str).set_index("face")["status"]
    assert dict(faces[faces != "ok"]) == {"002": "empty file", "005": "no face found"}
    assert read_matrix(study.out / "features/geometry.npz").faces == list(
        faces.index[faces == "ok"]
    )
    scores = pd.read_csv(study.out / "work/scores/geometry.csv")
    assert list(scores["faces"]) == [38, 30]
    assert scores["cv_pearson"].min() > 0.5


def test_a_changed_rating_refits_without_extracting(study):
    table = pd.read_csv(study.folder / "ratings.csv", dtype={"face": str})
    table.loc[0, "happy"] += 1
    table.to_csv(study.folder / "ratings.csv", index=False)
    jobs = set(study.run(MODEL))
    assert jobs == {"check_study", "fit_models", "export_model"}


def test_only_changed_images_are_computed_again(study):
    faces, vectors = cached(study), cached(study, "features")
    old = read_matrix(study.out / "features/geometry.npz")
    image = study.folder / "faces" / "001.png"
    Image.open(image).transpose(Image.Transpose.FLIP_LEFT_RIGHT).save(image)
    (study.folder / "faces" / "040.png").unlink()
    study.run(MODEL)
    new = read_matrix(study.out / "features/geometry.npz")
    assert len(cached(study) - faces) == 1
    assert len({file.stem for file, _ in cached(study, "features") - vectors}) == 1
    assert new.faces == old.faces[:-1]
    assert list(np.flatnonzero((new.matrix != old.matrix[:-1]).any(axis=1))) == [0]


def test_a_new_feature_set_and_edited_code_run_only_what_they_need(study):
    pixels = "results/mine/features/pixels.npz"
    steps = {"download_weights": 1, "extract_features": 1, "gather_features": 1}
    assert study.run(MODEL, pixels) == steps
    for source in (study.workflow / "socialcore" / "features").glob("*.py"):
        text = re.sub(r"(_PIXELS_A_SIDE) = \d+", r"\1 = 10", source.read_text())
        source.write_text(re.sub(r"(?m)^VERSION = \d+", "VERSION = 0", text))
    assert study.run(pixels) == steps
    assert read_matrix(study.out / "features/pixels.npz").matrix.shape[1] == 100
    study.run(MODEL)


def test_edited_code_reruns_its_own_stage_alone(study):
    def edit(folder):
        for file in (study.workflow / "socialcore" / folder).rglob("*.py"):
            file.write_text(f"# A comment.\n{file.read_text()}")

    for folder in ("report", "stimuli", "cli", "tracking", "paper"):
        edit(folder)
    assert not study.run(MODEL)
    edit("models/solvers")
    assert set(study.run(MODEL)) == {"group_faces", "fit_models", "export_model"}


def test_a_second_study_shares_the_caches(study):
    before = cached(study), cached(study, "features")
    study.config["studies"]["twin"] = study.config["studies"]["mine"]
    assert study.run("results/twin/features/geometry.npz")["extract_features"] == 1
    assert (cached(study), cached(study, "features")) == before


def test_other_precision_or_another_network_in_the_folder_is_extracted_anew(study, tmp_path):
    def save_network():
        sizes = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 2}
        ViTModel(ViTConfig(num_hidden_layers=1, **sizes)).save_pretrained(tmp_path)

    def extract(precision):
        study.run("results/mine/features/own.npz", SOCIALCORE_PRECISION=precision)
        return read_matrix(study.out / "features" / "own.npz").matrix

    save_network()
    (tmp_path / "preprocessor_config.json").write_text('{"size": 224}')
    study.config["feature_sets"] = {"own": {"network": str(tmp_path), "layer": "block1", "pool": 2}}
    reduced, exact = extract("bfloat16"), extract("float32")
    assert 0 < np.abs(reduced - exact).max() < 0.05 * np.abs(exact).max()
    save_network()
    assert np.abs(extract("float32") - exact).max() > 0.2 * np.abs(exact).max()


def test_bad_input_stops_the_run_before_long_work(own_study, tmp_path):
    study = own_study.copy(tmp_path)
    assert "Did you mean 'features'" in study.fail("--config", "feature=[geometry]")
    with (study.folder / "ratings.csv").open("a") as table:
        table.write("001,5,5\n")
    assert "socialcore: error:" in study.fail("results/mine/faces.csv")
    assert not (study.out.parent / "_cache").exists()

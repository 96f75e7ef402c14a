import json
import subprocess
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import torch
from PIL import Image

import socialcore
from socialcore.stimuli.editing.edit import find_editor
from socialcore.stimuli.editing.editor import read_editor

pytestmark = pytest.mark.weights

# In standard deviations of a trait. The expected scores are in float32, and bfloat16 moved them by
# up to 0.012, 0.042 and 0.049 on an AMD EPYC.
TOLERANCE = {"ready": 0.03, "fusion": 0.1, "tuned": 0.1}
# Losing the sharing, the curves or the mirror image moves a score by 0.04 to 0.07, which only
# float32 can tell from rounding.
IN_FLOAT32 = 0.005
FIRST = ["file", "face_index", "status"]
BOX = ["left", "top", "right", "bottom"]
FORMATS = {"fba50d2": 2, "adfb2c7": 3}


@pytest.fixture(scope="module")
def ready_1(tmp_path_factory):
    """The model that 3f74387 and fba50d2 shipped, beside their editors. From git, for size."""
    folder = tmp_path_factory.mktemp("ready")
    for name in ("omi-fusion.npz", "omi-editor.npz", "ready-2-editor.npz"):
        show = ["git", "show", f"fba50d2:socialcore/ready/{name}"]
        shown = subprocess.run(show, cwd=Path(__file__).parent, capture_output=True)
        if shown.returncode:
            pytest.skip("needs a clone that has the commit fba50d2")
        (folder / name).write_bytes(shown.stdout)
    return folder / "omi-fusion.npz"


@pytest.fixture
def file(model, data, request):
    if model == "ready":
        return request.getfixturevalue("ready_1")
    # The tuned model's layers lie beside it.
    return data / {"fusion": "fusion-accurate.npz", "tuned": "dinov2_small-finetuned.npz"}[model]


@pytest.fixture
def score(command, data):
    return lambda *arguments: command("score", *arguments, "--model", data / "fusion-accurate.npz")


@pytest.fixture
def edit(command, data, photos, tmp_path):
    sources = ["--model", data / "fusion-accurate.npz", "--editor", data / "editor.npz"]
    output = ["--trait", "happy", "--output", tmp_path / "edited.png"]
    return lambda *options: command("edit", photos[0], *sources, *output, *options).iloc[0]


@pytest.fixture
def assert_released(expected, request):
    def check(table, model, suffix=""):
        share = IN_FLOAT32 if "float32" in request.fixturenames else TOLERANCE[model]
        for trait, sd in expected[model]["sd"].items():
            column = trait + suffix
            atol = share * sd
            released = expected[model]["columns"][column]
            np.testing.assert_allclose(table[column], released, rtol=0, atol=atol, err_msg=column)

    return check


@pytest.mark.parametrize("model", TOLERANCE)
def test_a_released_model_gives_its_scores(model, file, photos, expected, assert_released):
    scorer = socialcore.load_model(file)
    assert scorer.traits == list(expected[model]["sd"])
    assert_released(scorer.score(photos), model)


@pytest.mark.parametrize("model", TOLERANCE)
def test_in_float32_it_gives_them_closely(model, file, photos, float32, assert_released):
    assert_released(socialcore.load_model(file).score(photos), model)


def test_one_trait_of_a_model_with_sharing_scores_as_among_all(score, photos, float32, expected):
    table = score(*photos, "--trait", "trustworthy")
    released = expected["fusion"]
    assert list(table) == [*FIRST, "trustworthy"]
    atol = IN_FLOAT32 * released["sd"]["trustworthy"]
    assert list(table.trustworthy) == pytest.approx(released["columns"]["trustworthy"], abs=atol)


def test_intervals(score, photos, float32, assert_released):
    table = score(*photos, "--intervals")
    for suffix in ("", "_low", "_high"):
        assert_released(table, "fusion", suffix)
    assert not {"happy_percentile", "flags"} & set(table)


def test_percentiles(score, photos, float32, expected):
    table = score(*photos, "--percentiles")
    released = expected["fusion"]
    for column in (f"{trait}_percentile" for trait in released["sd"]):
        assert list(table[column]) == pytest.approx(released["columns"][column], abs=0.5), column
    assert not {"happy_low", "flags"} & set(table)


def test_details(score, photos, expected, tmp_path):
    Image.open(photos[0]).resize((90, 90)).save(tmp_path / "small.png")
    table = score(*photos, tmp_path / "small.png", "--details")
    released = expected["fusion"]
    *flags, small = table["flags"].fillna("")
    assert flags == released["columns"]["flags"]
    assert "tiny" in small.split()
    np.testing.assert_allclose(table[BOX][:-1], pd.DataFrame(released["columns"])[BOX], atol=2)


def test_all_faces(score, photos, float32, tmp_path):
    pair = Image.new("RGB", (600, 320), "white")
    pair.paste(Image.open(photos[0]).resize((220, 220)), (10, 50))
    pair.paste(Image.open(photos[1]).resize((320, 320)), (280, 0))
    pair.save(file := tmp_path / "pair.png")
    largest = score(file)
    both = score(file, "--all-faces")
    assert list(both.face_index) == [0, 1]
    assert both.left[0] > 280 > both.right[1]
    assert list(largest.happy) == pytest.approx([both.happy[0]], abs=0.01)
    assert not set(BOX) & set(largest)


def test_device_cpu(score, photos, assert_released):
    assert_released(score(*photos, "--device", "cpu"), "fusion")


def test_device_cuda_is_used_or_refused(score, photos, assert_released):
    if torch.cuda.is_available():
        assert_released(score(*photos, "--device", "cuda"), "fusion")
    else:
        with pytest.raises(socialcore.SocialcoreError, match="GPU"):
            score(*photos, "--device", "cuda")


def test_a_released_editor_achieves_what_it_did(edit, expected, tmp_path):
    """The search stops anywhere within 0.1 of the goal. bfloat16 moved `achieved` by 0.085."""
    row = edit("--by", "1")
    released = expected["edit"]
    assert row.reached == released["reached"]
    for column, atol in {"achieved": 0.15, "strength": 0.15, "identity_distance": 0.04}.items():
        assert row[column] == pytest.approx(released[column], abs=atol), column
    assert (tmp_path / "edited.png").exists()


def test_ready_1_edits_with_the_editor_beside_it(ready_1, command, photos, tmp_path):
    beside = read_editor(ready_1.with_name("omi-editor.npz"))
    assert find_editor(ready_1, {"name": "omi"}).study == beside.study
    options = ["--trait", "happy", "--by", "0.3", "--output", tmp_path / "edited.png"]
    assert command("edit", photos[0], "--model", ready_1, *options).achieved[0] > 0.1


def test_max_distance_stops_an_edit_short(edit, expected):
    row = edit("--by", "2.5", "--max-distance", "0.2")
    free = expected["far_edit"]
    assert row.identity_distance <= 0.2 < free["identity_distance"]
    assert 0 < row.achieved < free["achieved"] - 0.2


@pytest.fixture(scope="module", params=FORMATS)
def fitted(request, data, unpack):
    """The folder of the models that a release fitted, and what it made of the drawn photos."""
    fixtures = data / request.param
    return SimpleNamespace(
        models=unpack(fixtures) / "results" / "mine" / "models",
        released=json.loads((fixtures / "expected.json").read_text()),
        format_version=FORMATS[request.param],
    )


@pytest.mark.parametrize("fit", ["informed", "fusion", "siglip2", "dlib_descriptor"])
def test_a_model_of_a_later_format_gives_its_scores(fit, fitted, photos, float32):
    released = fitted.released[fit]
    with np.load(fitted.models / f"{fit}.npz") as stored:
        assert stored["format_version"] == fitted.format_version
    scorer = socialcore.load_model(fitted.models / f"{fit}.npz")
    table = scorer.score(photos, intervals=True, percentiles=True)
    columns = pd.DataFrame(released["columns"])
    assert scorer.traits == list(released["sd"])
    for trait, sd in released["sd"].items():
        points = [trait, f"{trait}_low", f"{trait}_high"]
        percentile = f"{trait}_percentile"
        np.testing.assert_allclose(table[points], columns[points], rtol=0, atol=IN_FLOAT32 * sd)
        np.testing.assert_allclose(table[percentile], columns[percentile], rtol=0, atol=1)


def test_a_later_editor_achieves_what_it_did(fitted, command, photos, float32, tmp_path):
    """A search stops anywhere within 0.1 of its goal, so the two are compared at one strength."""
    released = fitted.released["edit"]
    model = fitted.models / "informed.npz"
    options = ["--trait", "happy", "--model", model, "--output", tmp_path / "a.png"]
    searched = command("edit", photos[0], *options, "--by", "1").iloc[0]
    assert searched["achieved"] == pytest.approx(1, abs=0.1)
    row = command("edit", photos[0], *options, "--strength", released["strength"]).iloc[0]
    for column, atol in {"achieved": 0.15, "identity_distance": 0.04}.items():
        assert row[column] == pytest.approx(released[column], abs=atol), column

import io
import runpy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from typer.testing import CliRunner

from socialcore import Scorer, SocialcoreError, load_model
from socialcore.cli import app
from socialcore.faces.find import open_photo
from socialcore.features import geometry
from socialcore.scoring.explain import REGIONS, divide, explain, hide
from socialcore.studies.demo.drawing import FaceParameters, draw_face

CHECK = Path(__file__).parents[2] / "benchmarks" / "accuracy" / "check_explanations.py"


@pytest.fixture(scope="module")
def scorer(demo_model_file):
    return load_model(demo_model_file)


@pytest.fixture
def command(demo_model_file, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(draw_face(FaceParameters(smile=0.9))).save("me.png")

    def run(*arguments):
        arguments = ["explain", *arguments, "--model", str(demo_model_file)]
        return CliRunner().invoke(app, arguments, catch_exceptions=False)

    return run


def test_regions_cover_the_frame_and_hold_their_landmarks(aligned):
    for face in aligned:
        labels = divide(face.landmarks)
        assert set(labels.ravel()) == set(range(len(REGIONS)))
        for name in ("mouth", "nose", "left eye", "right eye"):
            x, y = face.landmarks[REGIONS[name]].mean(axis=0).astype(int)
            assert list(REGIONS)[labels[y, x]] == name


def test_hiding_a_region_leaves_the_rest(aligned):
    face = aligned[0]
    hidden = hide(face, divide(face.landmarks), "mouth")
    assert np.array_equal(hidden.pixels[:190], face.pixels[:190])
    assert np.array_equal(hidden.landmarks[:48], face.landmarks[:48])
    assert not np.array_equal(hidden.pixels, face.pixels)


@pytest.mark.parametrize(("smile", "sign"), [(0.9, 1), (-0.9, -1)])
def test_simulated_happiness_points_at_the_mouth(scorer, smile, sign):
    face = open_photo(draw_face(FaceParameters(smile=smile)))[1]
    first = explain(face, scorer).table("happy").iloc[0]
    assert first["region"] == "mouth"
    assert sign * first["effect_sd"] > 0.3


def test_a_model_of_one_measure_points_at_it_alone(scorer, aligned):
    model = scorer.model.select(["happy"])
    weights = np.array(geometry.NAMES)[:, None] == "nose_width"
    block = replace(model.blocks[0], weights=weights.astype(float))
    table = explain(aligned[0], Scorer(replace(model, blocks=[block], curves=None))).table("happy")
    assert table.loc[table["effect"] != 0, "region"].tolist() == ["nose"]


def test_the_command_draws_prints_and_says_what_it_leaves_out(command):
    result = command("me.png", "--trait", "Happy")
    table = pd.read_csv(io.StringIO(result.stdout))
    assert (table["region"][0], len(table)) == ("mouth", len(REGIONS))
    assert table["area"].sum() == pytest.approx(1, abs=0.01)
    assert "not attributed" in result.stderr
    assert "SIMULATED" in result.stderr
    assert Image.open("me-happy-explained.png").width > 1000
    with pytest.raises(SocialcoreError, match="would be replaced"):
        command("me.png", "--trait", "happy")
    command("me.png", "--trait", "happy", "--output", "new/why.jpg")
    assert Image.open("new/why.jpg").format == "JPEG"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["me.png", "--trait", "tall"], "no trait 'tall'"),
        (["gone.png", "--trait", "happy"], "gone.png: no such file"),
        ([".", "--trait", "happy"], "is a folder"),
        (["me.png", "--trait", "happy", "--output", "./me.png"], "the photo itself"),
    ],
)
def test_mistakes_name_their_cause(command, arguments, message):
    with pytest.raises(SocialcoreError, match=message):
        command(*arguments)


@pytest.mark.weights
def test_on_a_real_smile_the_top_regions_beat_random_ones(real_data):
    """One of the benchmark's photos, to catch a regression. It does not hold for every photo."""
    photo = real_data / "london" / "smiling_front" / "002_08.jpg"
    (happy,) = runpy.run_path(str(CHECK))["hidings"]([photo], ["happy"], model="ready-2")
    assert happy["mouth_largest"]
    assert happy["top"] > happy["random"]

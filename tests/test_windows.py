"""A stand-in for Windows: the modules that it lacks cannot be imported."""

import io
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from socialcore.studies.demo.drawing import draw_face, sample_face

ROOT = Path(__file__).parents[1]
FACES = 24
WITHOUT_UNIX = """
import sys
sys.modules |= dict.fromkeys(["fcntl", "resource", "termios"])
import socialcore
"""


def python(code, *arguments, folder=ROOT):
    command = [sys.executable, "-c", WITHOUT_UNIX + code, *arguments]
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


def socialcore(*arguments, folder=ROOT):
    return python("from socialcore.cli import main; main()", *arguments, folder=folder)


def printed_table(done):
    assert done.returncode == 0, done.stderr
    return pd.read_csv(io.StringIO(done.stdout))


def draw_study(folder, seed):
    """Write faces/ and ratings.csv, in which a face is as happy as it smiles."""
    rng = np.random.default_rng(seed)
    faces = {f"{seed}-{number:02}": sample_face(rng) for number in range(FACES)}
    (folder / "faces").mkdir()
    for name, face in faces.items():
        Image.fromarray(draw_face(face, size=160)).save(folder / "faces" / f"{name}.jpg")
    happy = pd.Series({name: 5 + 2 * face.smile for name, face in faces.items()}, name="happy")
    happy.round(2).to_csv(folder / "ratings.csv", index_label="face")


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    draw_study(folder, seed=1)
    return folder


def test_every_public_name_imports():
    done = python("from socialcore import *; print(*dir())")
    assert done.returncode == 0, done.stderr
    assert {"fit", "embed", "check", "Fitted", "Embedder"} <= set(done.stdout.split())


def test_the_command_line_lists_its_commands():
    done = socialcore("--help")
    assert done.returncode == 0, done.stderr
    assert {"score", "check", "ratings", "run"} <= set(done.stdout.split())


def test_a_photo_is_scored():
    done = socialcore("score", "tests/data/simulated-1.png", "--model", "tests/data/demo-v1.npz")
    assert done.returncode == 0, done.stderr
    assert done.stdout.splitlines()[1].split(",")[2] == "ok"


def test_photos_are_embedded(study):
    done = python("socialcore.embed('faces', 'geometry').to_csv(sys.stdout)", folder=study)
    table = printed_table(done)
    assert len(table) == FACES
    assert table["nose_width"].notna().all()


def test_a_model_is_fitted_and_checked_on_other_faces(study, tmp_path):
    code = """
fitted = socialcore.fit("faces", "ratings.csv", "geometry", features=["geometry"])
fitted.save(sys.argv[1])
socialcore.check(sys.argv[2], sys.argv[3], fitted.model).to_csv(sys.stdout)
"""
    draw_study(tmp_path, seed=2)
    model = tmp_path / "model.npz"
    faces = tmp_path / "faces"
    ratings = tmp_path / "ratings.csv"
    checked = printed_table(python(code, model, faces, ratings, folder=study))
    assert list(checked["trait"]) == ["happy"]
    assert checked["pearson"][0] > 0.5

    by_command = printed_table(socialcore("check", ratings, faces, "--model", model, folder=study))
    assert by_command["pearson"][0] == pytest.approx(checked["pearson"][0], abs=0.01)


def test_the_workflow_points_to_wsl():
    done = socialcore("run")
    assert (done.returncode, len(done.stderr.splitlines())) == (1, 1)
    assert "WSL" in done.stderr

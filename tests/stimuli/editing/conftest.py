"""Simulated drawings whose true parameters are known, and an editor learned from them."""

import io
import shutil
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from typer.testing import CliRunner

from socialcore import load_model
from socialcore.cli import app
from socialcore.faces.find import open_photo
from socialcore.stimuli.editing.editor import write_editor
from socialcore.stimuli.editing.learn import learn_editor
from socialcore.studies.demo.drawing import FaceParameters, draw_face, sample_face
from socialcore.studies.demo.study import PLANTED


@pytest.fixture(scope="session")
def scorer(demo_model_file):
    return load_model(demo_model_file)


@pytest.fixture(scope="session")
def study():
    rng = np.random.default_rng(3)
    people = [sample_face(rng) for _ in range(70)]
    table = pd.DataFrame(map(asdict, people))
    table = (table - table.mean()) / table.std()
    rated = {t: table[list(w)] @ list(w.values()) for t, w in PLANTED.items() if w}
    return [open_photo(draw_face(person))[1] for person in people], pd.DataFrame(rated)


@pytest.fixture(scope="session")
def editor(study, scorer):
    faces, rated = study
    return learn_editor(faces, np.stack([f.landmarks for f in faces]), rated, scorer.model.study)


@pytest.fixture
def photo(tmp_path):
    """A drawing, off the centre of a noisy picture."""
    canvas = np.random.default_rng(0).integers(215, 235, (420, 520, 3), dtype=np.uint8)
    canvas[30:350, 40:360] = draw_face(FaceParameters(), size=320)
    Image.fromarray(canvas).save(tmp_path / "me.png")
    return tmp_path / "me.png"


@pytest.fixture
def edit(editor, demo_model_file, tmp_path):
    """The command, with its model and editor laid out as in a results folder."""
    write_editor(tmp_path / "demo" / "editor.npz", editor)
    model = tmp_path / "demo" / "models" / "fusion.npz"
    model.parent.mkdir()
    shutil.copy(demo_model_file, model)

    def run(photo, output, *options):
        trait = [] if "--trait" in options else ["--trait", "happy"]
        arguments = ["edit", photo, "--output", output, "--model", model, *trait]
        result = CliRunner().invoke(
            app, [*map(str, [*arguments, *options])], catch_exceptions=False
        )
        return pd.read_csv(io.StringIO(result.stdout)), result.stderr

    return run

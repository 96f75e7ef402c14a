"""The example that opens docs/stimuli.md, on drawn faces with a simulated model and rater."""

import shlex
from pathlib import Path

import numpy as np

from socialcore import load_model
from socialcore.models.shipped import READY, SHIPPED
from tests.stimuli.participant import Participant

DOCS = Path(__file__).parents[2] / "docs" / "stimuli.md"


def test_the_documented_loop(command, photos, demo_model_file, new_page, home, monkeypatch):
    monkeypatch.chdir(photos.parent)
    model, scorer = ["--model", demo_model_file], load_model(demo_model_file)
    offline = {
        "score": model,
        "edit": [*model, "--editor", SHIPPED[READY].editor],
        "check": model,
    }

    def rate():
        """As a participant who ranks the faces that the page shows just as the model does."""
        images = list(tables["task"]["image"])
        happy = scorer.score([Path("task", image) for image in images])["happy"].to_numpy()
        opinions = dict(zip(images, np.argsort(np.argsort(happy)) + 1, strict=True))
        page = new_page()
        page.goto(Path("task/index.html").absolute().as_uri())
        with page.expect_download(timeout=120_000) as download:
            Participant(page, opinion=lambda screen: opinions[screen.images[0]]).finish()
        download.value.save_as(Path("data", download.value.suggested_filename))

    tables = {}
    for line in DOCS.read_text(encoding="utf-8").split("```")[1].splitlines()[1:]:
        if line.startswith("#"):
            rate()
            continue
        line, _, file = line.partition(" > ")
        _, name, *arguments = shlex.split(line)
        tables[name] = command(name, *arguments, *offline.get(name, []))[0]
        if file:
            tables[name].to_csv(file, index=False)

    chosen = tables["select"]["group"] + "/" + tables["select"]["face"]
    happier = [face.replace("high/", "happier/") for face in chosen if face.startswith("high/")]
    assert sorted(tables["ratings"]["face"]) == sorted([*chosen, *happier])
    assert sorted(tables["ratings"]["happy"]) == [1, 2, 3, 4, 5, 6]
    (checked,) = tables["check"].itertuples()
    assert (checked.trait, checked.faces) == ("happy", 6)
    assert checked.pearson > 0.8

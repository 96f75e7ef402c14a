"""From photos to checked results by two routes, on drawn faces with a simulated model and rater."""

import shlex
from pathlib import Path

import numpy as np
import pytest

from socialcore import load_model
from socialcore.models.shipped import READY, SHIPPED
from tests.stimuli.participant import Participant

BLOCKS = [
    """
    socialcore prepare photos --output prepared
    socialcore edit prepared --trait trustworthy --trait dominant --strength -1.5 --strength 1.5 \
        --output stimuli
    socialcore task stimuli --trait trustworthy --trait dominant --output task
    # A participant rates them.
    socialcore check data stimuli/manifest.csv""",
    """
    socialcore score photos > scores.csv
    socialcore measure photos > measures.csv
    socialcore select scores.csv measures.csv --trait happy --count 3 --match luminance=0.5 \
        --copy chosen
    socialcore task chosen --trait happy --output task
    # A participant rates them.
    socialcore ratings data
    socialcore check data chosen""",
]


@pytest.fixture
def follow(command, photos, demo_model_file, new_page, home, monkeypatch):
    """Runs a block of commands, and returns each one's table."""
    monkeypatch.chdir(photos.parent)
    model = ["--model", demo_model_file]
    scorer = load_model(demo_model_file)
    tables = {}
    offline = {"score": model, "edit": [*model, "--editor", SHIPPED[READY].editor], "check": model}
    offline["task"] = ["--identity", "none"]  # the one participant rates every version of a face

    def rate():
        """As a participant who orders the faces that the page shows just as the model does."""
        images = list(tables["task"]["image"])
        scores = scorer.score([Path("task", image) for image in images]).set_axis(images)
        opinions = np.ceil(scores[scorer.traits].rank() * min(1, 7 / len(images))).astype(int)
        page = new_page()
        page.goto(Path("task/index.html").absolute().as_uri())
        with page.expect_download(timeout=120_000) as download:
            Participant(page, opinion=lambda seen: opinions[seen.bold][seen.images[0]]).finish()
        download.value.save_as(Path("data", download.value.suggested_filename))

    def run(holding):
        (block,) = (block for block in BLOCKS if holding in block)
        for line in block.splitlines()[1:]:
            if "#" in line:
                rate()
                continue
            line, _, file = line.partition(" > ")
            _, name, *arguments = shlex.split(line)
            tables[name] = command(name, *arguments, *offline.get(name, []))[0]
            if file:
                tables[name].to_csv(file, index=False)
        return tables

    return run


def test_from_photos_to_a_checked_two_by_two_set(follow, photos):
    for photo in sorted(photos.iterdir())[3:]:
        photo.unlink()
    tables = follow("stimuli/manifest.csv")
    assert len(tables["edit"]) == len(tables["task"]) == 12
    checked = tables["check"].set_index(["edited", "trait"])
    assert checked["role"].sort_index().tolist() == ["edited", "held", "held", "edited"]
    assert (checked.loc[checked["role"] == "edited", "change"] > 0).all()


def test_from_chosen_faces_to_a_checked_model(follow):
    tables = follow("socialcore select")
    chosen = tables["select"]["group"] + "/" + tables["select"]["face"]
    assert sorted(tables["ratings"]["face"]) == sorted(chosen)
    assert sorted(tables["ratings"]["happy"]) == [1, 2, 3, 4, 5, 6]
    (checked,) = tables["check"].itertuples()
    assert (checked.trait, checked.faces) == ("happy", 6)
    assert checked.pearson > 0.8

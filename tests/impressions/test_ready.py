import json

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from socialcore import load_model
from socialcore.impressions.sources import READY_MODEL
from socialcore.models.wording import PROTECTED_TRAITS


@pytest.fixture(scope="module")
def ready():
    return load_model()


def test_it_is_small_credited_and_holds_no_faces(ready):
    assert sum(file.stat().st_size for file in READY_MODEL.parent.glob("*.npz")) <= 8_000_000
    assert len(ready.traits) == 22
    assert not PROTECTED_TRAITS & set(ready.traits)
    assert "CC BY-NC-SA 4.0" in ready.notice
    with np.load(READY_MODEL) as stored:
        faces = json.loads(str(stored["about"]))["traits"][0]["scores"]["faces"]
        assert not [name for name in stored if faces in stored[name].shape]


def test_a_batch_changes_no_score(ready, drawings):
    spread = [summary.sd for summary in ready.model.summaries]
    together = ready.score(drawings)[ready.traits]
    alone = pd.concat([ready.score(drawing) for drawing in drawings[:3]])[ready.traits]
    assert (np.abs(alone.to_numpy() - together[:3].to_numpy()) / spread).max() < 0.02


def test_it_carries_over_to_londons_photos(ready, real_data):
    london = real_data / "london"
    neutral, smiling = (ready.score(london / f"{kind}_front") for kind in ("neutral", "smiling"))
    rated = pd.read_csv(london / "london_faces_ratings.csv").filter(regex=r"^X\d").mean()
    assert np.corrcoef(neutral["attractive"], rated.sort_index())[0, 1] >= 0.75
    assert (smiling["happy"] > neutral["happy"]).sum() >= 100


def test_tilt_size_and_place_matter_little(ready, real_data):
    def variants(path):
        photo, wall = Image.open(path), Image.new("RGB", (4000, 3000), "grey")
        wall.paste(photo, (2900, 400))
        tilted = photo.rotate(20, Image.Resampling.BICUBIC, fillcolor=photo.getpixel((5, 5)))
        return [photo, tilted, photo.reduce(2), wall]

    paths = sorted((real_data / "london" / "neutral_front").glob("*.jpg"))[::17]
    scores = np.array([ready.score(variants(path))[ready.traits] for path in paths])
    moves = np.abs(scores[:, 1:] - scores[:, :1]) / [s.sd for s in ready.model.summaries]
    assert moves.mean(axis=(0, 2)).max() < 0.25

import json
import runpy
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from ready_models.builds import BUILDS
from ready_models.card import model_card
from socialcore import SocialcoreError, load_model
from socialcore.api.models import model_file
from socialcore.common.recipe import Recipe
from socialcore.features.resolve import resolve
from socialcore.models.file import read_model
from socialcore.models.shipped import READY, SHIPPED
from socialcore.models.wording import PROTECTED_TRAITS
from socialcore.stimuli.editing.edit import find_editor
from socialcore.stimuli.editing.editor import read_editor

CHECK = Path(__file__).parents[2] / "benchmarks" / "accuracy" / "check_scoring.py"


@pytest.fixture(scope="module")
def ready():
    """The quicker model, for tests that take many photos. The manual's runs the default."""
    return load_model("ready-2")


@pytest.mark.parametrize("name", SHIPPED)
def test_it_is_small_credited_and_holds_no_faces(name):
    shipped, ready = SHIPPED[name], load_model(name)
    assert shipped.model.stat().st_size + shipped.editor.stat().st_size <= 2_000_000
    assert ready.traits == load_model().traits
    assert (len(ready.traits), ready.model.study["scale"]) == (22, [0, 100])
    assert not PROTECTED_TRAITS & set(ready.traits)
    assert "CC BY-NC-SA 4.0" in ready.notice
    with np.load(shipped.model) as stored:
        faces = json.loads(str(stored["about"]))["traits"][0]["scores"]["faces"]
        assert not [name for name in stored if faces in stored[name].shape]


def test_a_file_wins_over_a_shipped_models_name(demo_model_file, tmp_path, monkeypatch):
    assert model_file("ready") == model_file(None) == model_file("ready-3")
    monkeypatch.chdir(tmp_path)
    shutil.copy(demo_model_file, "ready-fast")
    assert load_model("ready-fast").model.study["simulated"]


def test_a_model_that_has_left_the_package_is_refused_by_name():
    with pytest.raises(SocialcoreError, match=r"ready-1 is no .*ready-2.* opens by its path"):
        load_model("ready-1")


@pytest.mark.parametrize("name", SHIPPED)
def test_it_finds_its_own_editor_without_a_warning(name, caplog, recwarn):
    shipped = SHIPPED[name]
    found = find_editor(shipped.model, read_model(shipped.model).study)
    assert np.array_equal(found.appearances, read_editor(shipped.editor).appearances)
    assert not caplog.records
    assert not recwarn.list


def test_the_configs_default_feature_sets_are_the_ready_models():
    config = yaml.safe_load((CHECK.parents[2] / "config.yaml").read_text())["feature_sets"]
    assert all(config[name] == entry for name, entry in BUILDS[READY].feature_sets.items())


@pytest.mark.parametrize("name", SHIPPED)
@pytest.mark.weights
def test_the_card_and_the_recipe_are_the_models_own(name):
    shipped = SHIPPED[name]
    card = shipped.model.with_suffix(".md").read_text(encoding="utf-8")
    assert card == model_card(name, shipped.model)
    assert "| London | attractive |" in card
    recipes = {block.name: block.recipe for block in read_model(shipped.model).blocks}
    assert recipes == {
        k: resolve(Recipe.from_json(v)) for k, v in BUILDS[name].feature_sets.items()
    }
    assert list(recipes) == shipped.feature_sets


@pytest.mark.weights
def test_a_batch_changes_no_score(ready, drawings):
    spread = [summary.sd for summary in ready.model.summaries]
    together = ready.score(drawings)[ready.traits]
    alone = pd.concat([ready.score(drawing) for drawing in drawings[:3]])[ready.traits]
    assert (np.abs(alone.to_numpy() - together[:3].to_numpy()) / spread).max() < 0.02


@pytest.mark.weights
def test_it_carries_over_to_londons_photos(ready, real_data):
    measured = runpy.run_path(str(CHECK))["carry_over"](ready, real_data / "london")
    assert measured["attractive, r"] >= 0.75
    assert measured["smiling photo is happier"] >= 100
    assert measured["fronts flagged"] < 20


@pytest.mark.weights
def test_the_default_model_scores_an_oval_much_as_the_whole_photo(real_data):
    paths = sorted((real_data / "london" / "neutral_front").glob("*.jpg"))[::17]
    measured = runpy.run_path(str(CHECK))["as_ovals"](load_model(), paths)
    assert measured["points moved"].max() < 4


@pytest.mark.parametrize("name", SHIPPED)
def test_its_yardstick_is_real_adults(name):
    model = load_model(name)
    age, attractive = map(model.model.summary, ("age", "attractive"))
    assert "among real adults" in model.notice
    assert age.percentiles[0] > 15  # a seventh of OMI's faces are children's
    assert attractive.order_error < attractive.half_width / 2


@pytest.mark.weights
def test_tilt_size_and_place_matter_little(ready, real_data):
    paths = sorted((real_data / "london" / "neutral_front").glob("*.jpg"))[::34]
    assert runpy.run_path(str(CHECK))["moves"](ready, paths).mean().max() < 0.25

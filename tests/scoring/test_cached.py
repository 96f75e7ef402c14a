"""No photo is computed twice: not one that a study has cached, nor one that is compared with."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageOps
from typer.testing import CliRunner

import socialcore
from socialcore.cli import app
from socialcore.features import geometry
from socialcore.scoring import finding
from socialcore.studies.demo.drawing import draw_face, sample_face

ALL = {"details": True, "intervals": True}


@pytest.fixture
def photos(tmp_path, monkeypatch):
    """Eleven simulated faces, one of them dark, and two files without a face."""
    monkeypatch.chdir(tmp_path)
    (folder := tmp_path / "photos").mkdir()
    rng = np.random.default_rng(0)
    for number in range(11):
        pixels = draw_face(sample_face(rng), size=256) // (4 if number == 3 else 1)
        Image.fromarray(pixels).save(folder / f"{number:02}.png")
    Image.new("RGB", (99, 99)).save(folder / "blank.png")
    (folder / "text.png").write_text("no picture")
    return folder


@pytest.fixture
def work(monkeypatch):
    """Counts the photos that are searched for faces, and the faces whose geometry is computed."""
    counts = Counter()
    search, extract = finding.search, geometry.extract

    def searching(*arguments):
        counts["searched"] += 1
        return search(*arguments)

    def extracting(faces):
        counts["computed"] += len(faces)
        return extract(faces)

    monkeypatch.setattr(finding, "search", searching)
    monkeypatch.setattr(geometry, "extract", extracting)
    return counts


def fill_cache(photos, *features):
    for name in features:
        socialcore.embed(photos, name)


def test_cached_photos_give_the_same_table_without_any_work(photos, demo_model_file, work):
    fresh = socialcore.load_model(demo_model_file).score(photos, **ALL)
    assert "dark" in fresh["flags"][3]
    fill_cache(photos, "geometry", "dlib_descriptor")
    work.clear()
    cached = socialcore.load_model(demo_model_file).score(photos, **ALL)
    pd.testing.assert_frame_equal(cached, fresh, atol=1e-4)
    assert not work


def test_only_what_the_cache_lacks_is_computed_and_nothing_is_added(photos, demo_model_file, work):
    fill_cache(photos, "geometry")
    ImageOps.mirror(Image.open(photos / "05.png")).save(photos / "05.png")
    before = set((results := photos.with_name("results")).rglob("*"))
    work.clear()
    cached = socialcore.load_model(demo_model_file).score(photos, **ALL)
    assert (work["searched"], work["computed"]) == (1, 1)
    assert set(results.rglob("*")) == before
    results.rename("elsewhere")
    fresh = socialcore.load_model(demo_model_file).score(photos, **ALL)
    pd.testing.assert_frame_equal(cached, fresh, atol=1e-4)


def test_all_faces_of_a_cached_photo_are_still_found(photos, demo_model_file):
    pair = Image.new("RGB", (480, 256), "white")
    pair.paste(Image.open(photos / "00.png"))
    pair.paste(Image.open(photos / "01.png").resize((220, 220)), (258, 18))
    pair.save(file := photos / "pair.png")
    fresh = socialcore.load_model(demo_model_file).score(file, all_faces=True)
    fill_cache(file, "geometry", "dlib_descriptor")
    assert len(fresh) == 2
    pd.testing.assert_frame_equal(
        socialcore.load_model(demo_model_file).score(file, all_faces=True), fresh
    )


@pytest.mark.parametrize("command", [["score"], ["rank", "--trait", "happy"]])
def test_photos_that_are_compared_with_are_computed_once(photos, demo_model_file, work, command):
    options = [photos, "--among", photos, "--model", demo_model_file]
    assert CliRunner().invoke(app, list(map(str, command + options))).exit_code == 0
    assert work["computed"] == 11


def test_they_keep_their_scores_and_flags(photos, demo_model_file):
    scorer = socialcore.load_model(demo_model_file)
    again = scorer.among(photos).score(photos, **ALL)
    pd.testing.assert_frame_equal(again, scorer.score(photos, **ALL))


def test_an_edit_takes_its_source_from_the_cache(photos, demo_model_file, work):
    fill_cache(photos / "00.png", "geometry")
    work.clear()
    scorer = socialcore.load_model(demo_model_file)
    source = scorer.open(photos / "00.png")
    features = source.features()
    assert not work
    np.testing.assert_array_equal(features[0], scorer.features([source.face])[0])


@pytest.mark.parametrize("config", ["- a list", "results: {of: another tool}", "not: [yaml"])
def test_another_programs_config_does_not_stop_scoring(photos, demo_model_file, config):
    photos.with_name("config.yaml").write_text(config)
    assert socialcore.load_model(demo_model_file).score(photos / "00.png")["status"][0] == "ok"

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from socialcore import SocialcoreError, load_model
from socialcore.models.file import read_model, write_model


def test_a_version_1_model_still_gives_its_scores(demo_model_file):
    expected = pd.read_csv(demo_model_file.with_name("demo-v1-scores.csv"))
    scorer = load_model(demo_model_file)
    scored = scorer.score([demo_model_file.with_name(file) for file in expected["file"]])
    np.testing.assert_allclose(scored[scorer.traits], expected[scorer.traits], atol=0.02)
    assert "SIMULATED" in scorer.notice


def test_one_traits_file_scores_as_the_whole_model_does(demo_model_file, aligned, tmp_path):
    scorer = load_model(demo_model_file)
    features = scorer.features(aligned)
    write_model(tmp_path / "one.npz", scorer.model.select(["dominant"]))
    single = read_model(tmp_path / "one.npz")
    whole = scorer.model.predict(features)[:, scorer.traits.index("dominant")]
    np.testing.assert_allclose(single.predict(features), whole[:, None])


def test_a_newer_version_is_refused_by_name(demo_model_file, tmp_path):
    np.savez(tmp_path / "new.npz", **{**np.load(demo_model_file), "format_version": 99})
    with pytest.raises(SocialcoreError, match="format version 99"):
        read_model(tmp_path / "new.npz")


def test_a_model_file_runs_no_code(demo_model_file, tmp_path):
    class Trap:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    np.savez(tmp_path / "trap.npz", **{**np.load(demo_model_file), "about": np.array(Trap())})
    with pytest.raises(SocialcoreError, match="not a whole socialcore model"):
        read_model(tmp_path / "trap.npz")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("length", [0, 5000])
def test_a_cut_file_is_an_error(demo_model_file, tmp_path, length):
    (tmp_path / "cut.npz").write_bytes(demo_model_file.read_bytes()[:length])
    with pytest.raises(SocialcoreError, match="not a whole socialcore model"):
        read_model(tmp_path / "cut.npz")

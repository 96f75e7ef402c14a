import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from ready_models.compact import write_compact
from socialcore import SocialcoreError, load_model
from socialcore.models.file import read_model, write_model
from socialcore.models.shipped import SHIPPED

HEAVY = {"pandas", "scipy", "pydantic", "cv2", "PIL", "sklearn", "torch", "dlib"}
EXPORT = """
import sys
from pathlib import Path
from socialcore.models.file import read_model, write_model

write_model(Path(sys.argv[2]), read_model(Path(sys.argv[1])).select(["Dominance"]))
print(*sys.modules)
"""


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


def test_exporting_a_trait_needs_only_numpy_and_always_gives_the_same_bytes(
    demo_model_file, tmp_path, monkeypatch
):
    command = [sys.executable, "-c", EXPORT, demo_model_file, tmp_path / "first.npz"]
    imported = subprocess.check_output(command, cwd=Path(__file__).parents[2], text=True)
    assert not HEAVY & set(imported.split())
    monkeypatch.setattr(time, "time", lambda: 1e9)
    write_model(tmp_path / "again.npz", read_model(demo_model_file).select(["dominant"]))
    assert (tmp_path / "again.npz").read_bytes() == (tmp_path / "first.npz").read_bytes()


def test_a_compact_file_holds_the_mixed_model(tmp_path):
    model = read_model(SHIPPED["ready-fast"].model)
    (block,) = model.blocks
    model = replace(model, blocks=[replace(block, weights=np.float16(block.weights))])
    mixing = np.random.default_rng(0).normal(size=(len(model.intercepts),) * 2)
    write_compact(tmp_path / "compact.npz", model, mixing)
    assert np.load(tmp_path / "compact.npz")["weights_0"].dtype == np.float16
    stored = read_model(tmp_path / "compact.npz")
    np.testing.assert_array_equal(stored.blocks[0].weights, model.mixed(mixing).blocks[0].weights)
    np.testing.assert_array_equal(stored.lexicon.factors, model.lexicon.factors)

"""Ten times the paper's size: 22,220 faces."""

import json
import re
import shutil
import subprocess
import sys
import time
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from benchmarks import large_study
from benchmarks.synthetic import simulate

pytestmark = pytest.mark.scale
FACES = 22_220


@pytest.fixture(scope="module")
def data():
    return simulate(FACES, 25_088, 40)


def test_a_split(measure, side, data):
    """The Gram matrix, which all splits share, is timed apart and noted."""

    from sklearn.decomposition import PCA
    from sklearn.linear_model import RidgeCV

    from socialcore.models.evaluation import Problem, score_splits
    from socialcore.models.metrics import pearson
    from socialcore.models.solvers.kernels import Design
    from socialcore.models.solvers.paper import PAPER_GRID, PENALTIES, fit_paper
    from socialcore.models.splits import repeated_splits

    matrix, ratings = data
    problem = Problem([Design(matrix)], ratings, np.arange(FACES))

    def ours():
        return score_splits(problem, fit_paper, 1, 0)["pearson"].mean()

    def theirs():
        split, pca = next(repeated_splits(problem.people, 1)), PCA(700, whiten=True, random_state=0)
        ridge = RidgeCV(PENALTIES[PAPER_GRID], alpha_per_target=True)
        ridge.fit(pca.fit_transform(matrix[split.train]), ratings[split.train])
        return pearson(ratings[split.test], ridge.predict(pca.transform(matrix[split.test]))).mean()

    if side == "baseline":
        measure("large_split", side, theirs, 1, "splits", rounds=1, warm=False)
        return
    tracemalloc.start()
    start = time.perf_counter()
    assert problem.designs[0].gram.shape == (FACES, FACES)
    gram = time.perf_counter() - start
    info = measure("large_split", side, ours, 1, "splits", reach=1, rounds=1, warm=False)
    problem.fit(fit_paper, problem.people, np.arange(40)).primal()  # the saved model: the largest
    peak = tracemalloc.get_traced_memory()[1] + matrix.nbytes
    tracemalloc.stop()
    info["notes"] = [f"Gram matrix once: {gram:.0f} s", f"peak arrays {peak / 1e9:.2f} GB"]
    assert peak < 8e9


def test_both_score_alike(both):
    assert both[0] > both[1] - 0.01


@pytest.fixture(scope="module")
def large_folder(tmp_path_factory):
    yield large_study.write_study(folder := tmp_path_factory.mktemp("results"), FACES)
    shutil.rmtree(folder)


@pytest.mark.parametrize("fit", ["informed", "fusion"])
def test_the_job_fits_in_8_gb(measure, large_folder, fit):
    """Peak resident memory, in a process of its own. large_study.py says what is run."""
    command = [sys.executable, "-m", "benchmarks.large_study", large_folder, fit]

    def run():
        used.update(json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout))

    used = {}
    info = measure(f"large_{fit}", "socialcore", run, FACES, "faces", rounds=1, warm=False)
    r = large_study.score_on_new_faces(large_folder, fit)
    info["notes"] = [f"peak {used['peak'] / 1e9:.2f} GB", f"{used['cpu']:.0f} s of processor"]
    info["notes"].append(f"r on new faces {r:.3f}")
    assert used["peak"] < 8e9
    assert r > 0.85  # the simulated raters' noise allows 0.93


@pytest.mark.parametrize("fit", ["informed", "fusion"])
def test_anchors_agree_with_the_exact_solution(measure, monkeypatch, fit):
    """With a fifth of the faces, the features and the anchors, where an exact fit is affordable."""
    from socialcore.models.metrics import pearson
    from socialcore.models.solvers import kernels

    train, test = np.arange(FACES // 5), FACES // 5 + np.arange(1000)
    problem, solver = large_study.in_memory(len(train) + len(test), fit, narrower=5)

    def predict():
        return problem.fit(solver, train, np.arange(large_study.TRAITS)).predict(test)

    def approximate():
        monkeypatch.setattr(kernels, "EXACT_FACES", 0)
        monkeypatch.setattr(kernels, "ANCHORS", kernels.ANCHORS // 5)
        predicted.append(predict())

    predicted = [predict()]
    info = measure(f"anchors_{fit}", "socialcore", approximate, 1, "fits", rounds=1, warm=False)
    exact, ours = (pearson(problem.ratings[test], guess).mean() for guess in predicted)
    agreement = pearson(*predicted)
    info["notes"] = [
        f"r {ours:.4f}, exact {exact:.4f}",
        f"predictions correlate {agreement.mean():.4f}, at least {agreement.min():.4f}",
    ]
    assert agreement.min() > 0.98
    assert ours > exact - 0.01


@pytest.mark.parametrize("faces", [FACES // 10, FACES])
def test_landmarking_and_extraction(measure, faces, frames, tmp_path):
    """Through the workflow, on repeated drawings. One block of a network keeps it short."""
    (tmp_path / "faces").mkdir()
    drawings = [Image.fromarray(frame).resize((256, 256)) for frame in frames]
    for number in range(faces):  # the comment makes each file distinct, or the cache would hit
        drawings[number % 16].save(tmp_path / "faces" / f"{number}.jpg", comment=str(number))
    rows = "".join(f"{number},{number % 7}\n" for number in range(faces))
    (tmp_path / "ratings.csv").write_text("face,simulated\n" + rows)
    (tmp_path / "config.yaml").write_text(
        "{study: big, shard_size: 2222, studies: {big: {images: faces, ratings: ratings.csv}},"
        "feature_sets: {dinov2_small: {layer: block1, size: 112}}}"
    )
    command = [sys.executable, "-m", "socialcore", "run", "results/big/features/dinov2_small.npz"]

    def run():
        subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)

    info = measure(f"workflow_{faces}", "socialcore", run, faces, "faces", rounds=1, warm=False)
    info["notes"] = []
    for rule in ("find_faces", "extract_features", "gather_features"):
        logs = [p.read_text() for p in Path(tmp_path, "results/big/logs", rule).rglob("*.log")]
        usage = np.array(re.findall(r"cpu=(\S+) max_rss=(\d+)", "".join(logs)), dtype=float)
        cost, peak = 1000 * usage[:, 0].sum() / faces, usage[:, 1].max() / 1024
        info["notes"].append(f"{rule}: {len(logs)} jobs, {cost:.1f} ms a face, {peak:.0f} MB")
    with np.load(tmp_path / command[-1]) as stored:
        assert len(stored["faces"]) == faces

"""Make data/ with the commit 3f74387: `python tests/release/make_3f74387.py`, in a clone.

The fixtures stand for files that users hold, so they stay as they are for good. A failing test is
no reason to make them again. Every face is drawn and every rating is simulated.

The script unpacks the release under /tmp/study and imports socialcore from there, whatever is
checked out. The internal names below are the release's. Expected scores are in float32.
"""

import importlib
import io
import json
import os
import shutil
import sqlite3
import subprocess
import sys
import tarfile
from contextlib import closing
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import yaml
from PIL import Image

HERE = Path(__file__).absolute().parent
DATA = HERE / "data"
ROOT = Path("/tmp/study")
CODE = ROOT / "release"
PHOTOS = [DATA / f"drawn-{number}.jpg" for number in range(1, 5)]

SMALL_DINO = {"dinov2_small": {"pool": 2}}
MINE = {"images": "faces", "ratings": "ratings.csv", "scale": [1, 9], "simulated": True}
FUSION = {
    "study": "demo",
    "demo": {"faces": 240, "views": 1},  # sharing needs 200 training faces
    "evaluation": {"repeats": 1},
    "accurate_features": ["geometry", "dlib_descriptor", "dinov2_small", "tight"],
    "feature_sets": SMALL_DINO
    | {
        "tight": {
            "network": "facebook/dinov2-small",
            "revision": "ed25f3a31f01632728cabb09d1542f84ab7b0056",
            "layer": "block4",
            "layer_norm": True,
            "pool": 2,
            "crop": "tight",
            "mirror": True,
        }
    },
}
TUNED = {
    "study": "mine",
    "studies": {"mine": MINE},
    "feature_sets": SMALL_DINO,
    "finetune": {"epochs": 1},
}
TRACKED = {
    "study": "mine",
    "studies": {"mine": MINE},
    "features": ["dlib_descriptor"],
    "evaluation": {"repeats": 2},
    "analysis": {"halvings": 2, "resamples": 100, "permutations": 100},
}


def unpack_release(commit):
    ROOT.mkdir()  # fails rather than write into somebody's folder
    archive = subprocess.check_output(["git", "archive", commit], cwd=HERE.parents[1])
    with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        tar.extractall(CODE, filter="data")


def use_release():
    sys.path.insert(0, str(CODE))
    os.environ.pop("MLFLOW_TRACKING_URI", None)
    os.environ["SOCIALCORE_DATA"] = str(ROOT / "data")  # unused, but recorded
    os.environ.update(PYTHONPATH=str(CODE), MLFLOW_DISABLE_TELEMETRY="true")
    os.environ.update(USER="researcher", LOGNAME="researcher")


def snakemake(folder, config, *targets):
    folder.mkdir(exist_ok=True)
    (folder / "config.yaml").write_text(yaml.safe_dump(config))
    command = [sys.executable, "-m", "snakemake", *targets, "--snakefile", CODE / "Snakefile"]
    subprocess.run([*command, "--cores", "2"], cwd=folder, check=True)


def draw_photos():
    from socialcore.studies.demo.drawing import draw_face, sample_face

    rng = np.random.default_rng(1)
    for photo in PHOTOS:
        Image.fromarray(draw_face(sample_face(rng))).save(photo, quality=90)


def draw_study(folder, module="socialcore.studies.demo.drawing", count=30):
    drawing = importlib.import_module(module)
    rng = np.random.default_rng(2)
    faces = {f"p{number:02}": drawing.sample_face(rng) for number in range(1, count + 1)}
    (folder / "faces").mkdir(parents=True)
    for name, face in faces.items():
        Image.fromarray(drawing.draw_face(face, size=160)).save(folder / "faces" / f"{name}.jpg")
    rows = [(name, 5 + 2 * f.smile, 7.5 - f.age / 16) for name, f in faces.items()]
    ratings = pd.DataFrame(rows, columns=["face", "happy", "youthful"]).set_index("face")
    (ratings + rng.normal(0, 0.2, ratings.shape)).round(2).to_csv(folder / "ratings.csv")


def make_fusion():
    files = ["results/demo/models/fusion-accurate.npz", "results/demo/editor.npz"]
    snakemake(ROOT / "fusion", FUSION, *files)
    for file in files:
        shutil.copy(ROOT / "fusion" / file, DATA)


def make_tuned():
    draw_study(ROOT / "tuned")
    snakemake(ROOT / "tuned", TUNED, "results/mine/models/dinov2_small-finetuned.npz")


def shrink_tuned():
    """A tuned block is megabytes, so the fixture is the release's model with two changes.

    Only the block's norms, gains and biases are kept, which still names each of its modules. And
    since a short tuning moves them by less than bfloat16's rounding, seeded noise is added, so that
    a reader which passed over the file would fail. The checksum is made to match.
    """
    import torch
    from safetensors.torch import load_file, save_file
    from socialcore.files import file_digest

    out = ROOT / "tuned" / "results" / "mine"
    name = "dinov2_small-finetuned"
    state = load_file(out / "networks" / f"{name}.safetensors")
    seed = torch.manual_seed(0)
    small = {key: tensor for key, tensor in sorted(state.items()) if tensor.numel() < 2000}
    for tensor in small.values():
        tensor += 0.3 * tensor.std() * torch.randn(tensor.shape, generator=seed)
    save_file(small, DATA / f"{name}.safetensors")
    arrays = dict(np.load(out / "models" / f"{name}.npz"))
    about = json.loads(str(arrays["about"]))
    about["features"][0]["recipe"]["sha256"]["tuned"] = file_digest(DATA / f"{name}.safetensors")
    np.savez(DATA / f"{name}.npz", **arrays | {"about": json.dumps(about)})
    shutil.rmtree(ROOT / "tuned" / "results" / "mine" / "networks")  # as if the model had moved


def make_results():
    """Two runs, with a rating corrected between them, so that the store has a history."""
    folder = ROOT / "project"
    draw_study(folder)
    snakemake(folder, TRACKED, "results/mine/work/tracked.json")
    ratings = pd.read_csv(folder / "ratings.csv")
    ratings.loc[0, ["happy", "youthful"]] = 5.0
    ratings.to_csv(folder / "ratings.csv", index=False)
    snakemake(folder, TRACKED)


def pack_results(target):
    """With Snakemake's records, which decide what runs again. Without caches and logs."""
    folder = ROOT / "project"
    with closing(sqlite3.connect(folder / "results" / "mlflow.db")) as store:
        store.execute("VACUUM")

    def neutral(member):
        parts = Path(member.name).parts
        if {"cache", "_cache", "logs", "__pycache__"} & set(parts):
            return None
        # Snakemake stops at a file from the future, so no reader's clock may be behind these.
        earlier = member.mtime - 5 * 365 * 86400
        return member.replace(mtime=earlier, uid=0, gid=0, uname="", gname="", deep=False)

    with tarfile.open(target / "project.tar.xz", "w:xz", preset=9) as tar:
        for name in ("config.yaml", "ratings.csv", "faces", "results", ".snakemake/metadata"):
            tar.add(folder / name, name, filter=neutral)


def scores(source):
    import socialcore

    scorer = socialcore.load_model(source, "cpu")
    table = scorer.score(PHOTOS, intervals=True, percentiles=True, details=True)
    return {
        "sd": {summary.name: round(summary.sd, 4) for summary in scorer.model.summaries},
        "columns": table.drop(columns="file").round(4).to_dict("list"),
    }


def edit(*options):
    from typer.testing import CliRunner

    from socialcore.cli import app

    files = ["--model", DATA / "fusion-accurate.npz", "--editor", DATA / "editor.npz"]
    arguments = ["edit", PHOTOS[0], *files, "--output", ROOT / "edited.png", *options]
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    return pd.read_csv(io.StringIO(result.stdout)).drop(columns="file").to_dict("records")[0]


def describe_project():
    import mlflow

    results = ROOT / "project" / "results"
    mlflow.set_tracking_uri(f"sqlite:///{results}/mlflow.db")
    client = mlflow.MlflowClient()
    images = pd.DataFrame({"image": [photo.read_bytes() for photo in PHOTOS]})
    versions = {f"{v.name}/{v.version}": v for v in client.search_model_versions()}
    models = {name: mlflow.pyfunc.load_model(f"models:/{name}") for name in versions}
    files = [file.relative_to(results / "mine") for file in (results / "mine").rglob("[!.]*.*")]
    return {
        "champion": scores(results / "mine"),
        "files": sorted(str(file) for file in files if file.parts[0] not in ("work", "logs")),
        "versions": {
            name: model.predict(images).round(4).to_dict("list") for name, model in models.items()
        },
    }


def write_expected():
    import torch

    with patch("socialcore.features.backbone.fastest_dtype", return_value=torch.float32):
        expected = {
            "ready": scores(CODE / "socialcore" / "ready" / "omi-fusion.npz"),
            "fusion": scores(DATA / "fusion-accurate.npz"),
            "tuned": scores(DATA / "dinov2_small-finetuned.npz"),
            "edit": edit("--trait", "happy", "--by", "1"),
            "far_edit": edit("--trait", "happy", "--by", "2.5"),
            "project": describe_project(),
        }
    write_json("expected.json", expected)


def write_json(name, content):
    (DATA / name).write_text(json.dumps(content, indent=1) + "\n")


if __name__ == "__main__":
    unpack_release("3f74387")
    use_release()
    draw_photos()
    make_fusion()
    make_tuned()
    shrink_tuned()
    make_results()
    pack_results(DATA)
    write_expected()
    shutil.copy(CODE / "config.yaml", DATA / "config.yaml")
    shutil.rmtree(ROOT)

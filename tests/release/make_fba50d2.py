"""Make data/fba50d2/ with that commit: `python tests/release/make_fba50d2.py`, in a clone.

Like make_3f74387.py, whose functions it uses, it is run once: the fixtures stand for files that
users hold. Every face is drawn and every rating is simulated. The `informed` model starts from the
ready model, so it is under CC BY-NC-SA 4.0 (see socialcore/ready/NOTICE).
"""

import json
import shutil
from unittest.mock import patch

import make_3f74387 as shared
import torch

DATA = shared.DATA / "fba50d2"
PROJECT = shared.ROOT / "project"
CONFIG = shared.TRACKED | {"features": ["dlib_descriptor", "siglip2"]}


def write_expected():
    study = PROJECT / "results" / "mine"
    with patch("socialcore.features.backbone.fastest_dtype", return_value=torch.float32):
        expected = {file.stem: shared.scores(file) for file in study.glob("models/*.npz")}
        files = ["--model", study / "models" / "informed.npz", "--editor", study / "editor.npz"]
        expected["edit"] = shared.edit("--trait", "happy", "--by", "1", *files)
        expected["project"] = shared.describe_project()
    (DATA / "expected.json").write_text(json.dumps(expected, indent=1) + "\n")


if __name__ == "__main__":
    shared.unpack_release("fba50d2")
    shared.use_release()
    shared.draw_study(PROJECT, "socialcore.demo.drawing", count=24)
    shared.snakemake(PROJECT, CONFIG)
    DATA.mkdir(exist_ok=True)
    shared.pack_results(DATA)
    write_expected()
    shutil.copy(shared.CODE / "config.yaml", DATA)
    shutil.rmtree(shared.ROOT)

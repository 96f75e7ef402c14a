"""benchmarks/device.py, on a machine that has torch, transformers and NumPy alone."""

import csv
import os
import subprocess
import sys
from pathlib import Path

import numpy as np

from benchmarks.device import agreement

BARE = """
import runpy, sys
sys.modules.update(dict.fromkeys(
    "dlib cv2 PIL torchvision typer mlflow snakemake pandas scipy sklearn pydantic pytest".split()
))
runpy.run_module("benchmarks.device", run_name="__main__")
"""


def test_it_needs_nothing_else_and_no_download(tmp_path):
    done = subprocess.run(
        [sys.executable, "-c", BARE, "--device", "cpu", "--frames", "2", "--rounds", "1"],
        cwd=Path(__file__).parents[1],
        env=os.environ | {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    rows = list(csv.DictReader(done.stdout.splitlines()))
    assert {row["network"]: row["agrees"] for row in rows} == {"siglip2": "True", "vgg16": "True"}


def test_rows_out_of_order_disagree_however_alike_they_are():
    exact = 100 + np.random.default_rng(0).normal(size=(3, 50))
    order = np.array([2, 0, 1])
    assert agreement([exact[order]], exact, [order])[1]
    cosine, in_order = agreement([exact], exact, [order])
    assert cosine > 0.999
    assert not in_order

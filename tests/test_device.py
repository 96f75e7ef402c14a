"""benchmarks/device.py, on a machine that has torch, transformers and NumPy alone."""

import csv
import json
import os
import subprocess
import sys
from pathlib import Path

import mlflow
import numpy as np

from benchmarks.device import NETWORKS, Trial, agreement, seeded_siglip2
from benchmarks.throughput import record_throughput

BARE = """
import runpy, sys
sys.modules.update(dict.fromkeys(
    "dlib cv2 PIL torchvision typer mlflow snakemake pandas scipy sklearn pydantic pytest".split()
))
runpy.run_module("benchmarks.device", run_name="__main__")
"""


def test_its_benchmark_saves_figures_that_go_to_mlflow_later(tmp_path, monkeypatch):
    program = BARE.replace(" pytest", "").replace("benchmarks.device", "pytest")
    options = ["--device", "cpu", "-k", "vgg16", f"--benchmark-storage={tmp_path}"]
    outside = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST")}
    done = subprocess.run(
        [sys.executable, "-c", program, "benchmarks/test_device.py", *options],
        cwd=Path(__file__).parents[1],
        env=outside | {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout
    (file,) = tmp_path.glob("*/*.json")
    saved = json.loads(file.read_text())
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    mlflow.set_tracking_uri(None)
    for _ in range(2):
        record_throughput(tmp_path / "results", saved)
    (run,) = mlflow.search_runs(experiment_names=["_benchmarks"], output_format="list")
    mlflow.set_tracking_uri(None)
    assert run.data.params["commit"] == str(saved["commit_info"].get("id"))
    assert run.data.params["cpu"] == str(saved["machine_info"]["cpu"].get("brand_raw"))
    assert run.data.metrics["vgg16_cpu/times_baseline"] > 0
    assert run.data.metrics["vgg16_cpu/share_of_peak"] > 0


def test_the_baseline_takes_a_network_of_256_pixels(tmp_path, monkeypatch):
    """SigLIP 2 L/16's side, on a narrow network."""
    sizes = {"hidden_size": 64, "intermediate_size": 256, "image_size": 256}
    sizes |= {"num_hidden_layers": 24, "num_attention_heads": 1}
    monkeypatch.setitem(NETWORKS, "large", lambda f: seeded_siglip2(f, "siglip2_large", **sizes))
    trial = Trial("large", tmp_path / "seeded.safetensors", "cpu", 2)
    trial.baseline()
    assert trial.agreement()[0] > 0.99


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

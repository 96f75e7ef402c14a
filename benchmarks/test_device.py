"""Extraction on a GPU, beside the whole network in float32. The weights are seeded.

    pytest benchmarks/test_device.py [--device cpu] [--large]

It needs only torch, transformers, NumPy and pytest-benchmark.
"""

import pytest
import torch

from benchmarks.device import COSINE, NETWORKS, Trial


@pytest.fixture(scope="module", params=NETWORKS)
def trial(request, tmp_path_factory):
    options = request.config.option
    if options.device == "cuda" and not torch.cuda.is_available():
        pytest.skip("needs a GPU, or --device cpu")
    if request.param == "siglip2_large" and not options.large:
        pytest.skip("ask for it with --large")
    file = tmp_path_factory.mktemp("seeded") / "seeded.safetensors"
    return Trial(request.param, file, options.device, 16 if options.device == "cuda" else 2)


def test_extraction(measure, benchmark, side, trial):
    on_card = trial.device == "cuda"
    faces = trial.faces[side]
    path = f"{trial.name}_{trial.device}"
    rounds = 5 if on_card else 1
    info = measure(path, side, getattr(trial, side), faces, "faces", 4 * on_card, rounds)
    info["gpu"] = torch.cuda.get_device_name() if on_card else None
    if side == "socialcore":
        cosine, in_order = trial.agreement()
        figures = trial.against_peak(faces / benchmark.stats["median"], rounds)
        info["metrics"] = figures | {"lowest_cosine": cosine}
        info["notes"] = [trial.precision, f"{figures['share_of_peak']:.0%} of the peak"]
        assert cosine >= COSINE
        assert in_order

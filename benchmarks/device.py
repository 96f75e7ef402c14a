"""Does this device agree with the CPU, and how much of its peak does extraction reach?

    python -m benchmarks.device [--device cpu]

Weights are seeded and frames are noise, so nothing is downloaded. It needs only torch,
transformers and NumPy. The exit status is 1 if a network disagrees. test_device.py takes the same
measures with pytest-benchmark, which saves them for MLflow. On a machine without MLflow they stay
under .benchmarks/, and `python -m benchmarks.throughput FILE` logs them elsewhere.

A network `agrees` if its rows are in order and its `lowest_cosine` with float32 on the CPU is 0.999
or more. `faces_per_second` includes transfers. `times_stock_float32` is against the whole network
with PyTorch's defaults, and `share_of_peak` against a large matrix product in the same run.
"""

import argparse
import csv
import os
import statistics
import sys
import tempfile
import time
from collections import deque
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
import torch
from torch.nn import functional

from ready_models.builds import BUILDS
from socialcore.common.recipe import Recipe
from socialcore.faces.frame import FRAME_SIZE
from socialcore.features.catalogue import vgg16
from socialcore.features.devices import fastest_dtype
from socialcore.features.hub import IMAGE_TOWER
from socialcore.features.loading import write_state
from socialcore.features.network import Extractor

COSINE = 0.999
# Multiplications and additions a face: VGG16 to conv5_2; SigLIP 2's patches and blocks.
OPERATIONS = {
    "vgg16": 2 * 14.88e9,
    "siglip2": 2 * 196 * 768 * (768 + 12 * (12 * 768 + 2 * 196)),
    "siglip2_large": 2 * 256 * 1024 * (768 + 24 * (12 * 1024 + 2 * 256)),
}


def seeded_siglip2(file, name="siglip2", **sizes):
    """The stock network, and a recipe for the same weights."""
    from transformers import SiglipVisionConfig, SiglipVisionModel

    network = SiglipVisionModel(SiglipVisionConfig(**sizes))
    state = network.state_dict()
    write_state(file, {IMAGE_TOWER + k.removeprefix(IMAGE_TOWER): v for k, v in state.items()})
    recipe = Recipe.from_json(BUILDS["ready-3"].feature_sets[name])
    return network, replace(recipe, size=network.config.image_size, mean=[0.5] * 3, std=[0.5] * 3)


def seeded_siglip2_large(file):
    sizes = {"hidden_size": 1024, "intermediate_size": 4096, "image_size": 256}
    sizes |= {"num_hidden_layers": 24, "num_attention_heads": 16}
    return seeded_siglip2(file, "siglip2_large", **sizes)


def seeded_vgg16(file):
    network = vgg16()
    for layer in network.features:
        if isinstance(layer, torch.nn.Conv2d):  # by default, the image would fade out with depth
            torch.nn.init.kaiming_normal_(layer.weight)
    write_state(file, network.features.state_dict(prefix="features."))
    return network, Recipe(network="vgg16", layer="conv5_2", weights=str(file))


def noise_frames(count):
    coarse = 255 * torch.rand(count, 3, 12, 12)
    smooth = functional.interpolate(coarse, FRAME_SIZE, mode="bilinear")
    return smooth.permute(0, 2, 3, 1).to(torch.uint8).contiguous().numpy()


def extractor(recipe, file, device, precision):
    """The product's own, with the seeded file where the hub's would be."""
    with (
        patch("socialcore.features.resolve.tower_file", return_value=file),
        patch.dict(os.environ, SOCIALCORE_PRECISION=precision),
    ):
        return Extractor(recipe, device)


def agreement(features, exact, orders):
    """The lowest cosine with the CPU's features, and whether each frame is nearest its own."""
    exact = functional.normalize(torch.from_numpy(exact).double())
    found = torch.cat([functional.normalize(torch.tensor(f).double()) @ exact.T for f in features])
    sources = torch.from_numpy(np.concatenate(orders))
    lowest = found[range(len(sources)), sources].min().item()
    return lowest, bool((found.argmax(1) == sources).all())


def seconds(work, device, rounds):
    """Each round's time, after one that warms up."""
    times = []
    for _ in range(1 + rounds):
        start = time.perf_counter()
        work()
        if device == "cuda":
            torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    return times[1:]


def peak(device, dtype, rounds):
    """Operations a second in the fastest round of a large matrix product."""
    side, products = (8192, 20) if device == "cuda" else (4096, 1)
    a, b, out = torch.randn(3, side, side, device=device, dtype=dtype)
    times = seconds(lambda: [torch.mm(a, b, out=out) for _ in range(products)], device, rounds)
    return products * 2 * side**3 / min(times)


NETWORKS = {"siglip2": seeded_siglip2, "vgg16": seeded_vgg16, "siglip2_large": seeded_siglip2_large}


class Trial:
    """One network on one device: our extraction, and the usual way."""

    def __init__(self, name, file, device, count):
        torch.manual_seed(0)
        self.name = name
        self.device = device
        self.dtype = fastest_dtype(torch.device(device))
        self.precision = str(self.dtype).removeprefix("torch.")
        stock, recipe = NETWORKS[name](file)
        self._stock = stock.to(device).eval()
        self._side = recipe.size or 224
        frames = noise_frames(count)
        self._exact = next(extractor(recipe, file, "cpu", "float32").from_pixels([frames]))
        self._ours = extractor(recipe, file, device, self.precision)
        # On a GPU, batches in unlike orders show a transfer that overtakes the compute.
        size, number = (self._ours.batch_size, 16) if device == "cuda" else (count, 1)
        self._orders = [torch.randperm(size).numpy() % count for _ in range(number)]
        self._batches = [frames[order] for order in self._orders]
        self.faces = {"socialcore": size * number, "baseline": size}

    def agreement(self):
        return agreement(self._ours.from_pixels(self._batches), self._exact, self._orders)

    def socialcore(self):
        deque(self._ours.from_pixels(self._batches), maxlen=0)

    @torch.inference_mode()
    def baseline(self):
        """All of the network in float32, with PyTorch's defaults."""
        with torch.backends.cudnn.flags(enabled=True, allow_tf32=True):
            for part in torch.from_numpy(self._batches[0]).split(64):
                images = part.to(self.device).permute(0, 3, 1, 2).contiguous() / 127.5 - 1
                images = functional.interpolate(images, self._side, mode="bicubic", antialias=True)
                self._stock(images)
        if self.device == "cuda":
            torch.cuda.synchronize()

    def against_peak(self, rate, rounds):
        best = peak(self.device, self.dtype, rounds)
        share = rate * OPERATIONS[self.name] / best
        return {"peak_gflops": round(best / 1e9), "share_of_peak": round(share, 2)}


def measure(trial, rounds):
    cosine, in_order = trial.agreement()
    rate, usual = (
        faces / statistics.median(seconds(getattr(trial, side), trial.device, rounds))
        for side, faces in trial.faces.items()
    )
    return {
        "network": trial.name,
        "precision": trial.precision,
        "agrees": cosine >= COSINE and in_order,
        "lowest_cosine": round(cosine, 5),
        "faces_per_second": round(rate, 1),
        "times_stock_float32": round(rate / usual, 2),
    } | trial.against_peak(rate, rounds)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda")
    parser.add_argument("--frames", type=int, default=16, help="how many different ones")
    parser.add_argument("--rounds", type=int, default=5, help="how often each timing is taken")
    parser.add_argument("--large", action="store_true", help="also measure SigLIP 2 L/16")
    options = parser.parse_args()
    if min(options.frames, options.rounds) < 1:
        parser.error("--frames and --rounds must be at least 1")
    if options.device == "cuda" and not torch.cuda.is_available():
        parser.error("PyTorch sees no GPU. To measure the CPU, add --device cpu")
    threads = f"the CPU, {torch.get_num_threads()} threads"
    where = torch.cuda.get_device_name() if options.device == "cuda" else threads
    rows = []
    for name in [name for name in NETWORKS if options.large or name != "siglip2_large"]:
        print(f"{name}, seeded weights, on {where}, torch {torch.__version__}", file=sys.stderr)
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "seeded.safetensors")
            rows.append(measure(Trial(name, file, options.device, options.frames), options.rounds))
    csv.writer(sys.stdout, lineterminator="\n").writerows([rows[0], *(r.values() for r in rows)])
    if not all(row["agrees"] for row in rows):
        sys.exit(f"The features on {where} are not those of float32 on the CPU.")


if __name__ == "__main__":
    main()

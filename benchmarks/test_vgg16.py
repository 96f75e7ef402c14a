"""Aligned faces to conv5_2, with seeded random weights. Needs no dlib, MLflow or Snakemake."""

import copy
from collections import deque

import numpy as np
import pytest
import torch

from socialcore.features.backbone import fastest_dtype
from socialcore.features.catalogue import IMAGENET_MEAN, IMAGENET_STD
from socialcore.features.network import Extractor

OPERATIONS = 2 * 14.88e9  # a face, up to conv5_2
NO_GPU = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


def whole_network(network, device):
    """The usual way: all of it in float32, with a hook on the layer."""
    network, kept = copy.deepcopy(network).to(device), []
    network.features[27].register_forward_hook(lambda _, __, output: kept.append(output))
    mean, std = (
        torch.tensor(v, device=device).view(3, 1, 1) for v in (IMAGENET_MEAN, IMAGENET_STD)
    )

    @torch.inference_mode()
    def extract(batch):
        images = torch.from_numpy(batch).to(device).permute(0, 3, 1, 2).contiguous() / 255
        images = torch.nn.functional.interpolate(images, 224, mode="bicubic", antialias=True)
        network((images - mean) / std)
        return kept.pop().flatten(1).cpu().numpy()

    return lambda batches: map(extract, batches)


def peak_operations():
    """What this card reaches on a large matrix product in the precision that is used."""
    matrix = torch.randn(8192, 8192, device="cuda", dtype=fastest_dtype(torch.device("cuda")))
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    for _ in range(2):  # the first round warms up
        start.record()
        for _ in range(20):
            matrix @ matrix
        end.record()
        end.synchronize()
    return 20 * 2 * 8192**3 / (start.elapsed_time(end) / 1000)


@pytest.fixture(scope="module", params=["cpu", pytest.param("cuda", marks=NO_GPU)])
def device(request):
    return request.param


def test_conv5_2(measure, benchmark, device, side, seeded_vgg16, frames):
    network, recipe = seeded_vgg16
    ours = side == "socialcore"
    extract = Extractor(recipe, device).from_pixels if ours else whole_network(network, device)
    batches = [frames] if device == "cpu" else [np.tile(frames, (16, 1, 1, 1))] * 16
    count = sum(map(len, batches))
    reduced = fastest_dtype(torch.device(device)) != torch.float32
    reach = 4 if device == "cuda" else 4.5 if reduced else 1.8

    def run():
        return deque(extract(batches), maxlen=1)[0][:16]

    info = measure(f"vgg16_{device}", side, run, count, "faces", reach, rounds=5)
    if ours and device == "cuda":
        share = count * OPERATIONS / benchmark.stats["median"] / peak_operations()
        info.update(gpu=torch.cuda.get_device_name(), notes=[f"{share:.0%} of the measured peak"])


def test_both_agree_with_float32_on_the_cpu(device, both, seeded_vgg16, frames):
    exact = torch.from_numpy(next(whole_network(seeded_vgg16[0], "cpu")([frames])))
    cosine = min(torch.cosine_similarity(exact, torch.from_numpy(m)).min() for m in both)
    print(f"lowest cosine on {device}: {cosine:.5f}")
    assert cosine >= 0.999

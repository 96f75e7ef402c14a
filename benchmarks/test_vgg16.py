"""Aligned faces to conv5_2, with seeded random weights. For a GPU, see device.py."""

import copy

import torch

from socialcore.features.catalogue import IMAGENET_MEAN, IMAGENET_STD
from socialcore.features.devices import fastest_dtype
from socialcore.features.network import Extractor


def whole_network(network):
    """The usual way: all of it in float32, with a hook on the layer."""
    network = copy.deepcopy(network)
    kept = []
    network.features[27].register_forward_hook(lambda _, __, output: kept.append(output))
    mean, std = (torch.tensor(v).view(3, 1, 1) for v in (IMAGENET_MEAN, IMAGENET_STD))

    @torch.inference_mode()
    def extract(batch):
        images = torch.from_numpy(batch).permute(0, 3, 1, 2).contiguous() / 255
        images = torch.nn.functional.interpolate(images, 224, mode="bicubic", antialias=True)
        network((images - mean) / std)
        return kept.pop().flatten(1).numpy()

    return lambda batches: map(extract, batches)


def test_conv5_2(measure, side, seeded_vgg16, frames):
    network, recipe = seeded_vgg16
    ours = side == "socialcore"
    extract = Extractor(recipe, "cpu").from_pixels if ours else whole_network(network)
    reach = 1.8 if fastest_dtype(torch.device("cpu")) == torch.float32 else 4.5
    measure("vgg16_cpu", side, lambda: next(extract([frames])), len(frames), "faces", reach, 5)


def test_both_agree_with_float32(both, seeded_vgg16, frames):
    exact = torch.from_numpy(next(whole_network(seeded_vgg16[0])([frames])))
    cosine = min(torch.cosine_similarity(exact, torch.from_numpy(m)).min() for m in both)
    print(f"lowest cosine: {cosine:.5f}")
    assert cosine >= 0.999

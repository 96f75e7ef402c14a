"""Each published architecture against torchvision's own forward pass, on random weights."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import save_file
from torch import nn
from torch.nn import functional
from torchvision import models
from torchvision.transforms import functional as transforms

from socialcore.common.errors import SocialcoreError
from socialcore.common.files import file_digest
from socialcore.common.recipe import Recipe
from socialcore.faces.frame import CROPS, FRAME_SIZE
from socialcore.features.backbone import Backbone
from socialcore.features.catalogue import NETWORKS
from socialcore.features.resolve import resolve

PIXELS = torch.tensor(np.random.default_rng(0).integers(0, 256, (1, FRAME_SIZE, FRAME_SIZE, 3)))
# The tight crop is 224 px a side, so nothing is resized.
IMAGE = PIXELS[:, *CROPS["tight"]].permute(0, 3, 1, 2).float()
STANDARDISED = transforms.normalize(IMAGE / 255, (0.485, 0.456, 0.406), (0.229, 0.224, 0.225))
VGG_NAMES = [f"conv{b}_{i + 1}" for b, n in enumerate((2, 2, 3, 3, 3), 1) for i in range(n)]


def seeded(build):
    """Random weights. A large matrix repeats one row in memory, and so makes a small file."""
    torch.manual_seed(0)
    with torch.device("meta"):
        network = build()
    state = {}
    for name, blank in network.state_dict().items():
        if blank.ndim < 2:
            state[name] = (0.5 + torch.rand(blank.shape)).to(blank.dtype)
        elif blank.ndim == 2:
            values = torch.randn(sum(blank.shape)) * blank.shape[1] ** -0.5
            state[name] = values.as_strided(blank.shape, (1, 1))
        else:
            state[name] = nn.init.kaiming_normal_(torch.empty(blank.shape))
    network.load_state_dict(state, assign=True)
    return network.eval(), state


@torch.no_grad()
def outputs_of(network, modules, image):
    seen = []
    hooks = [m.register_forward_hook(lambda _, __, out: seen.append(out.clone())) for m in modules]
    network(image)
    for hook in hooks:
        hook.remove()
    return seen


def relus(network):
    return [module for module in network.modules() if isinstance(module, nn.ReLU)]


def load(name, state, folder, layer):
    torch.save(state, folder / "weights.pth")
    recipe = Recipe(network=name, layer=layer, crop="tight", weights=str(folder / "weights.pth"))
    return Backbone(resolve(recipe), "cpu", torch.float32)


def assert_same_layers(name, state, folder, expected):
    backbone = load(name, state, folder, next(iter(expected)))
    assert list(backbone.layers) == list(expected)
    ours = backbone.activations(backbone.preprocess(PIXELS), list(expected))
    for output, (layer, theirs) in zip(ours, expected.items(), strict=True):
        assert (output - theirs).norm() < 1e-4 * theirs.norm(), layer


@pytest.fixture(scope="module")
def vgg():
    return seeded(lambda: models.vgg16(init_weights=False))


def test_vgg16(vgg, tmp_path):
    network, state = vgg
    outputs = outputs_of(network, relus(network), STANDARDISED)
    expected = dict(zip([*VGG_NAMES, "fc6", "fc7"], outputs, strict=True))
    assert expected["conv5_2"].numel() == 100_352
    assert_same_layers("vgg16", state, tmp_path, expected)


def test_vgg_face_reads_oxfords_names_and_subtracts_its_means(vgg, tmp_path):
    network, _ = vgg
    layers = [m for m in network.modules() if isinstance(m, nn.Conv2d | nn.Linear)]
    names = [*VGG_NAMES, "fc6", "fc7"]
    state = {"fc8.weight": torch.zeros(1).expand(2622, 4096), "fc8.bias": torch.zeros(2622)}
    for name, layer in zip(names, layers, strict=False):
        state |= layer.state_dict(prefix=f"{name}.")
    centred = IMAGE - torch.tensor([129.186279, 104.762383, 93.593964]).view(3, 1, 1)
    expected = dict(zip(names, outputs_of(network, relus(network), centred), strict=True))
    assert_same_layers("vgg_face", state, tmp_path, expected)


def test_alexnet(tmp_path):
    network, state = seeded(models.alexnet)
    names = ["conv1", "conv2", "conv3", "conv4", "conv5", "fc6", "fc7"]
    expected = dict(zip(names, outputs_of(network, relus(network), STANDARDISED), strict=True))
    assert_same_layers("alexnet", state, tmp_path, expected)


def test_inception_as_torchvision_runs_its_published_weights(tmp_path):
    """Those come with the auxiliary heads, and switch `transform_input` on."""
    network, state = seeded(lambda: models.googlenet(transform_input=True, init_weights=False))
    blocks = {f"inception_{n[9:]}": m for n, m in network.named_children() if "inception" in n}
    modules = {"conv1": network.conv1, "conv2": network.conv3, **blocks, "pool5": network.avgpool}
    expected = dict(zip(modules, outputs_of(network, modules.values(), STANDARDISED), strict=True))
    assert_same_layers("inception", state, tmp_path, expected)


def test_published_weights_are_asked_of_torchvision(monkeypatch):
    network, state = seeded(models.alexnet)
    weights = models.AlexNet_Weights
    monkeypatch.setattr(weights, "get_state_dict", lambda *_, **__: state)
    backbone = Backbone(
        Recipe(network="alexnet", layer="conv1", crop="tight"), "cpu", torch.float32
    )
    expected = functional.relu(network.features[0](STANDARDISED)).flatten(1)
    torch.testing.assert_close(backbone.features(PIXELS), expected, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("name", [n for n, r in NETWORKS.items() if r.torchvision_weights])
def test_a_failed_download_says_how_to_supply_the_weights(name, monkeypatch):
    def refuse(*_, **__):
        raise OSError("no network")

    weights = models.get_weight(NETWORKS[name].torchvision_weights)
    monkeypatch.setattr(type(weights), "get_state_dict", refuse)
    with pytest.raises(SocialcoreError, match=r"Cannot download .*no network.* Set `weights:`"):
        Backbone(Recipe(network=name, layer="conv1"), "cpu")


@pytest.fixture
def hub_vgg16(vgg, tmp_path, monkeypatch):
    """A stand-in for the hub's file, whose linear layers are convolutions under other names."""
    state = {k: v.clone() for k, v in vgg[1].items() if k.startswith("features")}
    for theirs, ours, shape in (("fc1", 0, (512, 7, 7)), ("fc2", 3, (4096, 1, 1))):
        weight = vgg[1][f"classifier.{ours}.weight"].contiguous()
        state[f"pre_logits.{theirs}.weight"] = weight.view(4096, *shape)
        state[f"pre_logits.{theirs}.bias"] = vgg[1][f"classifier.{ours}.bias"]
    save_file(state | {"head.fc.bias": torch.zeros(1000)}, file := tmp_path / "model.safetensors")
    monkeypatch.setenv("TORCH_HOME", str(tmp_path))
    monkeypatch.setattr("socialcore.features.resolve.hub_file", lambda *_: file)
    return file


def test_vgg16_comes_from_the_hub_through_fc7_if_its_checksum_holds(vgg, hub_vgg16, monkeypatch):
    recipe = Recipe(network="vgg16", layer="fc7", crop="tight")
    record = NETWORKS["vgg16"]
    with pytest.raises(SocialcoreError, match="wrong checksum"):
        Backbone(recipe, "cpu")
    weights = record.hub_weights._replace(sha256=file_digest(hub_vgg16))
    monkeypatch.setitem(NETWORKS, "vgg16", replace(record, hub_weights=weights))
    expected = outputs_of(vgg[0], relus(vgg[0]), STANDARDISED)[-1]
    found = Backbone(recipe, "cpu", torch.float32).features(PIXELS)
    assert (found - expected).norm() < 1e-4 * expected.norm()


def test_torchvisions_download_of_vgg16_still_serves(vgg, tmp_path, monkeypatch):
    monkeypatch.setenv("TORCH_HOME", str(tmp_path))
    (folder := tmp_path / "hub" / "checkpoints").mkdir(parents=True)
    torch.save(vgg[1], folder / Path(models.VGG16_Weights.IMAGENET1K_V1.url).name)
    backbone = Backbone(Recipe(network="vgg16", layer="conv1_1"), "cpu", torch.float32)
    assert torch.equal(backbone.network.features[0].weight, vgg[1]["features.0.weight"])


def test_a_layer_that_the_file_lacks_is_an_error(tmp_path):
    state = {k: v for k, v in seeded(models.alexnet)[1].items() if k.startswith("features")}
    backbone = load("alexnet", state, tmp_path, "conv5")
    assert backbone.features(PIXELS).shape == (1, 256 * 13 * 13)
    with pytest.raises(SocialcoreError, match="has no weights for the layer"):
        Backbone(replace(backbone.recipe, layer="fc6"), "cpu").features(PIXELS)

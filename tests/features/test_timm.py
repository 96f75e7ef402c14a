"""timm's models against timm itself: on published weights, and on random ones for each layout."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import timm
import torch
from huggingface_hub import constants
from PIL import Image
from safetensors.torch import save_file
from torch.nn import functional

import socialcore
from socialcore.common.errors import SocialcoreError
from socialcore.common.files import write_json
from socialcore.common.recipe import Part, Recipe
from socialcore.common.settings import project_config
from socialcore.features.backbone import Backbone, noise_frame, stack_frames
from socialcore.features.resolve import prefetch_weights, resolve
from socialcore.paper.tail import Tail, frozen_outputs
from socialcore.paper.units import Ascent
from socialcore.studies.demo.drawing import draw_face, sample_face

RESNET = Recipe(network="timm/resnet18.a1_in1k", layer="layer3")
SWIN = {"img_size": 64, "window_size": 4, "depths": [1, 1], "num_heads": [1, 1]}
VIT = {"img_size": 64, "depth": 2, "embed_dim": 24}


def load(recipe):
    return Backbone(resolve(recipe), "cpu", torch.float32)


def publish(hub, architecture, interpolation="bicubic", **arguments):
    """Return a random network with an input of 64 px, which the hub then serves, and its recipe."""
    torch.manual_seed(0)
    model = timm.create_model(architecture, **arguments).eval()
    settings = {"input_size": [3, 64, 64], "mean": [0.2, 0.4, 0.6], "std": [0.3, 0.2, 0.1]}
    settings |= {"interpolation": interpolation, "num_classes": 1000}
    config = {"architecture": architecture, "model_args": arguments, "pretrained_cfg": settings}
    write_json(hub.folder / "config.json", config)
    save_file(model.state_dict(), hub.folder / "model.safetensors")
    return model, Recipe(network=f"timm/{architecture}.test", layer="block1")


def timms_input(settings, faces):
    """Return what timm's own transform makes of the whole frames."""
    config = timm.data.resolve_data_config({"crop_pct": 1.0}, settings)
    transform = timm.data.create_transform(**config)
    return torch.stack([transform(Image.fromarray(face.pixels)) for face in faces])


def assert_near(ours, theirs, share):
    assert ours.shape == theirs.shape
    assert (ours - theirs).norm() < share * theirs.norm()


@pytest.mark.parametrize(("features", "last"), [(None, "layer4"), ("inception_v3", "Mixed_7c")])
@torch.no_grad()
@pytest.mark.weights
def test_published_weights_give_timms_own_features(aligned, features, last):
    recipe = project_config().feature_sets[features] if features else RESNET
    backbone = load(replace(recipe, layer=last, pool=None, parts=[Part("fc")]))
    model = timm.create_model(f"hf-hub:{recipe.network}@{backbone.recipe.revision}", True).eval()
    faces = aligned[:2]
    images = timms_input(model.pretrained_cfg, faces)
    ours = backbone.activations(images, [last, "fc"])
    assert_near(ours[0], model.forward_features(images), 1e-4)
    assert_near(ours[1], model(images), 1e-4)
    # Pillow rounds the resized frame to whole levels, and we do not.
    assert_near(backbone.preprocess(stack_frames(faces)), images, 0.01)
    expected = torch.cat([model.forward_features(images).flatten(1), model(images)], dim=1)
    assert_near(backbone.features(stack_frames(faces)), expected, 0.1)
    assert len(backbone.activations(images, list(backbone.layers))) > 4


@pytest.mark.parametrize("interpolation", ["bilinear", "bicubic"])
def test_the_preprocessing_is_the_models_own(hub, aligned, interpolation):
    _, recipe = publish(hub, "test_resnet", interpolation)
    backbone = load(replace(recipe, layer="layer1"))
    expected = timms_input(backbone.network.pretrained_cfg, aligned)
    difference = backbone.preprocess(stack_frames(aligned)) - expected
    levels = 255 * torch.tensor([0.3, 0.2, 0.1]).view(3, 1, 1) * difference
    assert levels.square().mean().sqrt() < 0.5
    assert backbone.network.pretrained_cfg["interpolation"] == interpolation


@pytest.mark.parametrize(
    ("architecture", "arguments", "layers"),
    [
        ("test_resnet", {}, ["act1", "layer1", "layer2", "layer3", "layer4"]),
        ("swin_tiny_patch4_window7_224", SWIN | {"embed_dim": 24}, ["layers.0", "layers.1"]),
        # Its first map is 16 × 16 × 16, so the shape does not tell where the channels are.
        ("swin_tiny_patch4_window7_224", SWIN | {"embed_dim": 16}, ["layers.0", "layers.1"]),
        ("vit_tiny_patch16_224", VIT | {"reg_tokens": 4}, ["block1", "block2"]),
    ],
)
@torch.no_grad()
def test_each_layout_is_pooled_over_the_image(hub, aligned, architecture, arguments, layers):
    model, recipe = publish(hub, architecture, **arguments)
    parts = [Part(layer, 2) for layer in layers]
    backbone = load(replace(recipe, layer=layers[-1], pool=2))
    assert list(backbone.layers) == layers
    pixels = stack_frames(aligned[:2])
    maps = model.forward_intermediates(backbone.preprocess(pixels), intermediates_only=True)
    for ours, grid in zip(backbone.parts(pixels, parts), maps, strict=True):
        assert_near(ours, functional.adaptive_avg_pool2d(grid, 2).flatten(1), 1e-4)
    tail = Tail(backbone, 1)
    assert_near(tail(frozen_outputs(backbone, tail, aligned[:2])), backbone.features(pixels), 1e-4)
    assert Ascent(backbone.recipe, "cpu").channels == maps[-1].shape[1]


@torch.no_grad()
def test_the_class_token(hub):
    model, recipe = publish(hub, "vit_tiny_patch16_224", **VIT)
    backbone = load(replace(recipe, layer="norm", pool="class"))
    expected = model.forward_features(backbone.preprocess(noise_frame()))[:, 0]
    assert_near(backbone.features(noise_frame()), expected, 1e-4)


def test_it_is_pinned_and_then_loads_without_the_hub(hub, monkeypatch):
    _, recipe = publish(hub, "vit_tiny_patch16_224", **VIT)
    prefetch_weights(recipe)
    hub.requests.clear()
    pinned = {"revision": "a" * 40, "size": 64, "mean": [0.2, 0.4, 0.6], "std": [0.3, 0.2, 0.1]}
    assert resolve(recipe) == replace(recipe, **pinned)
    for offline in (False, True):
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", offline)
        assert load(recipe).features(noise_frame()).shape == (1, 24 * 4 * 4)
    assert not hub.requests


@torch.no_grad()
def test_a_weights_file_replaces_the_published_ones_and_none_are_borrowed(hub, tmp_path):
    model, recipe = publish(hub, "test_resnet")
    published = load(replace(recipe, layer="act1")).features(noise_frame())
    stem = {k: v for k, v in model.state_dict().items() if k.startswith(("conv1", "bn1"))}
    torch.save(stem | {"bn1.weight": 2 * stem["bn1.weight"]}, tmp_path / "stem.pt")
    recipe = replace(recipe, weights=str(tmp_path / "stem.pt"))
    assert_near(load(replace(recipe, layer="act1")).features(noise_frame()), 2 * published, 1e-4)
    with pytest.raises(SocialcoreError, match=r"stem\.pt has no weights for the layer 'layer1"):
        load(replace(recipe, layer="layer1"))


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"layer": "block9"}, r"has no layer 'block9'\. It has layers\.0, layers\.1\."),
        ({"layer": "layers.0.blocks.0.attn"}, "does not give one output an image"),
        ({"layer": "layers.0", "size": 100}, "fails on an image whose `size` is 100"),
        ({"layer": "layers.0", "pool": "class"}, "no class token"),
    ],
)
def test_a_recipe_that_cannot_run_says_why(hub, keys, message):
    _, recipe = publish(hub, "swin_tiny_patch4_window7_224", embed_dim=24, **SWIN)
    with pytest.raises(SocialcoreError, match=message):
        load(replace(recipe, **keys)).features(noise_frame())


@pytest.mark.parametrize("status", [401, 403, 404])
@pytest.mark.parametrize("name", ["timm/resnet81", "lab/net"])
def test_a_misspelt_name_is_not_blamed_on_the_connection(hub, name, status):
    hub.refusal = status
    with pytest.raises(SocialcoreError, match=f"the hub answered {status} for /{name}/") as raised:
        resolve(replace(RESNET, network=name))
    assert "connection" not in str(raised.value)


@pytest.mark.weights
def test_another_network_does_not_import_timm():
    code = """
import sys
from socialcore.common.settings import project_config
from socialcore.features.network import Extractor
from socialcore.features.resolve import resolve
Extractor(resolve(project_config().feature_sets["dinov2_small"]), "cpu")
print("timm" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


@pytest.mark.weights
def test_fit_embed_and_a_saved_model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    entry = {"network": RESNET.network, "layer": "layer3", "pool": 2}
    write_json(tmp_path / "config.yaml", {"feature_sets": {"small": entry}})
    (tmp_path / "faces").mkdir()
    rng = np.random.default_rng(0)
    files = [tmp_path / "faces" / f"f{index:02}.png" for index in range(24)]
    for file in files:
        Image.fromarray(draw_face(sample_face(rng), size=200)).save(file)
    embedded = socialcore.embed(files, "small").to_numpy()
    assert embedded.shape == (24, 256 * 2 * 2)
    ratings = pd.DataFrame({"face": [file.stem for file in files], "warm": rng.uniform(1, 7, 24)})
    socialcore.fit("faces", ratings, "small-ridge", features=["small"]).save("model.npz")
    saved = socialcore.load_model("model.npz")
    (block,) = saved.model.blocks
    assert block.recipe == resolve(replace(RESNET, pool=2))
    expected = saved.model.predict([embedded[:3]])[:, 0]
    np.testing.assert_allclose(saved.score(files[:3])["warm"], expected, atol=1e-3)

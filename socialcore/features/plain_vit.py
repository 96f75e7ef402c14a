"""DINOv2's and ViT's blocks in plain torch, filled from the hub's own weights file.

Importing transformers takes longer than all the rest of scoring a photo, so these two networks do
without it. A test holds their outputs to those of transformers. Fine-tuned models store these
parameters' names.
"""

import math
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from socialcore.common.files import read_json
from socialcore.features.hub import hub_file
from socialcore.features.layers import Dense, attend

# For each network: what its file's keys start with, and its names for a block's parts.
_ATTENTION = {name: f"attention.attention.{name}" for name in ("query", "key", "value")}
_ATTENTION["project"] = "attention.output.dense"
LAYOUTS = {
    "google/vit-base-patch16-224": (
        "vit.",
        {"norm1": "layernorm_before", "norm2": "layernorm_after"}
        | {"expand": "intermediate.dense", "reduce": "output.dense", **_ATTENTION},
    ),
    "facebook/dinov2-small": (
        "",
        {
            "norm1": "norm1",
            "norm2": "norm2",
            "expand": "mlp.fc1",
            "reduce": "mlp.fc2",
            **_ATTENTION,
        },
    ),
}


class Block(nn.Module):
    def __init__(self, config: dict[str, Any]) -> None:
        super().__init__()
        width, self.heads = config["hidden_size"], config["num_attention_heads"]
        self.norm1, self.norm2 = (nn.LayerNorm(width, config["layer_norm_eps"]) for _ in range(2))
        self.query, self.key, self.value, self.project = (Dense(width, width) for _ in range(4))
        self.expand, self.reduce = Dense(width, 4 * width, "none"), Dense(4 * width, width)
        # DINOv2 scales each of the two branches.
        self.gains = nn.Parameter(torch.empty(2, width)) if "layerscale_value" in config else None

    def forward(self, tokens: Tensor) -> Tensor:
        normed = self.norm1(tokens)
        mixed = attend(self.query(normed), self.key(normed), self.value(normed), self.heads)
        tokens = self._add(tokens, self.project(mixed), 0)
        return self._add(tokens, self.reduce(self.expand(self.norm2(tokens))), 1)

    def _add(self, tokens: Tensor, branch: Tensor, index: int) -> Tensor:
        return tokens + (branch if self.gains is None else branch * self.gains[index])


class PlainViT(nn.Module):
    def __init__(self, config: dict[str, Any]) -> None:
        super().__init__()
        width, patch = config["hidden_size"], config["patch_size"]
        self.patches = nn.Conv2d(3, width, patch, patch)
        self.class_token = nn.Parameter(torch.empty(1, 1, width))
        self.places = nn.Parameter(torch.empty(1, 1 + (config["image_size"] // patch) ** 2, width))
        self.blocks = nn.ModuleList(Block(config) for _ in range(config["num_hidden_layers"]))

    def forward(self, images: Tensor) -> Tensor:
        grid, side = self.patches(images), math.isqrt(self.places.shape[1])
        places = self.places[:, 1:].reshape(1, side, side, -1).permute(0, 3, 1, 2)
        if places.shape[2:] != grid.shape[2:]:
            places = functional.interpolate(places.float(), grid.shape[2:], mode="bicubic")
        first = (self.class_token + self.places[:, :1]).expand(len(images), -1, -1)
        tokens = torch.cat([first, (grid + places.to(grid.dtype)).flatten(2).transpose(1, 2)], 1)
        for block in self.blocks:
            tokens = block(tokens)
        return tokens


def load_plain_vit(name: str, revision: str | None) -> PlainViT:
    config = read_json(hub_file(name, "config.json", revision))
    prefix, parts = LAYOUTS[name]
    stored = load_file(hub_file(name, "model.safetensors", revision))
    stored = {key.removeprefix(prefix): tensor for key, tensor in stored.items()}
    owners = {"patches": "embeddings.patch_embeddings.projection"}
    state = {
        "class_token": stored["embeddings.cls_token"],
        "places": stored["embeddings.position_embeddings"],
    }
    for index in range(config["num_hidden_layers"]):
        ours, theirs = f"blocks.{index}", f"encoder.layer.{index}"
        owners |= {f"{ours}.{part}": f"{theirs}.{source}" for part, source in parts.items()}
        if "layerscale_value" in config:
            gains = [stored[f"{theirs}.layer_scale{branch}.lambda1"] for branch in (1, 2)]
            state[f"{ours}.gains"] = torch.stack(gains)
    for ours, theirs in owners.items():
        state |= {f"{ours}.{leaf}": stored[f"{theirs}.{leaf}"] for leaf in ("weight", "bias")}
    with torch.device("meta"):
        network = PlainViT(config)
    network.load_state_dict(state, assign=True)
    return network

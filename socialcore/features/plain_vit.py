"""The vision transformers of ViT, DINOv2 and SigLIP 2 in plain torch.

Importing transformers takes longer than all the rest of scoring a photo, so these networks do
without it. Tests hold their outputs to those of transformers. Fine-tuned models store the
parameters' names, which for SigLIP 2 are those that transformers gives them.
"""

import math
from collections import OrderedDict
from pathlib import Path
from typing import Any, Literal

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from socialcore.common.files import read_json
from socialcore.features.devices import cpu_has_bfloat16
from socialcore.features.hub import IMAGE_TOWER

# `PackedDense` makes private calls, so it is used only with the torch that it was tested with. It
# saves about 12% of a pass in bfloat16, and costs as much in float32.
CAN_PACK = torch.__version__.startswith("2.13.")

# SigLIP's, which its file does not state.
_HEAD_WIDTH = 64
_PATCH = 16
_EPSILON = 1e-6

# The names that the hub's files give to the parts of a `Block`.
_ATTENTION = {name: f"attention.attention.{name}" for name in ("query", "key", "value")}
_ATTENTION["project"] = "attention.output.dense"
_DINOV2_PARTS = {"norm1": "norm1", "norm2": "norm2", "expand": "mlp.fc1", "reduce": "mlp.fc2"}
_VIT_PARTS = {
    "norm1": "layernorm_before",
    "norm2": "layernorm_after",
    "expand": "intermediate.dense",
    "reduce": "output.dense",
}


def attend(query: Tensor, key: Tensor, value: Tensor, heads: int) -> Tensor:
    """Return multi-head attention over (n, tokens, width)."""
    query, key, value = (
        torch.unflatten(x, 2, (heads, -1)).transpose(1, 2) for x in (query, key, value)
    )
    if query.is_cpu and query.dtype == torch.bfloat16:
        # There, plain products are quicker than torch's own kernel. Centring the keys changes no
        # share, and keeps the logits small enough for bfloat16.
        images = zip(query * query.shape[3] ** -0.5, key - key.mean(2, True), value, strict=True)
        mixed = torch.stack([(q @ k.mT).softmax(-1) @ v for q, k, v in images])
    else:
        mixed = functional.scaled_dot_product_attention(query, key, value)
    return mixed.transpose(1, 2).flatten(2)


class Dense(nn.Linear):
    """A linear layer, then a GELU if `gelu` names its approximation."""

    def __init__(self, inputs: int, outputs: int, gelu: Literal["none", "tanh"] | None = None):
        super().__init__(inputs, outputs)
        self.gelu = gelu

    def forward(self, input: Tensor) -> Tensor:
        output = super().forward(input)
        return functional.gelu(output, approximate=self.gelu) if self.gelu else output


class PackedDense(nn.Module):
    """A `Dense` whose weights oneDNN lays out once, and whose GELU it fuses with the product."""

    def __init__(self, dense: Dense, dtype: torch.dtype = torch.float32) -> None:
        super().__init__()
        self.weight = torch.ops.mkldnn._reorder_linear_weight(dense.weight.to(dtype))
        self.bias = dense.bias.to(dtype)
        self.gelu = dense.gelu

    def forward(self, input: Tensor) -> Any:
        return torch.ops.mkldnn._linear_pointwise(
            input, self.weight, self.bias, "gelu" if self.gelu else "none", [], self.gelu or ""
        )


def pack(network: nn.Module, dtype: torch.dtype) -> None:
    """Pack the dense layers where that is faster. They then need a CPU, and give no gradients."""
    if CAN_PACK and dtype == torch.bfloat16 and cpu_has_bfloat16():
        for name, module in list(network.named_modules()):
            if isinstance(module, Dense):
                network.set_submodule(name, PackedDense(module, dtype))


def _placed(grid: Tensor, places: Tensor) -> Tensor:
    """Return (n, tokens, width): patches plus (1, width, side, side) positions, resized to fit."""
    if places.shape[2:] != grid.shape[2:]:
        places = functional.interpolate(places.float(), grid.shape[2:], mode="bicubic")
    return (grid + places.to(grid.dtype)).flatten(2).transpose(1, 2)


class Block(nn.Module):
    def __init__(self, config: dict[str, Any]) -> None:
        super().__init__()
        width = config["hidden_size"]
        self.heads = config["num_attention_heads"]
        self.norm1, self.norm2 = (nn.LayerNorm(width, config["layer_norm_eps"]) for _ in range(2))
        self.query, self.key, self.value, self.project = (Dense(width, width) for _ in range(4))
        self.expand = Dense(width, 4 * width, "none")
        self.reduce = Dense(4 * width, width)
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
        width = config["hidden_size"]
        patch = config["patch_size"]
        self.patches = nn.Conv2d(3, width, patch, patch)
        self.class_token = nn.Parameter(torch.empty(1, 1, width))
        self.places = nn.Parameter(torch.empty(1, 1 + (config["image_size"] // patch) ** 2, width))
        self.blocks = nn.ModuleList(Block(config) for _ in range(config["num_hidden_layers"]))

    def forward(self, images: Tensor) -> Tensor:
        side = math.isqrt(self.places.shape[1])
        places = self.places[:, 1:].reshape(1, side, side, -1).permute(0, 3, 1, 2)
        first = (self.class_token + self.places[:, :1]).expand(len(images), -1, -1)
        tokens = torch.cat([first, _placed(self.patches(images), places)], 1)
        for block in self.blocks:
            tokens = block(tokens)
        return tokens


def load_plain_vit(file: Path) -> PlainViT:
    """Return ViT or DINOv2 from the hub's weights file, which has its config.json beside it."""
    config = read_json(file.with_name("config.json"))
    is_dinov2 = "layerscale_value" in config
    parts = _ATTENTION | (_DINOV2_PARTS if is_dinov2 else _VIT_PARTS)
    stored = {key.removeprefix("vit."): tensor for key, tensor in load_file(file).items()}
    owners = {"patches": "embeddings.patch_embeddings.projection"}
    state = {
        "class_token": stored["embeddings.cls_token"],
        "places": stored["embeddings.position_embeddings"],
    }
    for index in range(config["num_hidden_layers"]):
        ours = f"blocks.{index}"
        theirs = f"encoder.layer.{index}"
        owners |= {f"{ours}.{part}": f"{theirs}.{source}" for part, source in parts.items()}
        if is_dinov2:
            gains = [stored[f"{theirs}.layer_scale{branch}.lambda1"] for branch in (1, 2)]
            state[f"{ours}.gains"] = torch.stack(gains)
    for ours, theirs in owners.items():
        state |= {f"{ours}.{leaf}": stored[f"{theirs}.{leaf}"] for leaf in ("weight", "bias")}
    with torch.device("meta"):
        network = PlainViT(config)
    network.load_state_dict(state, assign=True)
    return network


def _mlp(width: int) -> nn.Module:
    layers = OrderedDict(fc1=Dense(width, 4 * width, "tanh"), fc2=Dense(4 * width, width))
    return nn.Sequential(layers)  # type: ignore[arg-type]


class _SiglipBlock(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.layer_norm1, self.layer_norm2 = (nn.LayerNorm(width, _EPSILON) for _ in range(2))
        parts = {f"{name}_proj": Dense(width, width) for name in ("q", "k", "v", "out")}
        self.self_attn = nn.ModuleDict(parts)
        self.mlp = _mlp(width)

    def forward(self, tokens: Tensor) -> Any:
        normed = self.layer_norm1(tokens)
        query, key, value, project = self.self_attn.values()
        heads = tokens.shape[2] // _HEAD_WIDTH
        tokens = tokens + project(attend(query(normed), key(normed), value(normed), heads))
        return tokens + self.mlp(self.layer_norm2(tokens))


class _Head(nn.Module):
    """Attention from one learned query gives the embedding that texts are compared with."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.probe = nn.Parameter(torch.empty(1, 1, width))
        self.attention = nn.MultiheadAttention(width, width // _HEAD_WIDTH, batch_first=True)
        self.layernorm = nn.LayerNorm(width, _EPSILON)
        self.mlp = _mlp(width)

    def forward(self, tokens: Tensor) -> Any:
        """With one query, keys and values need not be computed for each token: the query is
        taken back through the keys' weights, and the values' weights meet the mixed tokens."""
        width = tokens.shape[2]
        query, key, value = self.attention.in_proj_weight.float().view(3, -1, _HEAD_WIDTH, width)
        query_bias, _, value_bias = self.attention.in_proj_bias.float().view(3, -1, _HEAD_WIDTH)
        asked = (query @ self.probe.float().flatten() + query_bias) / math.sqrt(_HEAD_WIDTH)
        shares = (tokens.float() @ torch.einsum("hd,hdw->wh", asked, key)).softmax(1)
        mixed = torch.einsum("nhw,hdw->nhd", shares.mT @ tokens.float(), value) + value_bias
        pooled = self.attention.out_proj(mixed.flatten(1).to(tokens.dtype))
        return pooled + self.mlp(self.layernorm(pooled))


class PlainSiglip(nn.Module):
    def __init__(self, width: int, blocks: int, patches: int) -> None:
        super().__init__()
        self.embeddings: Any = nn.Module()
        self.encoder: Any = nn.Module()
        self.embeddings.patch_embedding = nn.Conv2d(3, width, _PATCH, _PATCH)
        # Drawing an Embedding's values, even on the meta device, imports a second of torch.
        places = torch.empty(patches, width)
        self.embeddings.position_embedding = nn.Embedding.from_pretrained(places, freeze=False)
        self.encoder.layers = nn.ModuleList(_SiglipBlock(width) for _ in range(blocks))
        self.post_layernorm = nn.LayerNorm(width, _EPSILON)
        self.head = _Head(width)

    def forward(self, images: Tensor) -> Any:
        stored = self.embeddings.position_embedding.weight
        side = math.isqrt(len(stored))
        grid = self.embeddings.patch_embedding(images)
        tokens = _placed(grid, stored.T.view(1, -1, side, side)).contiguous()
        for block in self.encoder.layers:
            tokens = block(tokens)
        return self.head(self.post_layernorm(tokens))


def load_plain_siglip(file: Path) -> PlainSiglip:
    """Return the image tower in a file that holds it, alone or with the rest of SigLIP."""
    stored = load_file(file)
    patches, width = stored[f"{IMAGE_TOWER}embeddings.position_embedding.weight"].shape
    blocks = sum(key.startswith(IMAGE_TOWER) and "layer_norm1.bias" in key for key in stored)
    with torch.device("meta"):
        network = PlainSiglip(width, blocks, patches)
    state = {key: stored[IMAGE_TOWER + key] for key in network.state_dict()}
    network.load_state_dict(state, assign=True)
    return network

"""SigLIP 2's image towers in plain torch, so that scoring need not import transformers.

The parameters have the names that transformers gives them, so tuned layers fit either. A test holds
the outputs to those of transformers.
"""

import math

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from socialcore.features.hub import IMAGE_TOWER, tower_file
from socialcore.features.layers import Dense, attend

_HEAD_WIDTH, _PATCH, _EPSILON = 64, 16, 1e-6


class _Mlp(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.fc1, self.fc2 = Dense(width, 4 * width, "tanh"), Dense(4 * width, width)

    def forward(self, tokens: Tensor) -> Tensor:
        return torch.as_tensor(self.fc2(self.fc1(tokens)))


class _Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.layer_norm1, self.layer_norm2 = (nn.LayerNorm(width, _EPSILON) for _ in range(2))
        parts = {f"{name}_proj": Dense(width, width) for name in ("q", "k", "v", "out")}
        self.self_attn, self.mlp = nn.ModuleDict(parts), _Mlp(width)

    def forward(self, tokens: Tensor) -> Tensor:
        normed, (query, key, value, project) = self.layer_norm1(tokens), self.self_attn.values()
        heads = tokens.shape[2] // _HEAD_WIDTH
        tokens = tokens + project(attend(query(normed), key(normed), value(normed), heads))
        return torch.as_tensor(tokens + self.mlp(self.layer_norm2(tokens)))


class _Head(nn.Module):
    """Attention from one learned query gives the embedding that texts are compared with."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.probe = nn.Parameter(torch.empty(1, 1, width))
        self.attention = nn.MultiheadAttention(width, width // _HEAD_WIDTH, batch_first=True)
        self.layernorm, self.mlp = nn.LayerNorm(width, _EPSILON), _Mlp(width)

    def forward(self, tokens: Tensor) -> Tensor:
        """With one query, keys and values need not be computed for each token: the query is
        taken back through the keys' weights, and the values' weights meet the mixed tokens."""
        width = tokens.shape[2]
        query, key, value = self.attention.in_proj_weight.float().view(3, -1, _HEAD_WIDTH, width)
        query_bias, _, value_bias = self.attention.in_proj_bias.float().view(3, -1, _HEAD_WIDTH)
        asked = (query @ self.probe.float().flatten() + query_bias) / math.sqrt(_HEAD_WIDTH)
        shares = (tokens.float() @ torch.einsum("hd,hdw->wh", asked, key)).softmax(1)
        mixed = torch.einsum("nhw,hdw->nhd", shares.mT @ tokens.float(), value) + value_bias
        pooled = self.attention.out_proj(mixed.flatten(1).to(tokens.dtype))
        return torch.as_tensor(pooled + self.mlp(self.layernorm(pooled)))


class PlainSiglip(nn.Module):
    def __init__(self, width: int = 768, blocks: int = 12, patches: int = 196) -> None:
        super().__init__()
        self.embeddings, self.encoder = nn.Module(), nn.Module()
        self.embeddings.patch_embedding = nn.Conv2d(3, width, _PATCH, _PATCH)
        # Drawing an Embedding's values, even on the meta device, imports a second of torch.
        places = torch.empty(patches, width)
        self.embeddings.position_embedding = nn.Embedding.from_pretrained(places, freeze=False)
        self.encoder.layers = nn.ModuleList(_Block(width) for _ in range(blocks))
        self.post_layernorm, self.head = nn.LayerNorm(width, _EPSILON), _Head(width)

    def forward(self, images: Tensor) -> Tensor:
        grid = self.get_submodule("embeddings.patch_embedding")(images)
        stored = self.get_parameter("embeddings.position_embedding.weight")
        places = stored.T.view(1, -1, side := math.isqrt(len(stored)), side)
        if places.shape[2:] != grid.shape[2:]:
            places = functional.interpolate(places.float(), grid.shape[2:], mode="bicubic")
        tokens = (grid + places.to(grid.dtype)).flatten(2).transpose(1, 2).contiguous()
        for block in self.get_submodule("encoder.layers").children():
            tokens = block(tokens)
        return torch.as_tensor(self.head(self.post_layernorm(tokens)))


def load_plain_siglip(name: str, revision: str) -> PlainSiglip:
    stored = load_file(tower_file(name, revision))
    patches, width = stored[f"{IMAGE_TOWER}embeddings.position_embedding.weight"].shape
    blocks = sum(key.startswith(IMAGE_TOWER) and "layer_norm1.bias" in key for key in stored)
    with torch.device("meta"):
        network = PlainSiglip(width, blocks, patches)
    state = {key: stored[IMAGE_TOWER + key] for key in network.state_dict()}
    network.load_state_dict(state, assign=True)
    return network

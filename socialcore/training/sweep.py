"""Every candidate layer of a network from one pass, small enough to hold in memory."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from socialcore.errors import SocialcoreError
from socialcore.faces.frame import FRAME_SIZE, Face
from socialcore.features.backbone import Backbone, as_map, pool
from socialcore.streams import batched, prefetch

# Smaller on a GPU than for one feature set, since every layer of a batch is held at once.
_BATCH_SIZES = {"cpu": 8, "cuda": 32}


class Candidate(NamedTuple):
    """The `layer` and `pool` of a feature set."""

    layer: str
    pool: int | str | None
    values: int


@torch.inference_mode()
def list_candidates(
    backbone: Backbone, layers: Sequence[str], max_values: int
) -> tuple[list[Candidate], list[str]]:
    """Each layer pooled to `max_values`, and the recipe's own layer also as the recipe has it.

    Also returns the layers that the weights do not reach. `layers` runs from shallow to deep.
    """
    for layer in layers:
        backbone.module(layer)  # a misspelt name is an error, not a layer without weights
    blank = backbone.preprocess(torch.zeros(1, FRAME_SIZE, FRAME_SIZE, 3, device=backbone.device))
    outputs = _reachable(backbone, blank, layers)
    candidates = []
    for layer, output in zip(layers, outputs, strict=False):
        finest = max(1, math.isqrt(max_values // as_map(output).shape[1]))
        grids: list[int | str | None] = [finest if as_map(output).numel() > max_values else None]
        grids += [backbone.recipe.pool] if layer == backbone.recipe.layer else []
        by_size = {(pool(output, cells).numel(), cells == "class"): cells for cells in grids}
        candidates += [Candidate(layer, cells, size) for (size, _), cells in by_size.items()]
    return candidates, list(layers[len(outputs) :])


def _reachable(backbone: Backbone, images: Tensor, layers: Sequence[str]) -> list[Tensor]:
    try:
        return backbone.activations(images, layers)
    except SocialcoreError:
        if len(layers) == 1:
            raise
        return _reachable(backbone, images, layers[:-1])


@torch.inference_mode()
def extract_candidates(
    backbone: Backbone, candidates: Sequence[Candidate], faces: Iterable[Face], count: int
) -> list[Tensor]:
    """Each candidate's (faces, values), in bfloat16 to halve the memory."""
    matrices = [torch.empty(count, c.values, dtype=torch.bfloat16) for c in candidates]
    recipe, layers, start = backbone.recipe, [c.layer for c in candidates], 0
    for batch in prefetch(batched(faces, _BATCH_SIZES[backbone.device.type])):
        pixels = torch.from_numpy(np.stack([face.pixels for face in batch])).to(backbone.device)
        images = backbone.preprocess(pixels)
        views = [images, images.flip(3)] if recipe.mirror else [images]
        passes = [backbone.activations(view, layers) for view in views]
        for matrix, candidate, *outputs in zip(matrices, candidates, *passes, strict=True):
            pooled = [pool(output, candidate.pool, recipe.layer_norm) for output in outputs]
            matrix[start : start + len(batch)] = torch.stack(pooled).mean(0)
        start += len(batch)
    return matrices

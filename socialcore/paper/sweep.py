"""Every candidate layer of a network from one pass, small enough to hold in memory."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import torch
from torch import Tensor

from socialcore.common.errors import SocialcoreError
from socialcore.common.progress import batched, prefetch, track
from socialcore.common.recipe import Part, Recipe
from socialcore.common.settings import SweepSettings
from socialcore.faces.frame import FRAME_SIZE, Face
from socialcore.features.backbone import Backbone, as_map, pool, stack_frames
from socialcore.features.catalogue import network_of
from socialcore.features.devices import choose_device, halving
from socialcore.features.resolve import resolve
from socialcore.models.evaluation import Problem
from socialcore.models.solvers.kernels import Design
from socialcore.paper.selection import score_candidate

# Smaller on a GPU than for one feature set, since every layer of a batch is held at once.
_BATCH_SIZES = {"cpu": 8, "cuda": 32}


class Candidate(NamedTuple):
    part: Part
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
        own = backbone.recipe.all_parts[0]
        parts = [
            replace(own, layer=layer, pool=finest if as_map(output).numel() > max_values else None)
        ]
        parts += [own] if layer == own.layer else []
        by_size = {(pool(output, part).numel(), part.pool == "class"): part for part in parts}
        candidates += [Candidate(part, size) for (size, _), part in by_size.items()]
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
    size, parts = _BATCH_SIZES[backbone.device.type], [c.part for c in candidates]

    def fill(pixels: Tensor, start: int, size: int) -> None:
        for some in pixels.split(size):
            pooled = backbone.parts(some.to(backbone.device), parts)
            for matrix, rows in zip(matrices, pooled, strict=True):
                matrix[start : start + len(some)] = rows
            start += len(some)

    fitting = size
    for index, batch in enumerate(prefetch(batched(faces, size))):
        _, fitting = halving(
            partial(fill, stack_frames(batch, backbone.recipe.pad), index * size), fitting
        )
    return matrices


def load_backbone(recipe: Recipe, device: str) -> Backbone | str:
    """The network, or the reason why it has no weights. A fault in a user's file is raised."""
    choose_device(device)
    try:
        return Backbone(resolve(recipe), device)
    except SocialcoreError as error:
        if recipe.weights or recipe.tuned or not (recipe.network and recipe.layer):
            raise
        return str(error)


def sweep_network(
    backbone: Backbone,
    faces: Iterable[Face],
    problem: Problem,
    settings: SweepSettings,
    seed: int,
) -> dict[str, Any]:
    """Every layer's `scores` with the paper's regression, and the layers that are `unreached`."""
    order, record = list(backbone.layers), network_of(backbone.recipe.network)
    wanted = set(settings.layers.get(problem.label) or order)
    layers = sorted(wanted, key=lambda layer: order.index(layer) if layer in order else -1)
    candidates, unreached = list_candidates(backbone, layers, settings.max_values)
    faces = track(faces, f"{problem.label}, all layers", len(problem.people))
    matrices, tables = extract_candidates(backbone, candidates, faces, len(problem.people)), []
    for part, values in track(candidates, f"{problem.label}, regressions"):
        single = replace(problem, designs=[Design(matrices.pop(0).float().numpy())])
        depth = (order.index(part.layer) + 1) / len(order) if part.layer in order else None
        about = {"layer": part.layer, "pool": str(part.pool or "whole"), "values": values}
        tables.append(score_candidate(single, settings.repeats, seed).assign(**about, depth=depth))
    scores = pd.concat(tables).assign(family=record.family).to_dict("list")
    own = backbone.recipe.weights and not record.trained_here
    weights = Path(str(backbone.recipe.weights)).name if own else None
    return {"weights": weights, "unreached": unreached, "scores": scores}

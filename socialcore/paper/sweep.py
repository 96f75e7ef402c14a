"""Every candidate layer of a network from one pass, small enough to hold in memory."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import torch
from torch import Tensor

from socialcore.common.errors import SocialcoreError
from socialcore.common.progress import track
from socialcore.common.recipe import Part, Recipe
from socialcore.common.settings import SweepSettings
from socialcore.faces.frame import FRAME_SIZE, Face
from socialcore.features.backbone import Backbone, as_map, pool
from socialcore.features.catalogue import network_of
from socialcore.features.devices import choose_device
from socialcore.features.resolve import resolve
from socialcore.models.evaluation import Problem
from socialcore.models.solvers.kernels import Design
from socialcore.paper.selection import score_candidate
from socialcore.paper.tail import in_batches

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
    given = backbone.recipe.all_parts[0]
    for layer, output in zip(layers, outputs, strict=False):
        cells = None
        if as_map(output).numel() > max_values:
            cells = max(1, math.isqrt(max_values // as_map(output).shape[1]))
        parts = [replace(given, layer=layer, pool=cells)]
        if layer == given.layer:
            parts.append(given)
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
    parts = [c.part for c in candidates]
    size = _BATCH_SIZES[backbone.device.type]
    start = 0
    for pooled in in_batches(lambda pixels: backbone.parts(pixels, parts), backbone, faces, size):
        for matrix, rows in zip(matrices, pooled, strict=True):
            matrix[start : start + len(rows)] = rows
        start += len(rows)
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
    depths = {layer: place / len(backbone.layers) for place, layer in enumerate(backbone.layers, 1)}
    wanted = set(settings.layers.get(problem.label) or depths)
    layers = sorted(wanted, key=lambda layer: depths.get(layer, 0))
    candidates, unreached = list_candidates(backbone, layers, settings.max_values)
    faces = track(faces, f"{problem.label}, all layers", len(problem.people))
    matrices = extract_candidates(backbone, candidates, faces, len(problem.people))
    tables = []
    for part, values in track(candidates, f"{problem.label}, regressions"):
        single = replace(problem, designs=[Design(matrices.pop(0).float().numpy())])
        about = {"layer": part.layer, "pool": str(part.pool or "whole"), "values": values}
        table = score_candidate(single, settings.repeats, seed)
        tables.append(table.assign(**about, depth=depths.get(part.layer)))
    record = network_of(backbone.recipe.network)
    scores = pd.concat(tables).assign(family=record.family).to_dict("list")
    file = backbone.recipe.weights
    weights = Path(file).name if file and not record.trained_here else None
    return {"weights": weights, "unreached": unreached, "scores": scores}

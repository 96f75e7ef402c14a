"""Scoring every layer of one network with the paper's regression."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from socialcore.errors import SocialcoreError
from socialcore.features.backbone import Backbone, choose_device
from socialcore.features.catalogue import NETWORKS
from socialcore.features.recipe import Recipe
from socialcore.features.resolve import resolve
from socialcore.files import write_json
from socialcore.progress import say, track
from socialcore.regression.kernels import Design
from socialcore.steps.fit_files import load_problem
from socialcore.steps.planned import PlannedStudy
from socialcore.training.selection import score_candidate
from socialcore.training.sweep import extract_candidates, list_candidates

_FAMILIES = {"objects": "objects", "identity": "faces", "landmarks": "faces"}


def sweep_layers(
    *,
    plan: Path,
    faces: Path,
    ratings: Path,
    name: str,
    settings: Recipe,
    obstacle: str | None,
    layers: list[str],
    max_values: int,
    repeats: int,
    seed: int,
    device: str,
    scores: Path,
) -> None:
    """A network without weights, or with an `obstacle` to training them, is noted and skipped."""
    record = NETWORKS.get(str(settings.network))
    about = {"features": name, "title": record.title if record else settings.network}
    backbone = obstacle or _load(settings, device)
    if isinstance(backbone, str):
        say(f"{name} is not measured. {backbone}")
        write_json(scores, about | {"not_measured": backbone, "scores": None})
        return
    order = list(backbone.layers)
    wanted = sorted(set(layers or order), key=lambda x: order.index(x) if x in order else -1)
    candidates, unreached = list_candidates(backbone, wanted, max_values)
    problem, rated, _ = load_problem(faces, ratings, [], name)
    aligned = track(PlannedStudy(plan).faces(rated.index), f"{name}, all layers", len(rated))
    matrices = extract_candidates(backbone, candidates, aligned, len(rated))
    tables = []
    for layer, cells, values in track(candidates, f"{name}, regressions"):
        single = replace(problem, designs=[Design(matrices.pop(0).float().numpy())])
        depth = (order.index(layer) + 1) / len(order) if layer in order else None
        table = score_candidate(single, list(rated), repeats, seed)
        tables.append(
            table.assign(layer=layer, pool=str(cells or "whole"), values=values, depth=depth)
        )
    table = pd.concat(tables).assign(family=_FAMILIES[record.task] if record else "hub")
    own = settings.weights and not (record and record.trained_here)
    about |= {"weights": Path(str(settings.weights)).name if own else None}
    write_json(scores, about | {"unreached": unreached, "scores": table.to_dict("list")})


def _load(recipe: Recipe, device: str) -> Backbone | str:
    """The network, or why its weights cannot be had. A fault in a named file stays an error."""
    choose_device(device)
    try:
        return Backbone(resolve(recipe), device)
    except SocialcoreError as error:
        if recipe.weights or recipe.tuned or not (recipe.network and recipe.layer):
            raise
        return str(error)

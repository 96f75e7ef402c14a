"""The fit `<features>-finetuned`: one tuning in each of the ten folds, then one on all faces."""

import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch

from socialcore.common.arrays import Indices
from socialcore.common.errors import SocialcoreError
from socialcore.common.files import digest, file_digest, read_json, write_json
from socialcore.common.progress import track
from socialcore.common.recipe import Recipe
from socialcore.common.settings import FinetuneSettings
from socialcore.features.backbone import Backbone
from socialcore.features.devices import fastest_dtype
from socialcore.features.loading import read_state, write_state
from socialcore.features.resolve import locate_weights
from socialcore.models.build import Outcome, feature_block, score_table, summarise
from socialcore.models.evaluation import predict_folds
from socialcore.models.model import FittedModel
from socialcore.models.solvers.kernels import Design
from socialcore.models.solvers.paper import fit_paper
from socialcore.paper.finetune import FineTuner, save_checkpoint
from socialcore.paper.tail import Tail, frozen_outputs
from socialcore.studies.fitting import load_problem
from socialcore.studies.folder import StudyFolder
from socialcore.studies.images import StudyImages
from socialcore.workflow.fingerprints import code_digest


class TunedFit(NamedTuple):
    outcome: Outcome
    comparison: pd.DataFrame
    history: dict[str, Any]


def tune_and_score(
    folder: StudyFolder, features: str, settings: FinetuneSettings, seed: int, device: str
) -> TunedFit:
    """Fine-tune in each fold and on all faces. Only the first part of a feature set is used."""
    name, fold, rated = f"{features}-finetuned", folder.fold, folder.rated
    problem, recipes = load_problem(folder, [features], name)
    recipe, targets = replace(recipes[features], parts=None), _targets(list(rated), settings.trait)
    if recipe.kind != "network":
        raise SocialcoreError(f"{features} is not a network, so it cannot be fine-tuned.")
    backbone = Backbone(recipe, device, torch.float32)
    tail, precision = Tail(backbone, settings.layers), str(fastest_dtype(backbone.device))
    problem = replace(problem, designs=[Design(problem.designs[0].matrix[:, : tail.width])])
    inputs = (folder.faces, folder.ratings, folder.folds, folder.features(features))
    key = [*map(file_digest, inputs), settings.model_dump(), seed, device, precision]
    saved = folder.checkpoints(name) / digest([*key, code_digest(__name__)])
    for other in set(saved.parent.glob("*")) - {saved}:
        shutil.rmtree(other, ignore_errors=True)
    if not (saved / "frozen.pt").exists():
        faces = track(StudyImages(folder).faces(rated.index), f"{name}, frozen layers", len(rated))
        save_checkpoint(saved / "frozen.pt", frozen_outputs(Backbone(recipe, device), tail, faces))
    frozen = torch.load(saved / "frozen.pt", weights_only=True, mmap=True)
    tuner = FineTuner(problem, tail, frozen, targets, settings, seed)

    before, after, curves = np.zeros(rated.shape), np.zeros(rated.shape), {}
    for number in track(np.unique(fold), f"{name}, folds"):
        test = fold == number
        result = _tune_fold(tuner, np.flatnonzero(test), saved / f"fold-{number}.json")
        before[test], after[test] = result["before"], result["after"]
        curves[f"fold {number}"] = result["curves"]
    final = tuner.tune(np.arange(len(rated)), saved / "all.pt")

    recipe = _save_layers(recipe, final.tail.network_state(frozen.dtype), folder.weights(name))
    matrix = tuner.features(final.tail, np.arange(len(rated)))
    stages = {"before": before, "after": after, "plain": predict_folds(problem, fit_paper, fold)}
    scores = {stage: score_table(rated, guess, fold, None) for stage, guess in stages.items()}
    summaries = summarise(rated, after, scores["after"], final.choices)
    blocks = [feature_block(name, recipe, matrix, final.weights)]
    model = FittedModel(name, folder.about, summaries, blocks, final.intercepts)
    compared = {f"{s}_{m}": scores[s][f"cv_{m}"] for m in ("pearson", "r2") for s in stages}
    used = settings.model_dump(exclude={"features"}) | {"modules": ", ".join(tail.paths)}
    used |= {"rate": tuner.rate, "epochs": tuner.epochs}
    return TunedFit(
        Outcome(model, pd.DataFrame(after, rated.index, rated.columns), scores["after"]),
        pd.DataFrame(compared).reset_index(),
        {"settings": used, "curves": curves | {"all faces": final.curves}},
    )


def _targets(traits: list[str], trait: str | None) -> Indices:
    if trait is not None and trait not in traits:
        raise SocialcoreError(f"`finetune.trait` is {trait!r}. Choose from {', '.join(traits)}.")
    return np.flatnonzero([trait in (None, other) for other in traits])


def _tune_fold(tuner: FineTuner, test: Indices, result: Path) -> Any:
    if not result.exists():
        tuned = tuner.tune(np.delete(np.arange(len(tuner.frozen)), test), result.with_suffix(".pt"))
        after = tuner.features(tuned.tail, test) @ tuned.weights + tuned.intercepts
        predictions = {"before": tuned.before[test].tolist(), "after": after.tolist()}
        write_json(result, predictions | {"curves": tuned.curves})
        result.with_suffix(".pt").unlink(missing_ok=True)
    return read_json(result)


def _save_layers(recipe: Recipe, state: dict[str, torch.Tensor], file: Path) -> Recipe:
    earlier = read_state(locate_weights(recipe, "tuned")) if recipe.tuned else {}
    write_state(file, earlier | state)
    checksums = (recipe.sha256 or {}) | {"tuned": file_digest(file)}
    return replace(recipe, tuned=str(file.absolute()), sha256=checksums)

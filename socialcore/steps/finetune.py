"""The fit `<features>-finetuned`: one tuning in each of the ten folds, then one on all faces."""

import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch

from socialcore.arrays import Indices
from socialcore.config.code import code_digest
from socialcore.config.training import FinetuneSettings
from socialcore.errors import SocialcoreError
from socialcore.features.backbone import Backbone
from socialcore.features.loading import read_state
from socialcore.features.recipe import Recipe
from socialcore.features.resolve import locate_weights
from socialcore.files import digest, file_digest, read_json, write_json
from socialcore.models.build import describe_study, feature_block, score_table, summarise
from socialcore.models.model import FittedModel
from socialcore.progress import track
from socialcore.regression.evaluation import predict_folds
from socialcore.regression.paper import fit_paper
from socialcore.steps.fit_files import FitFiles, load_problem, read_folds
from socialcore.steps.planned import PlannedStudy
from socialcore.tables import write_table
from socialcore.training.finetune import FineTuner, save_checkpoint
from socialcore.training.states import write_state
from socialcore.training.tail import Tail, frozen_outputs


def finetune_network(
    *,
    plan: Path,
    study: Path,
    faces: Path,
    ratings: Path,
    folds: Path,
    matrix: Path,
    settings: FinetuneSettings,
    seed: int,
    device: str,
    tuned: Path,
    comparison: Path,
    history: Path,
    **outputs: Path,
) -> None:
    name, fold = f"{matrix.stem}-finetuned", read_folds(folds)
    problem, rated, recipes = load_problem(faces, ratings, [matrix], name)
    recipe, targets = recipes[matrix.stem], _targets(list(rated), settings.trait)
    if recipe.kind != "network":
        raise SocialcoreError(f"{matrix.stem} is not a network, so it cannot be fine-tuned.")
    inputs = [file_digest(file) for file in (faces, ratings, folds, matrix)]
    saved = _checkpoints(plan, name, [*inputs, settings.model_dump(), seed, device])
    tail = Tail(Backbone(recipe, device, torch.float32), settings.layers)
    if not (saved / "frozen.pt").exists():
        aligned = track(PlannedStudy(plan).faces(rated.index), f"{name}, frozen layers", len(rated))
        save_checkpoint(
            saved / "frozen.pt", frozen_outputs(Backbone(recipe, device), tail, aligned)
        )
    frozen = torch.load(saved / "frozen.pt", weights_only=True, mmap=True)
    tuner = FineTuner(problem, tail, frozen, targets, settings, seed)

    before, after, curves = np.zeros(rated.shape), np.zeros(rated.shape), {}
    for number in track(np.unique(fold), f"{name}, folds"):
        test = fold == number
        result = _tune_fold(tuner, np.flatnonzero(test), saved / f"fold-{number}.json")
        before[test], after[test] = result["before"], result["after"]
        curves[f"fold {number}"] = result["curves"]
    final = tuner.tune(np.arange(len(rated)), saved / "all.pt")

    recipe = _save_layers(recipe, final.tail.network_state(frozen.dtype), tuned)
    features = tuner.features(final.tail, np.arange(len(rated)))
    held_out = (rated, after, score_table(rated, after, fold, None))
    blocks = [feature_block(name, recipe, features, final.weights)]
    about, summaries = describe_study(read_json(study)), summarise(*held_out, final.choices)
    model = FittedModel(name, about, summaries, blocks, final.intercepts)
    FitFiles(**outputs).write(model, "finetuned", held_out)
    stages = {"before": before, "after": after, "plain": predict_folds(problem, fit_paper, fold)}
    table = pd.DataFrame(
        {
            f"{stage}_{metric}": score_table(rated, predicted, fold, None)[f"cv_{metric}"]
            for metric in ("pearson", "r2")
            for stage, predicted in stages.items()
        }
    )
    write_table(comparison, table.reset_index())
    used = settings.model_dump(exclude={"features"}) | {"modules": ", ".join(tail.paths)}
    write_json(history, {"settings": used, "curves": curves | {"all faces": final.curves}})
    shutil.rmtree(saved.parent, ignore_errors=True)


def _targets(traits: list[str], trait: str | None) -> Indices:
    if trait is not None and trait not in traits:
        raise SocialcoreError(f"`finetune.trait` is {trait!r}. Choose from {', '.join(traits)}.")
    return np.flatnonzero([trait in (None, other) for other in traits])


def _checkpoints(plan: Path, name: str, inputs: list[object]) -> Path:
    """Outside the rule's outputs, which Snakemake deletes. Those of other inputs are dropped."""
    folder = plan.parent / "checkpoints" / name / digest([inputs, code_digest(__name__)])
    for other in set(folder.parent.glob("*")) - {folder}:
        shutil.rmtree(other, ignore_errors=True)
    return folder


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

"""The fit `<features>-finetuned`: one tuning in each of the ten folds, then one on all faces."""

import shutil
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch

from socialcore.common.arrays import Indices, Mask
from socialcore.common.errors import SocialcoreError
from socialcore.common.files import file_digest, read_json, write_json
from socialcore.common.progress import track
from socialcore.common.recipe import Recipe
from socialcore.common.settings import AnalysisSettings, FinetuneSettings
from socialcore.faces.frame import Face
from socialcore.features.backbone import Backbone
from socialcore.features.devices import fastest_dtype
from socialcore.features.loading import read_state, write_state
from socialcore.features.matrix import FeatureMatrix
from socialcore.features.resolve import locate_weights
from socialcore.models.build import Outcome, feature_block, score_table, summarise
from socialcore.models.evaluation import HeldOut, predict_folds
from socialcore.models.metrics import standardise_fold
from socialcore.models.model import FittedModel
from socialcore.models.solvers.kernels import Design
from socialcore.models.solvers.paper import fit_paper
from socialcore.paper.finetune import FineTuner, save_checkpoint
from socialcore.paper.tail import Tail, frozen_outputs
from socialcore.studies.analysis.moments import average
from socialcore.studies.analysis.resampling import Bootstrap
from socialcore.studies.fitting import make_problem, with_photos
from socialcore.studies.sample import Sample


class TunedFit(NamedTuple):
    outcome: Outcome
    comparison: pd.DataFrame
    history: dict[str, Any]


def tune_and_score(
    sample: Sample,
    faces: Iterable[Face],
    name: str,
    stored: FeatureMatrix,
    settings: FinetuneSettings,
    *,
    seed: int,
    device: str,
    weights: Path,
    checkpoints: Path,
) -> TunedFit:
    """Return the fit that is tuned in each fold and on all faces, and write its `weights`.

    Only the first part of the `stored` feature set is used. A run that was stopped carries on from
    the folder `checkpoints`, whose name must change with the inputs and settings.
    """
    rated = sample.rated
    targets = _targets(list(rated), settings.trait)
    recipe = replace(stored.recipe, parts=None)
    if recipe.kind != "network":
        raise SocialcoreError(f"{name} is not a network, and only a network can be fine-tuned.")
    backbone = Backbone(recipe, device, torch.float32)
    tail = Tail(backbone, settings.layers)
    problem = make_problem(sample, name, {name: stored})
    problem = replace(problem, designs=[Design(stored.matrix[:, : tail.width])])
    saved = checkpoints.with_name(f"{checkpoints.name}-{fastest_dtype(backbone.device)}")
    for other in set(saved.parent.glob("*")) - {saved}:
        shutil.rmtree(other, ignore_errors=True)
    if not (saved / "frozen.pt").exists():
        faces = track(faces, f"{name}, frozen layers", len(rated))
        save_checkpoint(saved / "frozen.pt", frozen_outputs(Backbone(recipe, device), tail, faces))
    frozen = torch.load(saved / "frozen.pt", weights_only=True, mmap=True)
    tuner = FineTuner(problem, tail, frozen, targets, settings, seed)

    stages = {stage: HeldOut(*np.zeros((2, *rated.shape))) for stage in ("before", "after")}
    curves = {}
    for number in track(np.unique(sample.folds), f"{name}, folds"):
        test = sample.folds == number
        result = _tune_fold(tuner, test, saved / f"fold-{number}.json")
        for stage, held_out in stages.items():
            predicted = np.array(result[stage])
            held_out.predicted[test] = predicted[test]
            held_out.standardised[test] = standardise_fold(predicted[test], predicted[~test])
        curves[f"fold {number}"] = result["curves"]
    final = tuner.tune(np.arange(len(rated)), saved / "all.pt")

    recipe = _save_layers(recipe, final.tail.network_state(frozen.dtype), weights)
    matrix = tuner.features(final.tail, np.arange(len(rated)))
    stages["plain"] = predict_folds(problem, fit_paper, sample.folds)
    scores = {s: score_table(rated, guess, sample.folds, None) for s, guess in stages.items()}
    summaries = summarise(rated, stages["after"].predicted, scores["after"], final.choices)
    blocks = [feature_block(name, recipe, matrix, final.weights)]
    model = with_photos(
        FittedModel(name, sample.about, summaries, blocks, final.intercepts), sample
    )
    compared = {f"{s}_{m}": scores[s][f"cv_{m}"] for m in ("pearson", "r2") for s in stages}
    bootstrap = Bootstrap(sample.people, AnalysisSettings())
    r = {s: bootstrap.moments(stages[s].standardised, rated.to_numpy()).pearson for s in stages}
    gains = r["after"] - r["before"]
    mean_gain = bootstrap.summarise(gain=average(gains[:, targets]))
    used = settings.model_dump(exclude={"features"}) | {"modules": ", ".join(tail.paths)}
    used |= {"rate": tuner.rate, "epochs": tuner.epochs}
    return TunedFit(
        Outcome.of(model, rated, stages["after"], scores["after"]),
        pd.DataFrame(compared | bootstrap.summarise(gain=gains)).reset_index(),
        {
            "settings": used,
            "gain": {key: float(value) for key, value in mean_gain.items()},
            "curves": curves | {"all faces": final.curves},
        },
    )


def _targets(traits: list[str], trait: str | None) -> Indices:
    if trait is not None and trait not in traits:
        raise SocialcoreError(
            f"`finetune.trait` is {trait!r}, which the study does not have. Choose from "
            f"{', '.join(traits)}."
        )
    return np.flatnonzero([trait in (None, other) for other in traits])


def _tune_fold(tuner: FineTuner, test: Mask, result: Path) -> Any:
    if not result.exists():
        tuned = tuner.tune(np.flatnonzero(~test), result.with_suffix(".pt"))
        after = tuner.features(tuned.tail, np.arange(len(test))) @ tuned.weights + tuned.intercepts
        predictions = {"before": tuned.before.tolist(), "after": after.tolist()}
        write_json(result, predictions | {"curves": tuned.curves})
        result.with_suffix(".pt").unlink(missing_ok=True)
    return read_json(result)


def _save_layers(recipe: Recipe, state: dict[str, torch.Tensor], file: Path) -> Recipe:
    earlier = read_state(locate_weights(recipe, "tuned")) if recipe.tuned else {}
    write_state(file, earlier | state)
    checksums = (recipe.sha256 or {}) | {"tuned": file_digest(file)}
    return replace(recipe, tuned=str(file.absolute()), sha256=checksums)

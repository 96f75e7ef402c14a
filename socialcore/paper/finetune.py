"""Fine-tuning on one set of faces, with early stopping on a fifth of their people."""

import copy
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from socialcore.common.arrays import Floats, Indices
from socialcore.common.files import atomic
from socialcore.common.settings import FinetuneSettings
from socialcore.features.devices import halving
from socialcore.models.evaluation import Problem
from socialcore.models.solvers.fit import Fit
from socialcore.models.solvers.kernels import Design
from socialcore.models.solvers.paper import fit_paper
from socialcore.models.splits import hold_out
from socialcore.paper.tail import ImpressionNetwork, Tail

Checkpoint = dict[str, Any]
Loss = Callable[[Tensor, Indices, Indices], Tensor]
"""From some faces' scores, those faces and their whole batch, to their part of its loss."""


@dataclass(frozen=True)
class Tuned:
    tail: Tail
    weights: Floats
    """(features, traits) on the tuned features."""
    intercepts: Floats
    before: Floats
    """(faces, traits) predictions of all faces by the regression that the module started from."""
    choices: list[dict[str, float]]
    """For each trait."""
    curves: dict[str, list[float]]
    """Squared error in standard deviations of the ratings. Epoch 0 is before any step."""


@dataclass(frozen=True)
class FineTuner:
    problem: Problem
    """Its one design holds the features before tuning."""
    tail: Tail
    frozen: Tensor
    """The tail's input for every face."""
    targets: Indices
    """The trait columns to tune for. The others are fitted afresh on the tuned features."""
    settings: FinetuneSettings
    seed: int

    def tune(self, rows: Indices, checkpoint: Path) -> Tuned:
        """Fine-tune on the ratings of `rows` alone. A stopped call resumes from `checkpoint`."""
        train, validation = (rows[p] for p in hold_out(self.problem.people[rows], seed=self.seed))
        everyone = np.arange(len(self.frozen))
        fits = _fit_parts(self.problem, rows, validation)
        module = ImpressionNetwork(copy.deepcopy(self.tail), fits).to(self._device)
        module.pca.requires_grad_(self.settings.tune_pca)
        curves = self._train(module, train, validation, checkpoint)
        weights, intercepts = module.collapse()
        before = np.zeros(self.problem.ratings.shape)
        for columns, fit in fits:
            before[:, columns] = fit.predict(everyone)
        choices = _choices(fits)
        if len(self.targets) < len(intercepts):
            design = Design(self.features(module.tail, everyone))
            refits = _fit_parts(replace(self.problem, designs=[design]), rows, validation)
            for columns, fit in refits:
                (fresh,), offsets = fit.primal()
                other = ~np.isin(columns, self.targets)
                weights[:, columns[other]] = fresh[:, other]
                intercepts[columns[other]] = offsets[other]
            choices = _choices(refits) | {column: choices[column] for column in self.targets}
        epoch = float(np.nanargmin(curves["validation_loss"]))
        chosen = [choices[column] | {"epochs": epoch} for column in sorted(choices)]
        return Tuned(module.tail, weights, intercepts, before, chosen, curves)

    def features(self, tail: Tail, rows: Indices) -> Floats:
        return self._apply(tail, rows).numpy()

    @property
    def rate(self) -> float:
        """The learning rate. Steps on samples of tokens are averaged, and so can be longer."""
        return self.settings.rate or (4e-3 if self.tail.samples(self.frozen) else 1e-3)

    @property
    def epochs(self) -> int:
        return self.settings.epochs or (7 if self.tail.samples(self.frozen) else 10)

    @property
    def _device(self) -> torch.device:
        return next(self.tail.parameters()).device

    @torch.no_grad()
    def _apply(self, module: nn.Module, rows: Indices, tokens: Tensor | None = None) -> Tensor:
        def compute(size: int) -> Tensor:
            batches = torch.tensor(rows).split(size)
            return torch.cat([module(self._input(batch, tokens)).cpu() for batch in batches])

        return halving(compute, self.settings.batch_size)[0]

    def _input(self, rows: Tensor | Indices, tokens: Tensor | None) -> Tensor:
        frozen = self.frozen[rows]
        return (frozen if tokens is None else frozen.index_select(2, tokens)).to(self._device)

    @cached_property
    def _samples(self) -> list[tuple[Tensor, Tensor]]:
        """Each sample of tokens, with what the untuned (faces, features) lose by using it alone.

        A step runs on one sample, a quarter of the work, and adds that loss back. So only the
        change that tuning makes is estimated. Validation and testing use every token.
        """
        rows = np.arange(len(self.frozen))
        whole = torch.tensor(self.problem.designs[0].matrix)
        return [
            (tokens, (whole - self._apply(self.tail, rows, tokens)).to(self.frozen.dtype))
            for tokens in self.tail.samples(self.frozen)
        ]

    def _train(
        self, module: ImpressionNetwork, train: Indices, validation: Indices, checkpoint: Path
    ) -> dict[str, list[float]]:
        loss = self._loss(train)
        optimiser = _optimiser(module, self.rate)
        trained = {name: p for name, p in module.named_parameters() if p.requires_grad}
        state: Checkpoint = {"training_loss": [], "validation_loss": []}
        if checkpoint.exists():
            state = torch.load(checkpoint, map_location=self._device, weights_only=True)
            module.load_state_dict(state["latest"], strict=False)
            optimiser.load_state_dict(state["optimiser"])
        errors = state["validation_loss"]
        while not self._finished(errors):
            if epoch := len(errors):
                state["training_loss"].append(self._epoch(module, optimiser, loss, train, epoch))
            scores = self._apply(module, validation).to(self._device)
            error = float(loss(scores, validation, validation))
            if not errors or error < np.nanmin(errors):
                state["best"] = {name: p.detach().clone() for name, p in trained.items()}
            errors.append(error)
            state |= {"latest": trained, "optimiser": optimiser.state_dict()}
            save_checkpoint(checkpoint, state)
        module.load_state_dict(state["best"], strict=False)
        return {"training_loss": state["training_loss"], "validation_loss": errors}

    def _finished(self, errors: list[float]) -> bool:
        stale = errors and len(errors) - np.nanargmin(errors) > self.settings.patience
        return bool(stale) or len(errors) > self.epochs

    def _epoch(
        self,
        module: nn.Module,
        optimiser: torch.optim.Optimizer,
        loss: Loss,
        train: Indices,
        epoch: int,
    ) -> float:
        """Train for one epoch, and return its mean loss.

        The order depends on the epoch alone, so a resumed run takes the same steps. Steps on
        samples of tokens are noisy, so such an epoch ends at the mean of its states.
        """
        order = np.random.default_rng([self.seed, epoch]).permutation(train)
        losses = []
        trained = [p.detach() for p in module.parameters() if p.requires_grad and self._samples]
        means = [p.clone() for p in trained]
        size = self.settings.batch_size
        for step, batch in enumerate(np.array_split(order, math.ceil(len(order) / size))):
            error, size = halving(partial(self._gradient, module, loss, batch, epoch + step), size)
            optimiser.step()
            losses.append(error)
            for mean, parameter in zip(means, trained, strict=True):
                mean.lerp_(parameter, 1 / len(losses))
        for mean, parameter in zip(means, trained, strict=True):
            parameter.copy_(mean)
        return float(np.mean(losses))

    def _gradient(
        self, module: nn.Module, loss: Loss, batch: Indices, step: int, size: int
    ) -> float:
        """Accumulate the batch's gradient, `size` faces at a time, and return its loss."""
        module.zero_grad()
        tokens, lost = self._samples[step % len(self._samples)] if self._samples else (None, None)
        total = 0.0
        for rows in np.split(batch, range(size, len(batch), size)):
            correction = 0.0 if lost is None else lost[rows].to(self._device)
            error = loss(module(self._input(rows, tokens), correction), rows, batch)
            error.backward()
            total += error.item()
        return total

    def _loss(self, train: Indices) -> Loss:
        """Mean squared error over the ratings that exist, with every trait weighed alike."""
        ratings = self.problem.ratings[:, self.targets]
        spread = np.nanstd(ratings[train], axis=0)
        scale = torch.tensor(np.where(spread > 0, spread, 1), device=self._device).float()
        rated = torch.tensor(ratings, dtype=torch.float32, device=self._device)

        def loss(scores: Tensor, rows: Indices, batch: Indices) -> Tensor:
            known = rated[rows].isfinite()
            errors = (scores[:, self.targets] - rated[rows].nan_to_num()) / scale
            return (errors.square() * known).sum() / rated[batch].isfinite().sum().clamp(min=1)

        return loss


def save_checkpoint(path: Path, content: object) -> None:
    with atomic(path) as scratch, scratch.open("wb") as stream:
        torch.save(content, stream)


def _fit_parts(problem: Problem, shown: Indices, validation: Indices) -> list[tuple[Indices, Fit]]:
    """Each part's columns, and its regression on the `shown` faces, which include `validation`."""
    fits = []
    for rated, columns in problem.parts():
        rows = np.intersect1d(rated, shown)
        held = np.flatnonzero(np.isin(rows, validation))
        fits.append((columns, problem.fit(fit_paper, rows, columns, held)))
    return fits


def _choices(fits: list[tuple[Indices, Fit]]) -> dict[int, dict[str, float]]:
    return {
        column: {name: float(f"{values[index]:.6g}") for name, values in fit.choices.items()}
        for columns, fit in fits
        for index, column in enumerate(columns)
    }


def _optimiser(module: nn.Module, rate: float) -> torch.optim.Optimizer:
    """Adam, with each layer's step relative to its weights, which differ a thousandfold."""
    groups = []
    for layer in module.modules():
        if trained := [p for p in layer.parameters(recurse=False) if p.requires_grad]:
            size = trained[0].square().mean().sqrt().item()
            groups.append({"params": trained, "lr": rate * size})
    return torch.optim.Adam(groups, fused=True)

"""A network's units that weigh most in a trait's model, and pictures of what drives them.

A unit is one channel of the layer. Its picture is found by gradient ascent on the input, which is
held as a spectrum with the 1/f fall-off of photographs and shifted a little at every step. Without
those two, ascent finds only noise.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from socialcore.common.arrays import Floats, Pixels
from socialcore.common.errors import SocialcoreError
from socialcore.common.progress import batched, track
from socialcore.common.recipe import Recipe
from socialcore.common.settings import VisualisationSettings
from socialcore.features.backbone import Backbone, as_map
from socialcore.features.devices import halving
from socialcore.models.evaluation import Problem
from socialcore.models.solvers.paper import fit_paper

_LEARNING_RATE = 0.1
_JITTER = 1 / 32  # of the input's side
# Brightness and two weaker colour contrasts, as RGB: photographs vary most in the first.
_COLOURS = torch.tensor([[0.58, 0.58, 0.58], [0.25, 0.0, -0.25], [0.07, -0.14, 0.07]])
_MIN_SHARED_MAP = 6
_INPUTS = {"cpu": 1, "cuda": 32}  # in a pass


class UnitPicture(NamedTuple):
    pixels: Pixels
    start: float
    """The unit's mean response to the noise that ascent starts from."""
    end: float


def top_units(weights: Floats, channels: int, traits: Sequence[str], count: int) -> pd.DataFrame:
    """Each trait's units by the sum of their (channels × cells, traits) `weights`, top first."""
    summed = weights.reshape(channels, -1, len(traits)).sum(axis=1, dtype=float)
    rows = [
        (trait, rank, int(unit), column[unit])
        for trait, column in zip(traits, summed.T, strict=True)
        for rank, unit in enumerate(np.argsort(-column, kind="stable")[:count], start=1)
    ]
    return pd.DataFrame(rows, columns=["trait", "rank", "unit", "weight"])


def picture_units(
    problem: Problem,
    recipe: Recipe,
    traits: Sequence[str],
    settings: VisualisationSettings,
    device: str,
) -> tuple[pd.DataFrame, dict[int, Pixels]]:
    """Each trait's top units in the paper's regression on all faces, and a picture of each."""
    if recipe.kind != "network":
        raise SocialcoreError(
            f"{problem.label} has no units to draw. Set `visualisation.features` to a network."
        )
    ascent = Ascent(recipe, device)
    weights = np.zeros((ascent.width, len(traits)), np.float32)
    for rows, columns in problem.parts():
        weights[:, columns] = problem.fit(fit_paper, rows, columns).primal()[0][0][: ascent.width]
    table = top_units(weights, ascent.channels, traits, settings.units)
    drawn = ascent.draw(table["unit"].tolist(), settings.steps, settings.seed)
    table["response_to_noise"] = [drawn[unit].start for unit in table["unit"]]
    table["response"] = [drawn[unit].end for unit in table["unit"]]
    return table, {unit: picture.pixels for unit, picture in drawn.items()}


class Ascent:
    """Gradient ascent on a recipe's layer.

    Where the layer is a map, four units share a pass, each with a quarter of the input.
    """

    def __init__(self, recipe: Recipe, device: str = "auto") -> None:
        pool = recipe.pool if recipe.pool == "class" else None
        whole = replace(recipe, pool=pool, crop="frame", mirror=False, parts=None)
        self.backbone = backbone = Backbone(whole, device)
        layer = str(recipe.layer)
        if isinstance(backbone.module(layer), nn.ReLU):  # a unit that is off has no gradient
            backbone.network.set_submodule(backbone.layers.get(layer, layer), nn.Identity())
        blank = torch.zeros(1, *backbone.size, 3, device=backbone.device)
        shape = as_map(backbone.activations(backbone.preprocess(blank), [layer])[0]).shape
        self.channels = shape[1]
        self._map = (1, 1) if pool else shape[2:]
        self.width = backbone.parts(blank, recipe.all_parts[:1])[0].numel()
        self._across = 2 if min(self._map) >= _MIN_SHARED_MAP else 1
        self._inputs = _INPUTS[backbone.device.type]

    def draw(self, units: Sequence[int], steps: int, seed: int = 0) -> dict[int, UnitPicture]:
        """A picture of each distinct unit."""
        size = self._across**2 * _INPUTS[self.backbone.device.type]
        groups = list(batched(sorted(set(units)), size))
        pictures: dict[int, UnitPicture] = {}
        for group in track(groups, "Drawing units"):
            filled = group + group[-1:] * (-len(group) % self._across**2)
            pictures |= dict(zip(group, self._ascend(filled, steps, seed), strict=False))
        return pictures

    def _ascend(self, units: list[int], steps: int, seed: int) -> list[UnitPicture]:
        height, width = (side // self._across for side in self.backbone.size)
        random = torch.Generator().manual_seed(seed)
        noise = 0.01 * torch.randn(len(units), 3, height, width // 2 + 1, 2, generator=random)
        spectrum = noise.to(self.backbone.device)
        optimiser = torch.optim.Adam([spectrum], _LEARNING_RATE)
        start = self._in_passes(self._responses, _tiles(spectrum, width), units)

        def descent(shift: list[int], part: Tensor, units: list[int]) -> Tensor:
            part = part.detach().requires_grad_()
            response = self._responses(_tiles(part, width).roll(shift, (1, 2)), units).sum()
            return torch.autograd.grad(-response, part)[0]

        reach = round(_JITTER * max(self.backbone.size))
        for _ in range(steps):
            shift = torch.randint(-reach, reach + 1, (2,), generator=random).tolist()
            gradient = self._in_passes(partial(descent, shift), spectrum, units)
            # A transformer's first gradients are huge, and would shrink all of Adam's later steps.
            spectrum.grad = nn.functional.normalize(gradient.flatten(1)).view_as(gradient)
            optimiser.step()
        tiles = _tiles(spectrum, width).round()
        end = self._in_passes(self._responses, tiles, units)
        return list(map(UnitPicture, tiles.byte().cpu().numpy(), start.tolist(), end.tolist()))

    def _in_passes(
        self, work: Callable[[Tensor, list[int]], Tensor], pictures: Tensor, units: list[int]
    ) -> Tensor:
        """`work` on as many of the pictures at a time as the memory holds."""

        def compute(inputs: int) -> Tensor:
            size = inputs * self._across**2
            return torch.cat(list(map(work, pictures.split(size), batched(units, size))))

        result, self._inputs = halving(compute, self._inputs)
        return result

    def _responses(self, tiles: Tensor, units: list[int]) -> Tensor:
        """(units, height, width, 3) pictures to each unit's mean response over its own picture."""
        across = self._across
        height, width = tiles.shape[1:3]
        inputs = tiles.view(-1, across, across, height, width, 3).transpose(2, 3)
        inputs = inputs.reshape(-1, across * height, across * width, 3)
        maps = self.backbone.features(inputs).view(len(inputs), self.channels, *self._map)
        means = nn.functional.adaptive_avg_pool2d(maps, across).permute(0, 2, 3, 1)
        return means.reshape(len(units), -1)[range(len(units)), units]


def _tiles(spectrum: Tensor, width: int) -> Tensor:
    """(n, 3, height, width // 2 + 1, 2) coefficients to (n, height, width, 3) pictures on 0-255."""
    height = spectrum.shape[2]
    frequency = torch.hypot(torch.fft.fftfreq(height)[:, None], torch.fft.rfftfreq(width))
    scaled = torch.view_as_complex(spectrum) / frequency.clamp(min=2 / width).to(spectrum.device)
    planes = torch.fft.irfft2(scaled, (height, width), norm="ortho").permute(0, 2, 3, 1)
    return 255 * torch.sigmoid(planes @ _COLOURS.to(spectrum.device) / 4)

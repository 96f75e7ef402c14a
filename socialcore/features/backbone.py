"""A network as a source of layers: its own preprocessing, and a pass that stops early."""

import math
import re
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from socialcore.common.errors import SocialcoreError
from socialcore.common.recipe import Part, Recipe
from socialcore.faces.frame import CROPS, FRAME_SIZE, Face
from socialcore.features.catalogue import is_timm, network_of
from socialcore.features.devices import choose_device, fastest_dtype
from socialcore.features.loading import load_network
from socialcore.features.plain_vit import pack


class _ReachedError(Exception):
    """Ends a forward pass once the last layer wanted has answered."""


class Backbone:
    """The network of a resolved recipe. Gradients flow through every method, unless `packed`."""

    def __init__(
        self,
        recipe: Recipe,
        device: str | torch.device = "auto",
        dtype: torch.dtype | None = None,
        packed: bool = False,
    ):
        self.recipe = recipe
        self.device = choose_device(device) if isinstance(device, str) else device
        self.dtype = dtype or fastest_dtype(self.device)
        self.network = load_network(recipe)
        record = network_of(recipe.network)
        self.layers = record.layers or _timm_stages(self.network) or _blocks(self.network)
        self.layout: str | None = None
        self._interpolation = "bicubic"
        if is_timm(recipe.network):
            self.layout = getattr(self.network, "output_fmt", "NCHW")
            self._interpolation = self.network.pretrained_cfg["interpolation"]  # type: ignore[assignment,index]
        self.size = record.size if record.builder else (recipe.size or 224,) * 2
        self._mean = self._per_channel(recipe.mean or record.mean)
        self._std = self._per_channel(recipe.std or record.std)
        if packed and self.device.type == "cpu":  # first, so that no layer is copied twice
            pack(self.network, self.dtype)
        self.network.to(self.device, self.dtype, memory_format=torch.channels_last)  # type: ignore[call-overload]
        if not record.builder and not record.loader:  # our own hold nothing random
            self._require_steady()

    def _per_channel(self, shares: Sequence[float]) -> Tensor:
        return 255 * torch.tensor(shares, device=self.device).view(-1, 1, 1)

    @torch.no_grad()
    def _require_steady(self) -> None:
        """Refuse a network that fails, or whose output is random, as ViT-MAE's always is."""
        images = self.preprocess(noise_frame().to(self.device))
        layers = [part.layer for part in self.recipe.all_parts]
        try:
            passes = [self.activations(images, layers) for _ in range(2)]
        except (AssertionError, RuntimeError, ValueError) as error:
            raise SocialcoreError(
                f"{self.recipe.network} fails on an image whose `size` is {self.size[0]}: {error}"
            ) from error
        for layer, one, other in zip(layers, *passes, strict=True):
            if len(one) != 1:  # such as attention inside Swin, with a row for each window
                raise SocialcoreError(f"The layer {layer!r} does not give one output an image.")
            if one.shape != other.shape or (one - other).norm() > 1e-2 * one.norm():
                raise SocialcoreError(
                    f"{self.recipe.network} answers differently each time that it sees one image, "
                    "so its features would be random. Choose another network."
                )

    def module(self, layer: str) -> nn.Module:
        try:
            return self.network.get_submodule(self.layers.get(layer, layer))
        except AttributeError:
            raise SocialcoreError(
                f"{self.recipe.network} has no layer {layer!r}. It has {', '.join(self.layers)}."
            ) from None

    def preprocess(self, pixels: Tensor) -> Tensor:
        """Turn (n, side, side, 3) aligned frames on 0-255 into the network's (n, 3, h, w) input."""
        resized = crop_and_resize(pixels, self.recipe.crop, self.size, self._interpolation)
        images = (resized - self._mean) / self._std
        return images.to(self.dtype, memory_format=torch.channels_last)

    def activations(self, images: Tensor, layers: Sequence[str]) -> list[Tensor]:
        """Return each layer's output, from one pass that ends at the last of them."""
        outputs: dict[nn.Module, Tensor] = {}
        modules = [self.module(layer) for layer in layers]

        def keep(module: nn.Module, _: Any, output: Any) -> None:
            outputs[module] = output if isinstance(output, Tensor) else output[0]
            if len(outputs) == len(set(modules)):
                raise _ReachedError
            outputs[module] = outputs[module].clone()  # a later layer may work in place

        with ExitStack() as hooks, suppress(_ReachedError):
            for module in set(modules):
                hooks.enter_context(module.register_forward_hook(keep))
            self.network(images)
            raise SocialcoreError(f"{self.recipe.network}'s pass does not go through {layers}.")
        return [channels_first(outputs[module], self.layout) for module in modules]

    def parts(self, pixels: Tensor, parts: Sequence[Part]) -> list[Tensor]:
        """Return each part's (n, features) for (n, side, side, 3) frames, from one pass a view."""
        images = self.preprocess(pixels)
        views = [images, images.flip(3)] if self.recipe.mirror else [images]
        passes = [self.activations(view, [part.layer for part in parts]) for view in views]
        return [
            torch.stack([self._pool(output, part) for output in outputs]).mean(0)
            for part, *outputs in zip(parts, *passes, strict=True)
        ]

    def _pool(self, output: Tensor, part: Part) -> Tensor:
        if part.pool == "head":
            tokens = _cut(as_map(output), part).flatten(2).transpose(1, 2)
            output = self.module("head")(self.module("post_layernorm")(tokens))
            part = replace(part, region=None)
        return pool(output, part)

    def features(self, pixels: Tensor) -> Tensor:
        """Return the recipe's (n, features), in float32."""
        return torch.cat(self.parts(pixels, self.recipe.all_parts), dim=1)


def noise_frame() -> Tensor:
    """Return a (1, side, side, 3) frame of noise on 0-255, the same each time."""
    seeded = torch.Generator().manual_seed(0)
    return 255 * torch.rand(1, FRAME_SIZE, FRAME_SIZE, 3, generator=seeded)


def stack_frames(faces: Sequence[Face], pad: str | None = None) -> Tensor:
    """Return the (n, side, side, 3) aligned frames, padded as a recipe's `pad` says."""
    frames = [face.padded if pad == "flat" else face.pixels for face in faces]
    return torch.from_numpy(np.stack(frames))


def crop_and_resize(
    pixels: Tensor, crop: str, size: tuple[int, int], interpolation: str = "bicubic"
) -> Tensor:
    """Turn (n, side, side, 3) aligned frames into (n, 3, height, width), still on 0-255."""
    images = pixels[:, *CROPS[crop]].permute(0, 3, 1, 2).float()
    if images.shape[2:] == size:
        return images
    return functional.interpolate(images, size, mode=interpolation, antialias=True)


def channels_first(output: Tensor, layout: str | None) -> Tensor:
    """Return a timm layer's map as (n, channels, side, side). Other networks have no `layout`.

    One network can hold maps of both orders, so its `layout` decides only where the shape cannot.
    """
    if not layout or output.ndim != 4 or output.shape[1] != output.shape[2]:
        return output
    is_last = output.shape[2] != output.shape[3] or layout == "NHWC"
    return output.permute(0, 3, 1, 2) if is_last else output


def as_map(activation: Tensor) -> Tensor:
    """Return a layer's output as (n, channels, height, width), without class or register tokens."""
    if activation.ndim == 2:
        return activation[:, :, None, None]
    if activation.ndim == 3:
        side = math.isqrt(activation.shape[1])
        return torch.unflatten(activation[:, -side * side :], 1, (side, side)).permute(0, 3, 1, 2)
    return activation


def _cut(grid: Tensor, part: Part) -> Tensor:
    if not part.region:
        return grid
    left, top, right, bottom = np.rint(part.region * np.tile(grid.shape[:1:-1], 2)).astype(int)
    return grid[:, :, top : max(bottom, top + 1), left : max(right, left + 1)]


def pool(activation: Tensor, part: Part) -> Tensor:
    """Pool a layer's output to (n, channels × height × width), in that order."""
    if (cells := part.pool) == "class":
        if activation.ndim != 3 or math.isqrt(activation.shape[1]) ** 2 == activation.shape[1]:
            raise SocialcoreError("This layer has no class token. Set `pool` to a number of cells.")
        activation = activation[:, 0]
    grid = _cut(as_map(activation), part).float()
    if part.layer_norm:
        grid = functional.layer_norm(grid.permute(0, 2, 3, 1), grid.shape[1:2]).permute(0, 3, 1, 2)
    if isinstance(cells, int) and max(grid.shape[2:]) > cells:
        height, width = grid.shape[2:]
        grid = grid.cpu() if grid.is_mps else grid  # which pools only by whole factors
        grid = functional.adaptive_avg_pool2d(grid, (min(cells, height), min(cells, width)))
    return part.scale * grid.flatten(1).to(activation.device)


def _timm_stages(network: nn.Module) -> dict[str, str]:
    """Return the layers that timm takes features from. Its `blocks.0` is our `block1`."""
    listed = {stage["module"] for stage in getattr(network, "feature_info", [])}
    stages = {}
    for path, _ in network.named_modules():  # a few networks list modules that they do not have
        if path and path in listed:
            block = re.fullmatch(r"blocks\.(\d+)", path)
            stages[f"block{int(block[1]) + 1}" if block else path] = path
    return stages


def _blocks(network: nn.Module) -> dict[str, str]:
    """Name a hub model's blocks: the items of the module list that holds most of its weights."""
    lists = {n: m for n, m in network.named_modules() if isinstance(m, nn.ModuleList)}
    if not lists:
        return {name: name for name, _ in network.named_children()}
    main = max(lists, key=lambda name: sum(p.numel() for p in lists[name].parameters()))
    return {f"block{index + 1}": f"{main}.{index}" for index in range(len(lists[main]))}

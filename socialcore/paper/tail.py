"""The module that is fine-tuned: a network's last layers, then PCA and ridge weights.

The network is cut in two. The frozen layers' output is computed once, and only the tail is tuned.
"""

import copy
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, TypeVar

import numpy as np
import torch
from scipy.linalg import block_diag
from torch import Tensor, nn
from torch.func import functional_call

from socialcore.common.arrays import Floats, Indices
from socialcore.common.errors import SocialcoreError
from socialcore.common.progress import batched
from socialcore.faces.frame import FRAME_SIZE, Face
from socialcore.features.backbone import Backbone, channels_first, pool, stack_frames
from socialcore.features.catalogue import network_of
from socialcore.features.devices import halving
from socialcore.features.network import BATCH_SIZES
from socialcore.models.solvers.fit import Fit

T = TypeVar("T")


class Tail(nn.Module):
    """From the frozen layers' output to the recipe's features.

    It keeps float32 weights for the optimiser, and computes in its input's type, as scoring does.
    """

    def __init__(self, backbone: Backbone, layers: int) -> None:
        """A copy of a float32 backbone's last `layers` layers or blocks, up to the recipe's."""
        super().__init__()
        self.recipe = backbone.recipe
        self._layout = backbone.layout
        self.paths = _tail_paths(backbone, layers)
        modules = (backbone.network.get_submodule(path) for path in self.paths)
        self.parts = nn.ModuleList(map(copy.deepcopy, modules)).requires_grad_(True)
        probe = torch.linspace(0, 255, FRAME_SIZE**2 * 3, device=backbone.device)
        pixels = probe.view(1, FRAME_SIZE, FRAME_SIZE, 3)
        with torch.no_grad():
            self._arguments = [_calls(backbone, path, pixels)[0][1:] for path in self.paths]
            whole = backbone.features(pixels)
            cut = self(frozen_output(backbone, self, pixels))
        self.width = whole.shape[1]
        if whole.shape != cut.shape or (whole - cut).norm() > 1e-2 * whole.norm():
            raise SocialcoreError(
                f"{self.recipe.network} cannot be cut before {self.paths[0]}, since its layers do "
                "not simply follow one another. Lower `finetune.layers`, or tune another network."
            )

    def forward(self, frozen: Tensor) -> Tensor:
        """(faces, views, ...) to (faces, features) in float32."""
        x = frozen.flatten(0, 1)
        x = x.contiguous(memory_format=torch.channels_last) if x.ndim == 4 else x
        arguments = _cast(self._arguments, x.dtype)  # such as DINOv3's rotary tables
        for part, (args, kwargs) in zip(self.parts, arguments, strict=True):
            x = x.flatten(1) if isinstance(part, nn.Linear) else x
            state = _cast(part.state_dict(keep_vars=True), x.dtype)
            output = functional_call(part, state, (x, *args), kwargs)
            x = output if isinstance(output, Tensor) else output[0]
        features = pool(channels_first(x, self._layout), self.recipe.all_parts[0])
        return features.reshape(*frozen.shape[:2], -1).mean(1)

    def samples(self, frozen: Tensor) -> list[Tensor]:
        """Sets of tokens that each have one of every pooled cell's, and between them have all.

        Empty unless the blocks are our own, which are known to take any number of tokens.
        """
        tokens = torch.arange(frozen.shape[2])
        side = math.isqrt(len(tokens))
        plain_blocks = network_of(self.recipe.network).loader and frozen.ndim == 4
        if not plain_blocks or self.recipe.pool != side / 2:
            return []
        others = tokens[: -side * side]
        grid = tokens[-side * side :].view(side, side)
        return [torch.cat([others, grid[y::2, x::2].flatten()]) for y in (0, 1) for x in (0, 1)]

    def network_state(self, dtype: torch.dtype) -> dict[str, Tensor]:
        """The weights under their names in the whole network, as they were computed with."""
        return {
            f"{path}.{name}": tensor
            for path, part in zip(self.paths, self.parts, strict=True)
            for name, tensor in _cast(part.state_dict(), dtype).items()
        }


def frozen_output(backbone: Backbone, tail: Tail, pixels: Tensor) -> Tensor:
    """The tail's (faces, views, ...) input. A recipe with `mirror` has two views."""
    return torch.stack([call[0] for call in _calls(backbone, tail.paths[0], pixels)], dim=1)


@torch.no_grad()
def frozen_outputs(backbone: Backbone, tail: Tail, faces: Iterable[Face]) -> Tensor:
    """The tail's input for every face, on the CPU."""

    def compute(pixels: Tensor) -> Tensor:
        return frozen_output(backbone, tail, pixels).cpu()

    return torch.cat(list(in_batches(compute, backbone, faces, BATCH_SIZES[backbone.device.type])))


def in_batches(
    work: Callable[[Tensor], T], backbone: Backbone, faces: Iterable[Face], size: int
) -> Iterator[T]:
    """`work` of each batch of frames on the backbone's device. Batches shrink to fit its memory."""

    def compute(pixels: Tensor, size: int) -> list[T]:
        return [work(part.to(backbone.device)) for part in pixels.split(size)]

    for batch in batched(faces, size):
        results, size = halving(partial(compute, stack_frames(batch, backbone.recipe.pad)), size)
        yield from results


def _calls(backbone: Backbone, path: str, pixels: Tensor) -> list[tuple[Tensor, Any, Any]]:
    """A module's input and further arguments, in each of the recipe's passes."""
    calls = []

    def keep(_: nn.Module, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        calls.append((args[0].clone(), args[1:], kwargs))

    with backbone.network.get_submodule(path).register_forward_pre_hook(keep, with_kwargs=True):
        backbone.features(pixels)
    return calls


def _tail_paths(backbone: Backbone, layers: int) -> list[str]:
    """The modules up to the recipe's layer, back as far as to hold `layers` that have weights."""
    named = backbone.layers.values()
    layer = str(backbone.recipe.layer)
    last = backbone.layers.get(layer, layer)
    if last not in named:
        raise SocialcoreError(
            f"To be fine-tuned, {layer!r} must be one of {list(backbone.layers)}."
        )
    parents = {path.rpartition(".")[0] for path in named}
    modules = dict(backbone.network.named_modules())
    chain = [path for path in modules if path and path.rpartition(".")[0] in parents]
    chain = chain[: chain.index(last) + 1]
    weighted = [path for path in chain if next(modules[path].parameters(), None) is not None]
    return chain[chain.index(weighted[-layers:][0]) :]


def _cast(value: Any, dtype: torch.dtype) -> Any:
    """The value with every floating-point tensor in it, at any depth, as `dtype`."""
    if isinstance(value, dict):
        return {name: _cast(item, dtype) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return tuple(_cast(item, dtype) for item in value)
    return value.to(dtype) if isinstance(value, Tensor) and value.is_floating_point() else value


class ImpressionNetwork(nn.Module):
    """A network's tail, PCA and ridge as one module, which starts as the paper's regression."""

    def __init__(self, tail: Tail, fits: Sequence[tuple[Indices, Fit]]) -> None:
        """`fits` has the columns and the fit of each group of traits rated on the same faces."""
        super().__init__()
        self.tail = tail
        centre = fits[0][1].kernels[0].centre
        projections, offsets, blocks = zip(*(_factorise(fit) for _, fit in fits), strict=True)
        by_trait = np.concatenate([columns for columns, _ in fits]).argsort()
        means = np.concatenate([fit.means for _, fit in fits])
        projection = np.hstack(projections)
        self.centre = nn.Buffer(torch.tensor(centre, dtype=torch.float32))
        self.pca = _linear(projection, np.concatenate(offsets) + centre @ projection)
        self.ridge = _linear(block_diag(*blocks)[:, by_trait], means[by_trait])

    def forward(self, frozen: Tensor, correction: Tensor | float = 0.0) -> Tensor:
        """The frozen layers' output to (faces, traits). `correction` is added to the features."""
        scores: Tensor = self.ridge(self.pca(self.tail(frozen) + correction - self.centre))
        return scores

    @torch.no_grad()
    def collapse(self) -> tuple[Floats, Floats]:
        """The two linear layers as one: (features, traits) weights and (traits,) intercepts."""
        weights = (self.ridge.weight @ self.pca.weight).T.double()
        intercepts = self.ridge(self.pca.bias) - self.centre.double() @ weights
        return weights.cpu().numpy(), intercepts.cpu().numpy()


def _factorise(fit: Fit) -> tuple[Floats, Floats, Floats]:
    """Whitened PCA's (features, k) weights and (k,) offsets, and ridge's (k, traits) weights."""
    (kernel,) = fit.kernels
    (dual,) = fit.duals
    values, vectors, _ = kernel.decompose(int(fit.choices["components"].max()))
    whitening = math.sqrt(len(kernel.train) - 1) / values
    return *kernel.primal(vectors * whitening), vectors.T @ dual / whitening[:, None]


def _linear(weights: Floats, bias: Floats) -> nn.Linear:
    layer = nn.Linear(*weights.shape, device="meta")  # type: ignore[misc]
    layer.weight = nn.Parameter(torch.tensor(weights.T, dtype=torch.float32).contiguous())
    layer.bias = nn.Parameter(torch.tensor(bias, dtype=torch.float32))
    return layer

"""What the two networks that are trained from scratch share: inputs, augmentation and the loop."""

import copy
import math
import pkgutil
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from socialcore.common.arrays import Indices
from socialcore.common.progress import track
from socialcore.faces.frame import FRAME_SIZE, Face
from socialcore.features.backbone import crop_and_resize, stack_frames
from socialcore.features.catalogue import IMAGENET_MEAN, IMAGENET_STD, NETWORKS
from socialcore.models.splits import Split

_CHECKS = 20  # of the validation faces, in the course of training


@dataclass(frozen=True)
class Trained:
    network: nn.Module
    split: Split
    scores: dict[str, float]
    """On the test people, who take no part in training or in choosing its best state."""
    curves: dict[str, list[float]]


def new_network(name: str, seed: int) -> nn.Module:
    torch.manual_seed(seed)
    network: nn.Module = pkgutil.resolve_name(str(NETWORKS[name].builder))()
    return network.to(memory_format=torch.channels_last)  # type: ignore[call-overload,no-any-return]


def as_inputs(faces: Iterable[Face], name: str, crop: str) -> tuple[Tensor, Tensor]:
    """(n, 3, height, width) on 0-1, and (n, 68, 2) landmarks.

    The landmarks are in the whole frame, which runs from -1 to 1.
    """
    images, landmarks, size = [], [], NETWORKS[name].size
    for face in faces:
        images.append(crop_and_resize(stack_frames([face]), crop, size) / 255)
        landmarks.append((2 * face.landmarks + 1) / FRAME_SIZE - 1)
    return torch.cat(images), torch.tensor(np.stack(landmarks), dtype=torch.float32)


def forward(network: nn.Module, images: Tensor) -> Tensor:
    """Run the network on images with values from 0 to 1. The result is on the images' device."""
    mean, std = (images.new_tensor(v).view(3, 1, 1) for v in (IMAGENET_MEAN, IMAGENET_STD))
    device = next(network.parameters()).device
    batches = ((images - mean) / std).to(device, memory_format=torch.channels_last).split(256)
    return torch.cat([network(batch) for batch in batches]).to(images.device)


def augment(images: Tensor, strength: float, rng: np.random.Generator) -> tuple[Tensor, Tensor]:
    """Randomly mirrored, moved and relit images, and the (n, 2, 3) moves of their points.

    At strength 1: up to 20° of rotation, 20% of scale, and a shift of 8% of the side.
    """

    def uniform(*shape: int) -> Tensor:
        return torch.tensor(rng.uniform(-1, 1, (len(images), *shape)), dtype=torch.float32)

    angle, scale = strength * math.radians(20) * uniform(), 1 + strength * 0.2 * uniform()
    cos, sin, mirror = scale * angle.cos(), scale * angle.sin(), uniform().sign()
    linear = torch.stack([mirror * cos, -sin, mirror * sin, cos], dim=1).view(-1, 2, 2)
    shift, back = strength * 0.16 * uniform(2, 1), torch.linalg.inv(linear)
    grid = functional.affine_grid(torch.cat([back, -back @ shift], 2), list(images.shape), False)
    moved = functional.grid_sample(images, grid, padding_mode="border", align_corners=False)
    gain = (1 + 0.25 * uniform(1, 1, 1)) * (1 + 0.08 * uniform(3, 1, 1))
    return (moved * gain + 0.08 * uniform(1, 1, 1)).clamp(0, 1), torch.cat([linear, shift], 2)


def train(
    network: nn.Module,
    batch_loss: Callable[[], Tensor],
    validation_error: Callable[[], float],
    steps: int,
    label: str,
) -> dict[str, list[float]]:
    """Leave the network in its state with the lowest validation error, and return the curves."""
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    checks = set(np.linspace(0, steps, _CHECKS + 1).round().astype(int).tolist())
    curves: dict[str, list[float]] = {"step": [], "training_loss": [], "validation_error": []}
    losses, best = [], network.state_dict()
    for step in track(range(1, steps + 1), label):
        warm, cool = min(1, 10 * step / steps), (1 + math.cos(math.pi * (step - 1) / steps)) / 2
        optimiser.param_groups[0]["lr"] = 3e-3 * warm * cool
        network.train().zero_grad()
        loss = batch_loss()
        loss.backward()
        optimiser.step()
        losses.append(loss.item())
        if step in checks:
            network.eval()
            with torch.no_grad():
                error = validation_error()
            if error <= min(curves["validation_error"], default=error):
                best = copy.deepcopy(network.state_dict())
            curves["step"].append(step)
            curves["training_loss"].append(float(np.mean(losses)))
            curves["validation_error"].append(error)
            losses = []
    network.load_state_dict(best)
    network.eval().requires_grad_(False)
    return curves


def photos_by_person(people: Indices, rows: Indices) -> list[Indices]:
    return [rows[people[rows] == person] for person in np.unique(people[rows])]


def summarise_training(trained: Trained, people: Indices, steps: int, seed: int) -> dict[str, Any]:
    sizes = {"steps": steps, "seed": seed}
    for part, used in trained.split._asdict().items():
        sizes |= {f"{part}_people": len(set(people[used])), f"{part}_photos": len(used)}
    return {"sizes": sizes, "scores": trained.scores, "curves": trained.curves}

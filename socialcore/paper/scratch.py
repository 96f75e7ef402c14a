"""Training the paper's two small networks from scratch.

The Siamese network learns whether two photos show one person. The VGG-style landmark network
learns dlib's landmarks, so its labels are model-labelled.
"""

import copy
import math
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
from socialcore.faces.warp import MIRROR
from socialcore.features.backbone import crop_and_resize, stack_frames
from socialcore.features.catalogue import (
    IMAGENET_MEAN,
    IMAGENET_STD,
    NETWORKS,
    landmark_net,
    siamese,
)
from socialcore.models.splits import Split, repeated_splits

_CHECKS = 20  # of the validation faces, in the course of training
_PEOPLE_A_BATCH = 16
_PHOTOS_A_PERSON = 4
_MARGIN = 4.0  # about how far apart the untrained Siamese network puts two faces
_LANDMARK_BATCH = 32
_COPIES = 4  # augmented copies of each held-out face


@dataclass(frozen=True)
class Trained:
    network: nn.Module
    split: Split
    scores: dict[str, float]
    """On the test people, who take no part in training or in choosing its best state."""
    curves: dict[str, list[float]]


def new_network(name: str, seed: int) -> nn.Module:
    """Return "siamese" or "landmark_net", with random weights."""
    torch.manual_seed(seed)
    network = {"siamese": siamese, "landmark_net": landmark_net}[name]()
    return network.to(memory_format=torch.channels_last)  # type: ignore[call-overload,no-any-return]


def as_inputs(faces: Iterable[Face], name: str, crop: str) -> tuple[Tensor, Tensor]:
    """(n, 3, height, width) on 0-1, and (n, 68, 2) landmarks.

    The landmarks are in the whole frame, which runs from -1 to 1.
    """
    images = []
    landmarks = []
    for face in faces:
        images.append(crop_and_resize(stack_frames([face]), crop, NETWORKS[name].size) / 255)
        landmarks.append((2 * face.landmarks + 1) / FRAME_SIZE - 1)
    return torch.cat(images), torch.tensor(np.stack(landmarks), dtype=torch.float32)


def forward(network: nn.Module, images: Tensor) -> Tensor:
    """Run the network on images with values from 0 to 1. The result is on the images' device."""
    mean, std = (images.new_tensor(v).view(3, 1, 1) for v in (IMAGENET_MEAN, IMAGENET_STD))
    device = next(network.parameters()).device
    batches = ((images - mean) / std).to(device, memory_format=torch.channels_last).split(256)
    return torch.cat([network(batch) for batch in batches]).to(images.device)


def augment(
    images: Tensor, strength: float, rng: np.random.Generator
) -> tuple[Tensor, Tensor, Tensor]:
    """Randomly mirrored, moved and relit images, and the move: (n, 2, 2) linear, (n, 2, 1) shift.

    At strength 1: up to 20° of rotation, 20% of scale, and a shift of 8% of the side.
    """

    def uniform(*shape: int) -> Tensor:
        return torch.tensor(rng.uniform(-1, 1, (len(images), *shape)), dtype=torch.float32)

    angle = strength * math.radians(20) * uniform()
    scale = 1 + strength * 0.2 * uniform()
    cos = scale * angle.cos()
    sin = scale * angle.sin()
    mirror = uniform().sign()
    linear = torch.stack([mirror * cos, -sin, mirror * sin, cos], dim=1).view(-1, 2, 2)
    shift = strength * 0.16 * uniform(2, 1)
    back = torch.linalg.inv(linear)
    grid = functional.affine_grid(torch.cat([back, -back @ shift], 2), list(images.shape), False)
    moved = functional.grid_sample(images, grid, padding_mode="border", align_corners=False)
    gain = (1 + 0.25 * uniform(1, 1, 1)) * (1 + 0.08 * uniform(3, 1, 1))
    return (moved * gain + 0.08 * uniform(1, 1, 1)).clamp(0, 1), linear, shift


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
    losses = []
    best = network.state_dict()
    for step in track(range(1, steps + 1), label):
        warm_up = min(1, 10 * step / steps)
        decay = (1 + math.cos(math.pi * (step - 1) / steps)) / 2
        optimiser.param_groups[0]["lr"] = 3e-3 * warm_up * decay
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


def summarise_training(trained: Trained, people: Indices, steps: int, seed: int) -> dict[str, Any]:
    """Return a training's `sizes`, `scores` and `curves`, as values that JSON can hold."""
    sizes = {"steps": steps, "seed": seed}
    for part, used in trained.split._asdict().items():
        sizes |= {f"{part}_people": len(set(people[used])), f"{part}_photos": len(used)}
    return {"sizes": sizes, "scores": trained.scores, "curves": trained.curves}


def train_siamese(
    faces: Iterable[Face], people: Indices, steps: int, seed: int, device: torch.device
) -> Trained:
    """Return the Siamese network, trained on people who have at least two faces each."""
    images, _ = as_inputs(faces, "siamese", "tight")
    split = next(repeated_splits(people, 1, seed))
    rng = np.random.default_rng(seed)
    network = new_network("siamese", seed).to(device)
    trainees = people[split.train]
    photos = [split.train[trainees == person] for person in np.unique(trainees)]

    def batch_loss() -> Tensor:
        chosen = rng.permutation(len(photos))[:_PEOPLE_A_BATCH]
        rows = np.concatenate([rng.permutation(photos[i])[:_PHOTOS_A_PERSON] for i in chosen])
        return contrastive_loss(forward(network, augment(images[rows], 0.3, rng)[0]), people[rows])

    def auc(rows: Indices) -> float:
        return verification_auc(forward(network, images[rows]), people[rows])

    curves = train(network, batch_loss, lambda: 1 - auc(split.validation), steps, "Siamese network")
    pixels = verification_auc(images[split.test].flatten(1), people[split.test])
    return Trained(network, split, {"auc": auc(split.test), "pixels_auc": pixels}, curves)


def contrastive_loss(embeddings: Tensor, people: Indices) -> Tensor:
    """Hadsell, Chopra and LeCun's (2006) loss, with same and different pairs weighed alike."""
    distances = torch.pdist(embeddings)
    same = _same_person(people)
    return distances[same].square().mean() + (_MARGIN - distances[~same]).relu().square().mean()


def verification_auc(embeddings: Tensor, people: Indices) -> float:
    """The chance that two photos of one person lie closer than two photos of two people."""
    from sklearn.metrics import roc_auc_score

    return float(roc_auc_score(_same_person(people).numpy(), -torch.pdist(embeddings).numpy()))


def _same_person(people: Indices) -> Tensor:
    """Whether each pair, in the order of `torch.pdist`, shows one person."""
    first, second = np.triu_indices(len(people), 1)
    return torch.tensor(people[first] == people[second])


def train_landmarks(
    faces: Iterable[Face], people: Indices, steps: int, seed: int, device: torch.device
) -> Trained:
    """Return the landmark network, trained to place the faces' own landmarks."""
    images, shapes = as_inputs(faces, "landmark_net", "frame")
    split = next(repeated_splits(people, 1, seed))
    rng = np.random.default_rng(seed)
    network = new_network("landmark_net", seed)
    mean_shape = shapes[split.train].mean(0)
    with torch.no_grad():  # it starts by answering the mean shape
        network.get_parameter("landmarks.weight").zero_()
        network.get_parameter("landmarks.bias").copy_(mean_shape.flatten())
    network.to(device)

    def errors(inputs: Tensor, labels: Tensor) -> Tensor:
        return landmark_error(forward(network, inputs).view(-1, 68, 2), labels)

    def augmented(rows: Indices) -> tuple[Tensor, Tensor]:
        return augment_labelled(images[rows], shapes[rows], rng)

    validation, test = (augmented(rows.repeat(_COPIES)) for rows in (split.validation, split.test))
    curves = train(
        network,
        lambda: errors(*augmented(rng.choice(split.train, _LANDMARK_BATCH))),
        lambda: float(errors(*validation)),
        steps,
        "Landmark network",
    )
    aligned = images[split.test], shapes[split.test]
    augmented_mean = augmented(split.train)[1].mean(0)
    scores = {
        "error": errors(*test),
        "mean_shape_error": landmark_error(augmented_mean, test[1]),
        "aligned_error": errors(*aligned),
        "aligned_mean_shape_error": landmark_error(mean_shape, aligned[1]),
    }
    return Trained(network, split, {name: float(s) for name, s in scores.items()}, curves)


def augment_labelled(
    images: Tensor, shapes: Tensor, rng: np.random.Generator
) -> tuple[Tensor, Tensor]:
    """Augmented images, and their (n, 68, 2) landmarks moved with them."""
    images, linear, shift = augment(images, 1.0, rng)
    moved = shapes @ linear.mT + shift.mT
    mirrored = torch.linalg.det(linear)[:, None, None] < 0
    return images, torch.where(mirrored, moved[:, MIRROR], moved)


def landmark_error(answers: Tensor, labels: Tensor) -> Tensor:
    """The mean distance from the labels, as a share of that between the outer eye corners."""
    eyes = torch.linalg.vector_norm(labels[:, 36] - labels[:, 45], dim=1, keepdim=True)
    error: Tensor = (torch.linalg.vector_norm(answers - labels, dim=2) / eyes).mean()
    return error

"""Training the VGG-style landmark network. Its labels are dlib's: model-labelled."""

from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor

from socialcore.common.arrays import Indices
from socialcore.faces.frame import Face
from socialcore.faces.warp import MIRROR
from socialcore.models.splits import repeated_splits
from socialcore.paper.scratch import Trained, as_inputs, augment, forward, new_network, train

_BATCH = 32
_COPIES = 4  # augmented copies of each held-out face


def train_landmarks(
    faces: Iterable[Face], people: Indices, steps: int, seed: int, device: torch.device
) -> Trained:
    images, shapes = as_inputs(faces, "landmark_net", "frame")
    split, rng = next(repeated_splits(people, 1, seed)), np.random.default_rng(seed)
    network, mean_shape = new_network("landmark_net", seed), shapes[split.train].mean(0)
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
        lambda: errors(*augmented(rng.choice(split.train, _BATCH))),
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
    images, moves = augment(images, 1.0, rng)
    linear, shift = moves[:, :, :2], moves[:, None, :, 2]
    moved = shapes @ linear.mT + shift
    mirrored = torch.linalg.det(linear)[:, None, None] < 0
    return images, torch.where(mirrored, moved[:, MIRROR], moved)


def landmark_error(answers: Tensor, labels: Tensor) -> Tensor:
    """The mean distance from the labels, as a share of that between the outer eye corners."""
    eyes = torch.linalg.vector_norm(labels[:, 36] - labels[:, 45], dim=1, keepdim=True)
    error: Tensor = (torch.linalg.vector_norm(answers - labels, dim=2) / eyes).mean()
    return error

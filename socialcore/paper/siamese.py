"""Training the shallow Siamese network to tell whether two photos show one person."""

from collections.abc import Iterable

import numpy as np
import torch
from sklearn.metrics import roc_auc_score
from torch import Tensor

from socialcore.common.arrays import Indices
from socialcore.faces.frame import Face
from socialcore.models.splits import repeated_splits
from socialcore.paper.scratch import (
    Trained,
    as_inputs,
    augment,
    forward,
    new_network,
    photos_by_person,
    train,
)

_PEOPLE, _PHOTOS = 16, 4  # in a batch
_MARGIN = 4.0  # about how far apart the untrained network puts two faces


def train_siamese(
    faces: Iterable[Face], people: Indices, steps: int, seed: int, device: torch.device
) -> Trained:
    """Train the Siamese network on people who have at least two faces each."""
    images, _ = as_inputs(faces, "siamese", "tight")
    split, rng = next(repeated_splits(people, 1, seed)), np.random.default_rng(seed)
    network, own = new_network("siamese", seed).to(device), photos_by_person(people, split.train)

    def batch_loss() -> Tensor:
        chosen = rng.permutation(len(own))[:_PEOPLE]
        rows = np.concatenate([rng.permutation(own[person])[:_PHOTOS] for person in chosen])
        return contrastive_loss(forward(network, augment(images[rows], 0.3, rng)[0]), people[rows])

    def auc(rows: Indices) -> float:
        return verification_auc(forward(network, images[rows]), people[rows])

    curves = train(network, batch_loss, lambda: 1 - auc(split.validation), steps, "Siamese network")
    pixels = verification_auc(images[split.test].flatten(1), people[split.test])
    return Trained(network, split, {"auc": auc(split.test), "pixels_auc": pixels}, curves)


def contrastive_loss(embeddings: Tensor, people: Indices) -> Tensor:
    """Hadsell, Chopra and LeCun's (2006) loss, with same and different pairs weighed alike."""
    distances, same = torch.pdist(embeddings), _same_person(people)
    return distances[same].square().mean() + (_MARGIN - distances[~same]).relu().square().mean()


def verification_auc(embeddings: Tensor, people: Indices) -> float:
    """The chance that two photos of one person lie closer than two photos of two people."""
    return float(roc_auc_score(_same_person(people).numpy(), -torch.pdist(embeddings).numpy()))


def _same_person(people: Indices) -> Tensor:
    """Whether each pair, in the order of `torch.pdist`, shows one person."""
    first, second = np.triu_indices(len(people), 1)
    return torch.tensor(people[first] == people[second])

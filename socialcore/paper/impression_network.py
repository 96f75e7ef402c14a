"""The paper's fine-tuning module: a network, then the PCA weights, then the ridge weights."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from socialcore.common.arrays import Floats, Indices
from socialcore.models.solvers.fit import Fit
from socialcore.paper.tail import Tail


class ImpressionNetwork(nn.Module):
    """A network's tail, PCA and ridge as one module, which starts as the paper's regression."""

    def __init__(self, tail: Tail, fits: Sequence[tuple[Indices, Fit]]) -> None:
        """`fits` has the columns and the fit of each group of traits rated on the same faces."""
        super().__init__()
        self.tail = tail
        centre = fits[0][1].kernels[0].centre
        projections, offsets, blocks = zip(*(_factorise(fit) for _, fit in fits), strict=True)
        count = sum(len(columns) for columns, _ in fits)
        ridge, means = [np.zeros((len(block), count)) for block in blocks], np.zeros(count)
        for (columns, fit), rows, block in zip(fits, ridge, blocks, strict=True):
            rows[:, columns], means[columns] = block, fit.means
        projection = np.hstack(projections)
        self.centre = nn.Buffer(torch.tensor(centre, dtype=torch.float32))
        self.pca = _linear(projection, np.concatenate(offsets) + centre @ projection)
        self.ridge = _linear(np.vstack(ridge), means)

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
    (kernel,), (dual,) = fit.kernels, fit.duals
    values, vectors, _ = kernel.decompose(int(fit.choices["components"].max()))
    whitening = math.sqrt(len(kernel.train) - 1) / values
    return *kernel.primal(vectors * whitening), vectors.T @ dual / whitening[:, None]


def _linear(weights: Floats, bias: Floats) -> nn.Linear:
    layer = nn.Linear(*weights.shape, device="meta")  # type: ignore[misc]
    layer.weight = nn.Parameter(torch.tensor(weights.T, dtype=torch.float32).contiguous())
    layer.bias = nn.Parameter(torch.tensor(bias, dtype=torch.float32))
    return layer

"""3 × 3 convolutions with a quarter of the multiplications, for a CPU without bfloat16.

Winograd's F(4 × 4, 3 × 3), as Lavin and Gray (2016) apply it: a 6 × 6 tile `d` and a filter `g`
give the 4 × 4 outputs `A' [(G g G') ⊙ (B' d B)] A`. Summed over channels, the elementwise product
is 36 matrix products. The transforms amplify rounding, so this is for float32 alone.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

_MIN_CHANNELS = 128  # with fewer, moving the tiles costs more than it saves


def _evaluation(terms: int) -> Tensor:
    """From a polynomial's coefficients to its values at 0, ±1, ±2 and infinity."""
    points = torch.tensor([0, 1, -1, 2, -2], dtype=torch.float64)
    return torch.cat([torch.vander(points, terms, increasing=True), torch.eye(terms)[-1:]])


def _along_both_axes(matrix: Tensor) -> Tensor:
    return torch.kron(matrix.contiguous(), matrix.contiguous()).float()


_FILTER = _along_both_axes(_evaluation(3))
_INPUT = _along_both_axes(_evaluation(6).inverse().T)
_OUTPUT = _along_both_axes(_evaluation(4).T)


class Winograd(nn.Module):
    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        super().__init__()
        filters = weight.permute(2, 3, 1, 0)
        self.filters = (_FILTER @ filters.reshape(9, -1)).view(36, *filters.shape[2:])
        self.bias = bias

    def forward(self, maps: Tensor) -> Tensor:
        faces, channels, height, width = maps.shape
        margins = (0, 0, 1, 1 + -width % 4, 1, 1 + -height % 4)
        tiles = functional.pad(maps.permute(0, 2, 3, 1), margins).unfold(1, 6, 4).unfold(2, 6, 4)
        rows, columns = tiles.shape[1:3]
        spread = _INPUT @ tiles.permute(4, 5, 0, 1, 2, 3).reshape(36, -1)
        products = spread.view(36, -1, channels) @ self.filters
        outputs = (_OUTPUT @ products.view(36, -1)).view(4, 4, faces, rows, columns, -1)
        joined = outputs.permute(2, 3, 0, 4, 1, 5).reshape(faces, 4 * rows, 4 * columns, -1)
        return (joined[:, :height, :width] + self.bias).permute(0, 3, 1, 2)


def use_winograd(network: nn.Module) -> None:
    """Replace the convolutions that gain by it. The network can then no longer be trained."""
    for name, layer in list(network.named_modules()):
        if (
            type(layer) is nn.Conv2d
            and (layer.kernel_size, layer.padding) == ((3, 3), (1, 1))
            and (layer.stride, layer.dilation, layer.groups) == ((1, 1), (1, 1), 1)
            and layer.in_channels >= _MIN_CHANNELS
            and layer.bias is not None
        ):
            network.set_submodule(name, Winograd(layer.weight, layer.bias))

"""The layers that the plain transformers share, and their quicker forms on a CPU.

`PackedDense` makes the package's only private calls into torch, so pyproject.toml caps its version.
"""

from typing import Literal

import torch
from torch import Tensor, nn
from torch.nn import functional


def attend(query: Tensor, key: Tensor, value: Tensor, heads: int) -> Tensor:
    """Return multi-head attention over (n, tokens, width)."""
    query, key, value = (
        torch.unflatten(x, 2, (heads, -1)).transpose(1, 2) for x in (query, key, value)
    )
    if query.is_cpu and query.dtype == torch.bfloat16:
        # There, plain products are quicker than torch's own kernel. Centring the keys changes no
        # share, and keeps the logits small enough for bfloat16.
        images = zip(query * query.shape[3] ** -0.5, key - key.mean(2, True), value, strict=True)
        mixed = torch.stack([(q @ k.mT).softmax(-1) @ v for q, k, v in images])
    else:
        mixed = functional.scaled_dot_product_attention(query, key, value)
    return mixed.transpose(1, 2).flatten(2)


class Dense(nn.Linear):
    """A linear layer, then a GELU if `gelu` names its approximation."""

    def __init__(self, inputs: int, outputs: int, gelu: Literal["none", "tanh"] | None = None):
        super().__init__(inputs, outputs)
        self.gelu = gelu

    def forward(self, input: Tensor) -> Tensor:
        output = super().forward(input)
        return functional.gelu(output, approximate=self.gelu) if self.gelu else output


class PackedDense(nn.Module):
    """A `Dense` whose weights oneDNN lays out once, and whose GELU it fuses with the product."""

    def __init__(self, dense: Dense) -> None:
        super().__init__()
        self.weight, self.bias = torch.ops.mkldnn._reorder_linear_weight(dense.weight), dense.bias
        self.then, self.form = ("gelu", dense.gelu) if dense.gelu else ("none", "")

    def forward(self, input: Tensor) -> Tensor:
        output: Tensor = torch.ops.mkldnn._linear_pointwise(
            input, self.weight, self.bias, self.then, [], self.form
        )
        return output


def cpu_has_bfloat16() -> bool:
    """Return whether the processor computes in bfloat16. Emulated, it is slower than float32."""
    capabilities = torch.cpu.get_capabilities()
    return bool(torch.backends.mkldnn.is_available() and capabilities.get("avx512_bf16"))


def pack(network: nn.Module, dtype: torch.dtype) -> None:
    """Pack the dense layers where that is faster. They then need a CPU, and give no gradients."""
    if dtype == torch.bfloat16 and cpu_has_bfloat16():
        for name, module in list(network.named_modules()):
            if isinstance(module, Dense):
                network.set_submodule(name, PackedDense(module))

"""Writing a network's weights."""

from collections.abc import Mapping
from pathlib import Path

from safetensors.torch import save
from torch import Tensor

from socialcore.files import atomic


def write_state(path: Path, state: Mapping[str, Tensor]) -> None:
    tensors = {name: tensor.detach().cpu().contiguous() for name, tensor in state.items()}
    with atomic(path) as scratch:
        scratch.write_bytes(save(tensors))

"""Where a network runs, and in what precision."""

import os
from collections.abc import Callable
from functools import cache
from typing import TypeVar

import torch

from socialcore.common.errors import SocialcoreError
from socialcore.common.messages import log

APPLE_GPU = torch.device("mps")
_APPLE_FULL = (
    "MPS backend out of memory",
    "Invalid buffer size",
)  # a plain RuntimeError
T = TypeVar("T")


def choose_device(name: str = "auto") -> torch.device:
    """Return a CUDA card that works, or the processor. Only an `Extractor` tries Apple's GPU."""
    if name in ("cuda", "mps") and not getattr(torch, name).is_available():
        raise SocialcoreError(
            f"`device` is {name}, but PyTorch sees no GPU. Set it to auto or cpu."
        )
    on_card = name in ("auto", "cuda") and torch.cuda.is_available() and _card_runs()
    if on_card and os.environ.get("SOCIALCORE_PRECISION") == "float32":
        torch.backends.cudnn.allow_tf32 = False  # by default, convolutions keep 10 bits of 23
    return torch.device("cuda" if on_card else "cpu")


@cache
def _card_runs() -> bool:
    """Return whether the card computes. PyTorch also sees one that its build has no code for."""
    try:
        ones = torch.ones(1, 8, 8, 8, device="cuda")
        (torch.nn.functional.conv2d(ones, ones) @ ones[..., :1, :]).sum().item()
    except RuntimeError as error:
        cause = str(error).partition("\n")[0]
        log.warning(f"This PyTorch cannot run on the GPU ({cause}), so the processor is used.")
        return False
    return True


def fastest_dtype(device: torch.device) -> torch.dtype:
    """Return bfloat16 where the hardware computes in it, and otherwise float32."""
    if asked := os.environ.get("SOCIALCORE_PRECISION"):
        if asked not in ("float32", "bfloat16"):
            raise SocialcoreError(f"SOCIALCORE_PRECISION is {asked!r}, not float32 or bfloat16.")
        return torch.float32 if asked == "float32" else torch.bfloat16
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = cpu_has_bfloat16()
    return torch.bfloat16 if native else torch.float32


def cpu_has_bfloat16() -> bool:
    """Return whether the processor computes in bfloat16. Emulated, it is slower than float32."""
    capabilities = torch.cpu.get_capabilities()
    return bool(torch.backends.mkldnn.is_available() and capabilities.get("avx512_bf16"))


def halving(work: Callable[[int], T], size: int) -> tuple[T, int]:
    """Return `work(size)` and the size, which is halved until the GPU's memory suffices."""
    while True:
        try:
            return work(size), size
        except RuntimeError as error:
            is_full = isinstance(error, torch.OutOfMemoryError)
            if size == 1 or not (is_full or str(error).startswith(_APPLE_FULL)):
                raise
            size //= 2

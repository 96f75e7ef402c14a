"""Where a network runs, and in what precision."""

import os
from functools import cache

import torch

from socialcore.errors import SocialcoreError
from socialcore.features.layers import cpu_has_bfloat16
from socialcore.progress import say

APPLE_GPU = torch.device("mps")


def choose_device(name: str = "auto") -> torch.device:
    """Return a CUDA card that works, or the processor. Only an `Extractor` tries Apple's GPU."""
    if name in ("cuda", "mps") and not getattr(torch, name).is_available():
        cure = "Set it to auto or cpu."
        raise SocialcoreError(f"`device` is {name}, but PyTorch sees no GPU. {cure}")
    on_card = name in ("auto", "cuda") and torch.cuda.is_available() and _card_runs()
    return torch.device("cuda" if on_card else "cpu")


@cache
def _card_runs() -> bool:
    """Return whether the card computes. PyTorch also sees one that its build has no code for."""
    try:
        ones = torch.ones(1, 8, 8, 8, device="cuda")
        (torch.nn.functional.conv2d(ones, ones) @ ones[..., :1, :]).sum().item()
    except RuntimeError as error:
        cause = str(error).partition("\n")[0]
        say(f"This PyTorch cannot run on the GPU ({cause}), so the processor is used.")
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

"""Network features at full speed: batched, and on a GPU with transfers behind the compute."""

from collections.abc import Iterable, Iterator, Sequence

import torch
from torch import Tensor

from socialcore.arrays import Floats, Pixels
from socialcore.config.recipe import Recipe
from socialcore.faces.frame import Face
from socialcore.features.backbone import Backbone, stack_frames
from socialcore.features.catalogue import network_of
from socialcore.features.layers import pack
from socialcore.features.memory import halving

# On a CPU, small batches stay in the cache; a GPU wants large ones.
BATCH_SIZES = {"cpu": 8, "cuda": 256}


class Extractor:
    def __init__(self, recipe: Recipe, device: str = "auto") -> None:
        self.backbone = Backbone(recipe, device)
        self.batch_size = BATCH_SIZES[self.backbone.device.type]
        if self.backbone.device.type == "cpu":
            self.batch_size = network_of(recipe.network).cpu_batch or self.batch_size
            pack(self.backbone.network, self.backbone.dtype)

    def __call__(self, batches: Iterable[Sequence[Face]]) -> Iterator[Floats]:
        pad = self.backbone.recipe.pad
        return self.from_pixels(stack_frames(faces, pad).numpy() for faces in batches)

    def from_pixels(self, batches: Iterable[Pixels]) -> Iterator[Floats]:
        """Yield (n, features) for each (n, side, side, 3) batch of aligned frames."""
        if self.backbone.device.type == "cuda":
            return self._overlapped(batches)
        return (self._compute(torch.from_numpy(batch)).numpy() for batch in batches)

    @torch.inference_mode()
    def _compute(self, pixels: Tensor) -> Tensor:
        def compute(size: int) -> Tensor:
            return torch.cat([self.backbone.features(part) for part in pixels.split(size)])

        features, self.batch_size = halving(compute, self.batch_size)
        return features

    def _overlapped(self, batches: Iterable[Pixels]) -> Iterator[Floats]:
        """Queue a batch's upload, compute and download, then hand over the batch before it."""
        upload, download = torch.cuda.Stream(), torch.cuda.Stream()
        compute = torch.cuda.current_stream()
        pending: list[tuple[torch.cuda.Event, Tensor]] = []
        for batch in batches:
            with torch.cuda.stream(upload):
                pixels = torch.from_numpy(batch).pin_memory().to("cuda", non_blocking=True)
            compute.wait_stream(upload)
            pixels.record_stream(compute)
            features = self._compute(pixels)
            download.wait_stream(compute)
            features.record_stream(download)
            with torch.cuda.stream(download):
                host = features.to("cpu", non_blocking=True)  # lands in pinned memory
            pending.append((download.record_event(), host))
            if len(pending) > 1:
                yield _arrived(*pending.pop(0))
        yield from (_arrived(*last) for last in pending)


def _arrived(event: torch.cuda.Event, host: Tensor) -> Floats:
    event.synchronize()
    return host.numpy()

"""Network features at full speed: a face to each core, or on a GPU large batches.

The order of a sum depends on the batch's size and the number of threads. In float32 that is lost in
the seventh digit, but bfloat16 rounds it up to the third, and each layer passes that on. So a GPU
always sees batches of one size, and a CPU takes each face alone, on one thread. That is also its
fastest way, since no core waits for another.
"""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy

import torch
from torch import Tensor

from socialcore.common.arrays import Floats, Pixels
from socialcore.common.messages import log
from socialcore.common.recipe import Recipe
from socialcore.faces.frame import Face
from socialcore.features.backbone import Backbone, noise_frame, stack_frames
from socialcore.features.devices import APPLE_GPU, halving

BATCH_SIZES = {"cpu": 8, "mps": 16, "cuda": 256}
_AGREES = 1e-3  # the error that Apple's GPU may have, as a share of the features' length


class Extractor:
    def __init__(self, recipe: Recipe, device: str = "auto") -> None:
        self.backbone = Backbone(recipe, device, packed=True)
        if device != "cpu" and torch.backends.mps.is_available():
            self.backbone = _on_apple_gpu(self.backbone)
        self.batch_size = BATCH_SIZES[self.backbone.device.type]
        if self.backbone.device.type == "cpu":
            self.batch_size *= torch.get_num_threads()
        self._idle = [self.backbone]

    def __call__(self, batches: Iterable[Sequence[Face]]) -> Iterator[Floats]:
        pad = self.backbone.recipe.pad
        return self.from_pixels(stack_frames(faces, pad).numpy() for faces in batches)

    def from_pixels(self, batches: Iterable[Pixels]) -> Iterator[Floats]:
        """Yield (n, features) for each (n, side, side, 3) batch of aligned frames."""
        if self.backbone.device.type == "cuda":
            return self._overlapped(batches)
        device = self.backbone.device
        compute = self._one_by_one if device.type == "cpu" else self._compute
        return (compute(torch.from_numpy(batch).to(device)).cpu().numpy() for batch in batches)

    @torch.inference_mode()
    def _compute(self, pixels: Tensor) -> Tensor:
        def compute(size: int) -> Tensor:
            spare = -len(pixels) % size if pixels.is_cuda else 0
            filled = torch.cat([pixels, pixels[-1:].expand(spare, -1, -1, -1)])
            return torch.cat([self.backbone.features(part) for part in filled.split(size)])

        features, self.batch_size = halving(compute, self.batch_size)
        return features[: len(pixels)]

    def _one_by_one(self, pixels: Tensor) -> Tensor:
        """Let each core take the next face when it is free. In float32, all share a lone face."""
        cores = torch.get_num_threads()
        if len(pixels) == 1 and self.backbone.dtype == torch.float32:
            return self._compute(pixels)
        self._idle += [_twin(self.backbone) for _ in range(len(self._idle), cores)]

        @torch.inference_mode()
        def alone(face: Tensor) -> Tensor:
            backbone = self._idle.pop()
            try:
                return backbone.features(face)
            finally:
                self._idle.append(backbone)

        try:
            with ThreadPoolExecutor(cores, initializer=lambda: torch.set_num_threads(1)) as pool:
                return torch.cat(list(pool.map(alone, pixels.split(1))))
        finally:
            torch.set_num_threads(cores)

    def _overlapped(self, batches: Iterable[Pixels]) -> Iterator[Floats]:
        """Queue a batch's upload, compute and download, then hand over the batch before it."""
        upload = torch.cuda.Stream()
        download = torch.cuda.Stream()
        compute = torch.cuda.current_stream()
        pending = []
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


@torch.no_grad()
def _on_apple_gpu(on_processor: Backbone) -> Backbone:
    """Return the network on Apple's GPU if it gives the processor's features there, else as is."""
    expected = on_processor.features(noise_frame())
    try:
        moved = Backbone(on_processor.recipe, APPLE_GPU, torch.float32)
        found = moved.features(noise_frame().repeat(2, 1, 1, 1).to(APPLE_GPU)).cpu()
        if (found - expected).norm() <= _AGREES * expected.norm():
            log.info(
                "Apple's GPU agrees with the processor, so it is used. To use the processor, set "
                "`device` to cpu."
            )
            return moved
        cause = "it gives other features"
    except (RuntimeError, TypeError) as error:
        cause = str(error).partition("\n")[0]
    log.warning(
        f"Apple's GPU cannot run {on_processor.recipe.network} ({cause}), so the processor does."
    )
    return on_processor


def _twin(backbone: Backbone) -> Backbone:
    """Return a copy that shares the weights, since a network's hooks serve one pass at a time."""
    network = backbone.network
    packed = (value for module in network.modules() for value in vars(module).values())
    held = [*network.parameters(), *network.buffers(), *packed]
    return deepcopy(backbone, {id(value): value for value in held if isinstance(value, Tensor)})


def _arrived(event: torch.cuda.Event, host: Tensor) -> Floats:
    event.synchronize()
    return host.numpy()

"""Network features at full speed: batched, and on a GPU with transfers behind the compute.

The order of a sum depends on the batch's size and the number of threads. In float32 that is lost in
the seventh digit, but bfloat16 rounds it up to the third, and each layer passes that on. So a GPU
always sees batches of one size, and in bfloat16 a CPU takes each face alone, on one thread.
"""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy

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
        self._twins = [self.backbone]

    def __call__(self, batches: Iterable[Sequence[Face]]) -> Iterator[Floats]:
        pad = self.backbone.recipe.pad
        return self.from_pixels(stack_frames(faces, pad).numpy() for faces in batches)

    def from_pixels(self, batches: Iterable[Pixels]) -> Iterator[Floats]:
        """Yield (n, features) for each (n, side, side, 3) batch of aligned frames."""
        if self.backbone.device.type == "cuda":
            return self._overlapped(batches)
        compute = self._one_by_one if self.backbone.dtype == torch.bfloat16 else self._compute
        return (compute(torch.from_numpy(batch)).numpy() for batch in batches)

    @torch.inference_mode()
    def _compute(self, pixels: Tensor) -> Tensor:
        def compute(size: int) -> Tensor:
            spare = -len(pixels) % size if pixels.is_cuda else 0
            filled = torch.cat([pixels, pixels[-1:].expand(spare, -1, -1, -1)])
            return torch.cat([self.backbone.features(part) for part in filled.split(size)])

        features, self.batch_size = halving(compute, self.batch_size)
        return features[: len(pixels)]

    def _one_by_one(self, pixels: Tensor) -> Tensor:
        """Share the faces out among the cores, each of which passes its own one at a time."""
        cores = torch.get_num_threads()
        shares = pixels.tensor_split(min(cores, len(pixels)))
        self._twins += [_twin(self.backbone) for _ in shares[len(self._twins) :]]
        try:
            with ThreadPoolExecutor(cores) as pool:
                return torch.cat(list(pool.map(_each_alone, self._twins, shares)))
        finally:
            torch.set_num_threads(cores)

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


def _twin(backbone: Backbone) -> Backbone:
    """Return a copy that shares the weights, since a network's hooks serve one pass at a time."""
    network = backbone.network
    packed = (value for module in network.modules() for value in vars(module).values())
    held = [*network.parameters(), *network.buffers(), *packed]
    return deepcopy(backbone, {id(value): value for value in held if isinstance(value, Tensor)})


@torch.inference_mode()
def _each_alone(backbone: Backbone, pixels: Tensor) -> Tensor:
    torch.set_num_threads(1)
    return torch.cat([backbone.features(face) for face in pixels.split(1)])


def _arrived(event: torch.cuda.Event, host: Tensor) -> Floats:
    event.synchronize()
    return host.numpy()

"""A recipe's network with its weights. Weights that are missing are an error, never random."""

import pkgutil
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NoReturn

import torch
from safetensors.torch import load_file, save
from torch import Tensor, nn

from socialcore.common.errors import SocialcoreError
from socialcore.common.files import atomic
from socialcore.common.recipe import Recipe
from socialcore.features.catalogue import Network, network_of
from socialcore.features.hub import hub_errors, hub_file
from socialcore.features.resolve import check_folder, locate_weights, published_file

State = dict[str, torch.Tensor]
_PLAIN_LAYER = re.compile(r"block\d+")


class _Absent(nn.Module):
    """Stands for a layer without weights, which is harmless until a pass reaches it."""

    def __init__(self, message: str) -> None:
        super().__init__()
        self.message = message

    def forward(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise SocialcoreError(self.message)


def load_network(recipe: Recipe) -> nn.Module:
    record = network_of(recipe.network)
    network = (_from_catalogue if record.builder else _from_hub)(recipe, record)
    if recipe.tuned:
        file = locate_weights(recipe, "tuned")
        if _fill(network, read_state(file), file).unexpected_keys:
            raise SocialcoreError(f"{file} holds layers that {recipe.network} does not have.")
    return network.eval().requires_grad_(False)


def read_state(file: Path) -> State:
    """Read a weights file's tensors, without running any code in it."""
    try:
        if file.suffix == ".safetensors":
            return dict(load_file(file))
        state = torch.load(file, map_location="cpu", weights_only=True)
        return {key: tensor.detach() for key, tensor in state.items()}
    except Exception as error:  # a bad file fails in many ways, deep inside either reader
        raise SocialcoreError(
            f"{file} is not a plain state dict ({type(error).__name__}). "
            "Save it with torch.save(network.state_dict(), file), or as .safetensors."
        ) from error


def _from_catalogue(recipe: Recipe, record: Network) -> nn.Module:
    with torch.device("meta"):
        network: nn.Module = pkgutil.resolve_name(str(record.builder))()
    source = locate_weights(recipe, "weights") if recipe.weights else record.title
    state = read_state(source) if isinstance(source, Path) else _published_state(record)
    names = record.key_names or {}
    split = {key: key.rpartition(".") for key in state}
    state = {f"{names.get(owner, owner)}.{leaf}": state[k] for k, (owner, _, leaf) in split.items()}
    # VGG-Face's last layer has other classes than VGG16's, and no feature set reaches it.
    state = {key: value for key, value in state.items() if not key.startswith("classifier.6.")}
    for key, blank in network.state_dict().items():
        if key in state and blank.ndim == 2:  # timm stores linear layers as convolutions
            state[key] = state[key].flatten(1)
    _mark_absent(network, _fill(network, state, source).missing_keys, source)
    return network


def _published_state(record: Network) -> State:
    cure = "Set `weights:` to the path of its state dict, in this feature set's config entry."
    if record.hub_weights:
        return read_state(published_file(record.hub_weights))
    if record.torchvision_weights is None:
        raise SocialcoreError(f"{record.title} has no weights to download. {cure}")
    from torchvision.models import get_weight

    weights = get_weight(record.torchvision_weights)
    try:
        return dict(weights.get_state_dict(progress=True, check_hash=True, weights_only=True))
    except (OSError, RuntimeError) as error:
        raise SocialcoreError(
            f"Cannot download {record.title}'s weights from {weights.url} ({error}). {cure}"
        ) from error


def _from_hub(recipe: Recipe, record: Network) -> nn.Module:
    name, layers = str(recipe.network), [part.layer for part in recipe.all_parts]
    check_folder(recipe)
    if not record.loader or recipe.weights or not all(map(_PLAIN_LAYER.fullmatch, layers)):
        return _from_transformers(recipe)
    with hub_errors(name):
        network: nn.Module = pkgutil.resolve_name(record.loader)(name, recipe.revision)
    return network


def _from_transformers(recipe: Recipe) -> nn.Module:
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    with hub_errors(source := str(recipe.network)):
        if not Path(source).is_dir():  # transformers would wait long, and hide the cause
            hub_file(source, "config.json", recipe.revision)
        model, report = transformers.AutoModel.from_pretrained(
            source,
            revision=recipe.revision,
            dtype=torch.float32,
            trust_remote_code=False,
            output_loading_info=True,
        )
    missing = report["missing_keys"]
    if recipe.weights:
        source = str(locate_weights(recipe, "weights"))
        missing = _fill(model, read_state(Path(source)), source).missing_keys
    _mark_absent(model, missing, source)
    network: nn.Module = getattr(model, "vision_model", model)  # the image half of CLIP's kind
    return network


def _fill(network: nn.Module, state: State, source: object) -> Any:
    try:
        return network.load_state_dict(state, strict=False, assign=True)
    except RuntimeError as error:
        raise SocialcoreError(f"The weights in {source} do not fit the network: {error}") from error


def _mark_absent(network: nn.Module, missing: list[str], source: object) -> None:
    keys = [key for key in missing if not key.endswith(("num_batches_tracked", "mask_token"))]
    for owner in sorted({key.rpartition(".")[0] for key in keys}, key=len, reverse=True):
        message = f"{source} has no weights for the layer {owner!r}, which this feature set needs."
        if not owner:
            raise SocialcoreError(message)
        network.set_submodule(owner, _Absent(message))


def write_state(path: Path, state: Mapping[str, Tensor]) -> None:
    tensors = {name: tensor.detach().cpu().contiguous() for name, tensor in state.items()}
    with atomic(path) as scratch:
        scratch.write_bytes(save(tensors))

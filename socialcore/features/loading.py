"""A recipe's network with its weights. Weights that are missing are an error, never random."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NoReturn

import torch
from safetensors.torch import load_file, save
from torch import Tensor, nn

from socialcore.common.errors import SocialcoreError
from socialcore.common.files import write_bytes
from socialcore.common.recipe import Recipe
from socialcore.features.catalogue import Network, is_timm, network_of
from socialcore.features.hub import hub_errors
from socialcore.features.plain_vit import load_plain_siglip, load_plain_vit
from socialcore.features.resolve import (
    WEIGHTS_CURE,
    check_folder,
    hub_weights,
    locate_weights,
    plain_loader,
    published_file,
    torchvision_state,
)

State = dict[str, Tensor]


class _Absent(nn.Module):
    """Stands for a layer without weights, which is harmless until a pass reaches it."""

    def __init__(self, message: str) -> None:
        super().__init__()
        self.message = message

    def forward(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise SocialcoreError(self.message)


def load_network(recipe: Recipe) -> nn.Module:
    """Return a resolved recipe's network, frozen and in eval mode."""
    record = network_of(recipe.network)
    if record.builder:
        with torch.device("meta"):
            network = record.builder()
        _fill_from_catalogue(network, recipe, record)
    else:
        network = _from_hub(recipe)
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


def _fill_from_catalogue(network: nn.Module, recipe: Recipe, record: Network) -> None:
    source = locate_weights(recipe, "weights") if recipe.weights else record.title
    stored = read_state(source) if isinstance(source, Path) else _published_state(record)
    state = {}
    for key, tensor in stored.items():
        owner, _, leaf = key.rpartition(".")
        # VGG-Face's last layer has other classes than VGG16's, and no feature set reaches it.
        if owner != "classifier.6":
            state[f"{record.key_names.get(owner, owner)}.{leaf}"] = tensor
    for key, blank in network.state_dict().items():
        if key in state and blank.ndim == 2:  # timm stores linear layers as convolutions
            state[key] = state[key].flatten(1)
    _mark_absent(network, _fill(network, state, source).missing_keys, source)


def _published_state(record: Network) -> Any:
    if record.hub_weights:
        return read_state(published_file(record.hub_weights))
    if record.torchvision_weights:
        return torchvision_state(record)
    raise SocialcoreError(f"{record.title} has no weights to download. {WEIGHTS_CURE}")


def _from_hub(recipe: Recipe) -> Any:
    check_folder(recipe)
    if is_timm(recipe.network):
        return _from_timm(recipe)
    if not (loader := plain_loader(recipe)):
        return _from_transformers(recipe)
    file = hub_weights(recipe)
    with hub_errors(str(recipe.network)):
        return load_plain_siglip(file) if loader == "siglip" else load_plain_vit(file)


def _from_timm(recipe: Recipe) -> nn.Module:
    import timm

    folder = hub_weights(recipe).parent  # given a name, timm would ask the hub again
    with hub_errors(str(recipe.network)):
        model = timm.create_model(f"local-dir:{folder}", pretrained=True)
    if recipe.weights:
        file = locate_weights(recipe, "weights")
        _mark_absent(model, _fill(model, read_state(file), file).missing_keys, file)
    return model


def _from_transformers(recipe: Recipe) -> Any:
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    source = str(recipe.network)
    # Given a name, transformers would ask the hub about files that the model does not have.
    folder = source if Path(source).is_dir() else hub_weights(recipe).parent
    with hub_errors(source):
        model, report = transformers.AutoModel.from_pretrained(
            folder, dtype=torch.float32, trust_remote_code=False, output_loading_info=True
        )
    missing = report["missing_keys"]
    if recipe.weights:
        source = str(locate_weights(recipe, "weights"))
        missing = _fill(model, read_state(Path(source)), source).missing_keys
    _mark_absent(model, missing, source)
    return getattr(model, "vision_model", model)  # the image half of CLIP's kind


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
    write_bytes(path, save(tensors))

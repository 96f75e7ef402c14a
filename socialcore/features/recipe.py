"""What fixes a feature set: one entry of `feature_sets` in the config, and part of every model."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

Kind = Literal["network", "geometry", "dlib_descriptor", "pixels"]


@dataclass(frozen=True)
class Recipe:
    __pydantic_config__ = {"extra": "forbid", "use_attribute_docstrings": True}  # noqa: RUF012

    kind: Kind = "network"
    network: str | None = None
    """A name from the catalogue, or a Hugging Face vision model's name or folder."""
    layer: str | None = None
    """A layer's name in the catalogue, `block<N>` counted from 1, or a module's dotted path."""
    pool: int | Literal["class"] | None = None
    """Average the layer's map down to at most this many cells a side, or take the class token."""
    layer_norm: bool = False
    """Standardise each cell over its channels before pooling."""
    crop: Literal["frame", "tight"] = "frame"
    """The whole aligned frame, or forehead to chin."""
    mirror: bool = False
    """Average the features of the face and of its mirror image."""
    weights: str | None = None
    """A local state dict (.pt, .pth or .safetensors) in place of the published weights."""
    tuned: str | None = None
    """A state dict of fine-tuned layers, laid over the weights."""
    revision: str | None = None
    """The hub commit. Filled in when left out."""
    size: int | None = None
    """A hub model's input side in pixels. Filled in when left out, like `mean` and `std`."""
    mean: list[float] | None = None
    std: list[float] | None = None
    sha256: dict[str, str] | None = None
    """Checksums of `weights` and `tuned`. Filled in."""

    def to_json(self) -> dict[str, Any]:
        return {key: value for key, value in asdict(self).items() if value is not None}

    @property
    def standardise(self) -> bool:
        """Whether the columns have unlike units, and so are scaled on the training faces."""
        return self.kind == "geometry"

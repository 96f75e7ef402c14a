"""How a feature set is computed: an entry of the config's `feature_sets`, kept in each model."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal, Self

from socialcore.common.errors import SocialcoreError
from socialcore.common.files import read_json

Kind = Literal["network", "geometry", "dlib_descriptor", "pixels", "table"]


@dataclass(frozen=True)
class Part:
    """Further features from a network's pass. Its keys mean what they do in a feature set."""

    __pydantic_config__ = {"extra": "forbid", "use_attribute_docstrings": True}  # noqa: RUF012

    layer: str
    """Take the features from this layer."""
    pool: int | Literal["class", "head"] | None = None
    """This is as in a feature set. `head` gives SigLIP's own embedding of the image."""
    layer_norm: bool = False
    """Standardise each cell over its channels before pooling."""
    region: tuple[float, float, float, float] | None = None
    """Keep the cells within this left, top, right and bottom, given as shares of the layer."""
    scale: float = 1.0
    """Multiply the values by this, which weights them against the other parts."""


@dataclass(frozen=True)
class Recipe:
    __pydantic_config__ = {"extra": "forbid", "use_attribute_docstrings": True}  # noqa: RUF012

    kind: Kind = "network"
    """The features come from a `network`, `geometry`, `dlib_descriptor`, `pixels` or a `table`."""
    network: str | None = None
    """Name a network of the paper, a vision model or folder from Hugging Face, or `timm/NAME`."""
    layer: str | None = None
    """Name a layer such as `conv5_2`, a block such as `block12`, or a module's dotted path. timm's
    CoaT and Twins need a dotted path."""
    pool: int | Literal["class"] | None = None
    """Average the layer down to at most this many cells on each side. `class` takes a transformer's
    first token instead, even if that is a register and no class token. The network Hiera does not
    keep its cells in the picture's order, so give it `pool: 1` and no `region`."""
    layer_norm: bool = False
    """Standardise each cell over its channels before pooling."""
    crop: Literal["frame", "close", "tight"] = "frame"
    """Show the network the whole `frame`, the head (`close`), or forehead to chin (`tight`)."""
    pad: Literal["edge", "flat"] | None = None
    """Where the frame reaches beyond the photo, repeat its `edge`, which is the default, or
    continue the colour of a `flat` border."""
    mirror: bool = False
    """Average the features of the face and of its mirror image."""
    weights: str | None = None
    """Use this file (.pt, .pth or .safetensors) in place of the published weights. Leave any
    classifier of another size out of it."""
    tuned: str | None = None
    """Lay the fine-tuned layers in this file over the weights."""
    revision: str | None = None
    """Use this commit of the model on the hub. By default it is the first that was downloaded."""
    size: int | None = None
    """Resize the face to this many pixels. By default this is taken from the hub."""
    mean: list[float] | None = None
    """Subtract this red, green and blue. By default they are taken from the hub."""
    std: list[float] | None = None
    """Then divide by this red, green and blue."""
    sha256: dict[str, str] | None = None
    """socialcore fills this in, with the checksums of the feature set's local files."""
    parts: list[Part] | None = None
    """Add these further features from the same pass of the network. Fine-tuning and the pictures of
    units leave them out."""
    file: str | None = None
    """With `kind: table`, read this CSV or Parquet file, which has each face's id and numbers."""

    def __post_init__(self) -> None:
        table = {"kind": "table", "file": self.file or "", "sha256": self.sha256}
        if (self.kind == "table" or self.file) and vars(self) != vars(Recipe()) | table:
            raise SocialcoreError("A table of features has `kind: table`, `file` and no other key.")

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> Self:
        parts = [
            Part(**part | {"region": tuple(part.get("region") or ()) or None})
            for part in saved.get("parts") or []
        ]
        return cls(**{**saved, "parts": parts or None})

    def to_json(self) -> dict[str, Any]:
        return {key: value for key, value in asdict(self).items() if value is not None}

    @property
    def standardise(self) -> bool:
        """Whether the columns have unlike units, and so are scaled on the training faces."""
        return self.kind in ("geometry", "table")

    def require_photos(self) -> None:
        """Raise if the features cannot be computed from a photo."""
        if self.kind == "table":
            raise SocialcoreError(
                f"Features from a table ({self.file}) cannot be computed from a photo, so no model "
                "that uses them can score a new one. Use other features, such as siglip2."
            )

    @property
    def all_parts(self) -> list[Part]:
        return [Part(str(self.layer), self.pool, self.layer_norm), *(self.parts or [])]


def read_recipe(file: Path) -> Recipe:
    return Recipe.from_json(read_json(file))

"""The models that the package ships, each with its fixed features. Standard library only."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).parents[1] / "ready"
REAL_PHOTOGRAPHS = FOLDER / "real-photographs.csv"
OMI_FACES = FOLDER / "omi-faces.npy"
"""dlib's descriptor of each generated face, by which OMI's photos are known in other studies."""
READY = "ready-3"
_FACE = [0.2, 0.3, 0.8, 0.9]


@dataclass(frozen=True)
class Shipped:
    """ready_models/ remakes each file, under the same name, in <results>/omi/ready/."""

    model: Path
    feature_sets: dict[str, dict[str, Any]]
    """As in the config, which cannot change them. The networks come first."""
    editor: Path = FOLDER / "ready-2-editor.npz"
    wording: str = "ridge regression that leans toward the meaning of each trait's words"

    @property
    def card(self) -> Path:
        return self.model.with_suffix(".md")


def _tower(network: str, revision: str, middle: str, last: str) -> dict[str, Any]:
    """Return a feature set of four parts: a middle block's map and face, and two embeddings."""
    return {
        "network": network,
        "revision": revision,
        "layer": middle,
        "layer_norm": True,
        "pool": 3,
        "parts": [
            {"layer": middle, "layer_norm": True, "pool": 1, "region": _FACE, "scale": 3.0},
            {"layer": last, "layer_norm": True, "pool": "head", "scale": 2.5},
            {"layer": last, "layer_norm": True, "pool": "head", "region": _FACE},
        ],
    }


_SIGLIP2 = _tower(
    "google/siglip2-base-patch16-224",
    "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
    "block10",
    "block12",
)
_SIGLIP2_LARGE = _tower(
    "google/siglip2-large-patch16-256",
    "787800c8990e6f058423089178e718139608408c",
    "block20",
    "block24",
)

SHIPPED = {
    "ready-3": Shipped(
        FOLDER / "ready-3.npz",
        {"siglip2": _SIGLIP2 | {"pad": "flat"}, "siglip2_large": _SIGLIP2_LARGE | {"pad": "flat"}},
    ),
    "ready-2": Shipped(
        FOLDER / "ready-2.npz",
        {"siglip2": _SIGLIP2, "dlib_descriptor": {"kind": "dlib_descriptor"}},
    ),
    "ready-fast": Shipped(
        FOLDER / "ready-fast.npz", {"siglip2_small": _SIGLIP2 | {"size": 144, "crop": "close"}}
    ),
}

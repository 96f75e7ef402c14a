"""The models that the package ships, each with its fixed recipe. Standard library only."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).parents[1] / "ready"
REAL_PHOTOGRAPHS = FOLDER / "real-photographs.csv"
OMI_FACES = FOLDER / "omi-faces.npy"
"""dlib's descriptor of each generated face, by which OMI's photos are known in other studies."""


@dataclass(frozen=True)
class Shipped:
    """The workflow remakes each file, under the same name, in <results>/omi/ready/."""

    model: Path
    editor: Path
    card: Path
    feature_sets: dict[str, dict[str, Any]]
    """As in the config, which cannot change them."""
    solver: str = "socialcore.regression.text_ridge:fit_text_ridge"
    """It starts from text directions in the first feature set's last part."""
    wording: str = "ridge regression that leans toward the meaning of each trait's words"


_FACE = [0.2, 0.3, 0.8, 0.9]
_SIGLIP2 = {
    "network": "google/siglip2-base-patch16-224",
    "revision": "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
    **{"layer": "block10", "layer_norm": True, "pool": 3},
    "parts": [
        {"layer": "block10", "layer_norm": True, "pool": 1, "region": _FACE, "scale": 3.0},
        {"layer": "block12", "layer_norm": True, "pool": "head", "scale": 2.5},
        {"layer": "block12", "layer_norm": True, "pool": "head", "region": _FACE},
    ],
}

SHIPPED = {
    "ready-2": Shipped(
        FOLDER / "ready-2.npz",
        FOLDER / "ready-2-editor.npz",
        FOLDER / "ready-2.md",
        {"siglip2": _SIGLIP2, "dlib_descriptor": {"kind": "dlib_descriptor"}},
    ),
    "ready-fast": Shipped(
        FOLDER / "ready-fast.npz",
        FOLDER / "ready-2-editor.npz",
        FOLDER / "ready-fast.md",
        {"siglip2_small": _SIGLIP2 | {"size": 144, "crop": "close"}},
    ),
}
READY = "ready-2"

"""The models that the package ships. Standard library only."""

from dataclasses import dataclass
from pathlib import Path

FOLDER = Path(__file__).parents[1] / "ready"
REAL_PHOTOGRAPHS = FOLDER / "real-photographs.csv"
BY_GROUP = FOLDER / "by-group.csv"
OMI_FACES = FOLDER / "omi-faces.npy"
"""dlib's descriptor of each generated face, by which OMI's photos are known in other studies."""
READY = "ready-3"


@dataclass(frozen=True)
class Shipped:
    """ready_models/ remakes each file, under the same name, in <results>/omi/ready/."""

    model: Path
    feature_sets: list[str]
    """The names of its feature sets, with the networks first."""
    editor: Path = FOLDER / "ready-2-editor.npz"
    wording: str = "ridge regression that leans toward the meaning of each trait's words"


SHIPPED = {
    "ready-3": Shipped(FOLDER / "ready-3.npz", ["siglip2", "siglip2_large"]),
    "ready-2": Shipped(FOLDER / "ready-2.npz", ["siglip2", "dlib_descriptor"]),
    "ready-fast": Shipped(FOLDER / "ready-fast.npz", ["siglip2_small"]),
}


def shipped_name(file: Path | None) -> str | None:
    """Return the name of the shipped model that is in this file, if one is."""
    return next((name for name, record in SHIPPED.items() if record.model == file), None)

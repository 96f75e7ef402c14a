"""How each shipped model is fitted. Standard library only."""

from dataclasses import dataclass
from typing import Any

_FACE = [0.2, 0.3, 0.8, 0.9]


@dataclass(frozen=True)
class Build:
    feature_sets: dict[str, dict[str, Any]]
    """As in the config, which cannot change them."""
    lean: float = 0.2
    """Standard deviations of the rating, for one of its words' text score."""
    dress_every: int | None = None
    """One in this many faces is learned from again, cropped and resized like a lab's stimulus."""
    lexicon_faces: int | None = None
    """How many of OMI's faces tie a user's words to the rated traits. By default, all."""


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

BUILDS = {
    "ready-3": Build(
        {"siglip2": _SIGLIP2 | {"pad": "flat"}, "siglip2_large": _SIGLIP2_LARGE | {"pad": "flat"}},
        lean=0.3,
        dress_every=4,
    ),
    "ready-2": Build({"siglip2": _SIGLIP2, "dlib_descriptor": {"kind": "dlib_descriptor"}}),
    "ready-fast": Build(
        {"siglip2_small": _SIGLIP2 | {"size": 144, "crop": "close"}}, lexicon_faces=300
    ),
}

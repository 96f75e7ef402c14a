"""How each shipped model is fitted, beyond its features. Standard library only."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Build:
    lean: float = 0.2
    """Standard deviations of the rating, for one of its words' text score."""
    dress_every: int | None = None
    """One in this many faces is learned from again, cropped and resized like a lab's stimulus."""
    lexicon_faces: int | None = None
    """How many of OMI's faces tie a user's words to the rated traits. By default, all."""


BUILDS = {
    "ready-3": Build(lean=0.3, dress_every=4),
    "ready-2": Build(),
    "ready-fast": Build(lexicon_faces=300),
}

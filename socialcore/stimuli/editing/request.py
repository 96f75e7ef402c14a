"""What to make of each photo: the levels of each trait, and the files' names and columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from socialcore.common.errors import SocialcoreError
from socialcore.common.files import slugs
from socialcore.faces.warp import Size
from socialcore.stimuli.cut import check_size
from socialcore.stimuli.naming import step_names

MAX_LEVEL = 3.0
SAME_PERSON = 0.45
"""A cautious limit on dlib's distance; its own threshold for one person is 0.6."""
UNREACHED = "-unreached"
"""Ends the name of the picture that is nearest to a level that is out of reach."""
_USUAL_CHANGE = 0.5  # in score, where no level is given
_USUAL_RANGE = 2.0  # the strength of the ends, where only `steps` is given
_MOST_FILES = 1000

Cell = tuple[float, ...]
"""A level of each moved trait."""


@dataclass(frozen=True)
class Request:
    """The arguments of `edit_photos` that decide the pictures. A batch records them by name."""

    moved: Sequence[str]
    held: Sequence[str]
    free: Sequence[str]
    by: Sequence[float]
    strength: Sequence[float]
    steps: int | None
    size: Size | None
    shape_only: bool
    max_distance: float

    def __post_init__(self) -> None:
        given = self.by or self.strength
        if not self.moved:
            raise SocialcoreError("Name a `trait` to change.")
        if self.by and self.strength:
            raise SocialcoreError("Give `by` or `strength`, and not both.")
        if self.steps is not None and (self.steps < 2 or len(given) > 1 or 0 in given):
            raise SocialcoreError(
                f"`steps` must be 2 or more. It goes with at most one value of `{self.mode}`, "
                "which must not be 0."
            )
        if not all(abs(level) <= MAX_LEVEL for level in given):
            raise SocialcoreError(f"`{self.mode}` must be from -3 to 3 standard deviations.")
        if len(self.levels) ** len(self.moved) > _MOST_FILES:
            raise SocialcoreError(
                f"These traits and levels would give over {_MOST_FILES} pictures of each face. "
                "Ask for fewer."
            )
        if both := set(self.moved) & set(self.held):
            raise SocialcoreError(f"{min(both)!r} cannot be both moved and held.")
        if both := set(self.held) & set(self.free):
            raise SocialcoreError(f"{min(both)!r} cannot be both held and free.")
        check_size(self.size)

    @property
    def mode(self) -> str:
        """`by` for one change in score on every face, or `strength` for one change of face."""
        return "strength" if self.strength or (self.steps and not self.by) else "by"

    @property
    def title(self) -> str:
        """The moved traits, as the table's `trait` has them."""
        return " x ".join(self.moved)

    @property
    def levels(self) -> dict[float, str]:
        """The levels in order, each as it stands in a file's name."""
        given = self.by or self.strength or [_USUAL_RANGE if self.steps else _USUAL_CHANGE]
        levels = step_names(np.linspace(-given[0], given[0], self.steps) if self.steps else given)
        if self.by or self.strength:
            return levels
        return {level: f"{n:0{len(str(self.steps))}}" for n, level in enumerate(levels, 1)}

    @property
    def cells(self) -> dict[str, Cell]:
        """Each cell, by what it adds to a name: nothing if alone, else _-1 or _happy-1_smart+1."""
        labels = self.levels
        traits = slugs(self.moved).values() if len(self.moved) > 1 else [""]
        cells = {}
        for cell in product(labels, repeat=len(traits)):
            parts = [trait + labels[level] for trait, level in zip(traits, cell, strict=True)]
            cells["_" + "_".join(parts)] = cell
        return cells if len(cells) > 1 else {"": cell}

    def for_each_trait(self, column: str) -> list[str]:
        """Return the column's name, or in a grid one name for each moved trait."""
        return [f"{column}_{trait}" for trait in self.moved] if len(self.moved) > 1 else [column]

    def columns(self, scored: Sequence[str]) -> list[str]:
        """Return the columns of the table, which ends with the scores."""
        by, achieved, strength = map(self.for_each_trait, ("by", "achieved", "strength"))
        fixed = ["file", "trait", *by, *achieved, "reached", *strength, "identity_distance", "held"]
        return fixed + [f"{t} (trait)" if t in [*fixed, "source", "status"] else t for t in scored]

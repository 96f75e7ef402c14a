"""What is known of a checked study. Its settings are read once, and all later work reads this."""

from dataclasses import dataclass, field
from typing import Any

from socialcore.common.version import __version__


@dataclass(frozen=True)
class StudyInfo:
    name: str
    title: str
    source: str | None = None
    simulated: bool = False
    citation: str | None = None
    licence: str | None = None
    scale: tuple[float, float] | None = None
    images: str = ""
    traits: list[str] = field(default_factory=list)
    has_identities: bool = False
    adjusted_for_leniency: bool = False
    notes: list[str] = field(default_factory=list)
    like: dict[str, str] = field(default_factory=dict)
    pool: list[str] = field(default_factory=list)
    """The studies that it is made of. A face's id then starts with its study's name and `/`."""
    members: list[dict[str, Any]] = field(default_factory=list)
    """For each of those, its title, source, citation and adjusted_for_leniency."""
    reverse: dict[str, bool] = field(default_factory=dict)
    """The pool's `reverse`, as `<study>/<the pool's name for the trait>`."""
    lookalikes: bool = False
    morphs: bool = False
    """Whether to keep each series of morphs together, which also holds for simulated faces."""
    reading: dict[str, str] = field(default_factory=dict)
    """Each role in the rating file, with its columns."""
    templates: dict[str, str] = field(default_factory=dict)
    """The .tem file of each image that has one."""
    landmarks: str | None = None
    """The kinds of template that stand in for dlib's points, in words."""
    choice_reliability: dict[str, float] = field(default_factory=dict)
    """For each trait that is scored from paired choices."""

    @property
    def for_models(self) -> dict[str, Any]:
        """The part that travels in a model's or an editor's file."""
        keys = ("name", "title", "source", "simulated", "scale", "citation", "licence")
        points = {"landmarks": self.landmarks} if self.landmarks else {}
        return {key: getattr(self, key) for key in keys} | points | {"socialcore": __version__}

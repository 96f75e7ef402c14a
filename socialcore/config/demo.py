"""Settings of the simulated demo study."""

from pydantic import Field

from socialcore.config.base import Settings


class DemoSettings(Settings):
    faces: int = Field(default=200, ge=1)
    """How many faces to draw."""
    views: int = Field(default=4, ge=1)
    """Pictures of each face for identity training, counting the frontal one that is rated."""
    raters: int = Field(default=30, ge=1)
    """Simulated raters. Each rates every face on every trait."""
    seed: int = Field(default=0, ge=0)
    """The same seed gives the same faces and ratings."""

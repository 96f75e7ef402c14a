"""The configuration's `evaluation`."""

from pydantic import Field

from socialcore.config.base import Settings


class EvaluationSettings(Settings):
    repeats: int = Field(default=50, ge=1)
    """How many of the paper's random splits to score each fit on."""
    seed: int = Field(default=0, ge=0)
    """Fixes the splits and folds. With 0, OMI's folds are the published ones."""

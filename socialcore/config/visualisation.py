"""The configuration's `visualisation`."""

from pydantic import Field

from socialcore.config.base import Settings


class VisualisationSettings(Settings):
    features: str | None = None
    """Whose units to draw: by default vgg16_conv5_2 if in `features`, else its first network."""
    units: int = Field(default=3, ge=1, le=16)
    """How many of each trait's top units to draw."""
    steps: int = Field(default=40, ge=1)
    """Steps of gradient ascent."""
    average_of: int = Field(default=40, ge=1)
    """Faces in each average, or a fifth of the study if that is fewer."""
    seed: int = Field(default=0, ge=0)
    """Seed of the noise that gradient ascent starts from."""

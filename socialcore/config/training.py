"""The configuration's `training`, `sweep`, `finetune` and `visualisation`."""

from pydantic import Field

from socialcore.config.base import Settings


class Steps(Settings):
    siamese: int = Field(ge=1)
    """Batches of up to 16 people in 4 photos each."""
    landmark_net: int = Field(ge=1)
    """Batches of 32 photos."""


class TrainingSettings(Settings):
    """The Siamese and landmark networks, which are trained from scratch."""

    images: list[str]
    """Folders of photos. If empty: the demo's views, else London's, else the study's own."""
    identity: str | None
    """A pattern over paths inside `images`. Its first group, or all it matches, is the person."""
    steps: Steps
    seed: int = Field(ge=0)
    """Fixes the people held out, the first weights and the augmentation."""


class SweepSettings(Settings):
    networks: list[str] = Field(min_length=1)
    """Feature sets. Each stands for its network, with its weights and preprocessing."""
    layers: dict[str, list[str]]
    """By feature set, the layers to try where not all are wanted."""
    max_values: int = Field(ge=1)
    """A layer with more values a face is pooled to the finest grid that has no more."""
    repeats: int = Field(ge=1)
    """How many of the paper's random splits each layer is scored on."""


class FinetuneSettings(Settings):
    features: str | None = None
    """What `paper` tunes. By default the first of `sweep.networks`, which is VGG16."""
    trait: str | None = None
    """Tune the network for this trait alone. By default it is tuned for all at once."""
    layers: int = Field(default=1, ge=1)
    """How many layers or blocks are tuned, counting back from the feature set's own."""
    tune_pca: bool = False
    """Also train the PCA layer, which can hold more weights than the whole network."""
    rate: float | None = Field(default=None, gt=0)
    """Adam's step, relative to each layer's weights: by default 0.001, or 0.004 on samples."""
    epochs: int | None = Field(default=None, ge=1)
    """The most passes over the training faces: by default 10, or 7 on samples of tokens."""
    patience: int = Field(default=2, ge=1)
    """Stop after this many epochs without a lower error on the validation faces."""
    batch_size: int = Field(default=32, ge=1)


class VisualisationSettings(Settings):
    features: str | None = None
    """Whose units to draw: by default one of the paper's networks in `features`, else resnet50."""
    units: int = Field(default=3, ge=1, le=16)
    """How many of each trait's top units to draw."""
    steps: int = Field(default=40, ge=1)
    """Steps of gradient ascent."""
    average_of: int = Field(default=40, ge=1)
    """Faces in each average, or a fifth of the study if that is fewer."""
    seed: int = Field(default=0, ge=0)
    """Seed of the noise that gradient ascent starts from."""

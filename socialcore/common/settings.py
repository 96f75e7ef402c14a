"""The configuration's one typed definition. The workflow's JSON schema is generated from it:

python -m socialcore.common.settings > workflow/schemas/config.schema.json
"""

import json
import re
from pathlib import Path
from typing import Annotated, Any

import yaml
from pydantic import Field, TypeAdapter, ValidationError

from socialcore.common.config import DEFAULT_FEATURES, Device, with_defaults
from socialcore.common.errors import SocialcoreError
from socialcore.common.messages import warn
from socialcore.common.recipe import Recipe
from socialcore.common.study_settings import DemoSettings, Settings, StudySettings


class AnalysisSettings(Settings):
    halvings: int = Field(default=100, ge=2)
    """Divide the raters into two random halves this many times."""
    resamples: int = Field(default=2000, ge=100)
    """Each interval comes from this many bootstrap resamples."""
    permutations: int = Field(default=2000, ge=100)
    """The test against chance shuffles the ratings this many times."""
    confidence: float = Field(default=0.95, gt=0.5, lt=1)
    """This is the confidence level of the intervals."""
    minimum_group: int = Field(default=20, ge=3)
    """A group with fewer people than this is too small to judge."""
    seed: int = Field(default=0, ge=0)
    """This seed fixes the halves, the resamples and the shuffles."""


class ReportSettings(Settings):
    photos: bool = False
    """Show the study's photos in the report. It is off because reports get passed around."""


class EvaluationSettings(Settings):
    repeats: int = Field(default=50, ge=1)
    """Test each fit on this many of the paper's random splits, as well as on the ten folds."""
    seed: int = Field(default=0, ge=0)
    """This seed fixes the splits and the folds. With 0, OMI's folds are the published ones."""


Folder = Annotated[str, Field(min_length=1)]


class CorpusSettings(Settings):
    """The keys after `images` are the options of `socialcore score`."""

    images: Folder
    """Score the photos in this folder."""
    model: str | None = None
    """Score with this ready model, model file, results folder or MLflow URI."""
    traits: list[str] = []
    """Score only these traits."""
    all_faces: bool = False
    """Score every face in a photo."""
    intervals: bool = False
    """Add 90% intervals."""
    percentiles: bool = False
    """Add percentiles."""
    details: bool = False
    """Add the flags, and the face's place in the photo."""


class Steps(Settings):
    siamese: int = Field(ge=1)
    """Train the Siamese network on this many batches, each of up to 16 people in 4 photos."""
    landmark_net: int = Field(ge=1)
    """Train the landmark network on this many batches of 32 photos."""


class TrainingSettings(Settings):
    """The Siamese and landmark networks, which are trained from scratch."""

    images: list[str]
    """Train on the photos in these folders. Without any, the London Set is used if it is there, and
    otherwise the study's own photos. The demo uses its own drawings. Both networks need ten people,
    and the Siamese network needs two photos of each."""
    identity: str | None
    """This regular expression finds the person in each photo's path, as its first group."""
    steps: Steps
    seed: int = Field(ge=0)
    """This seed fixes the people who are held out, the first weights and the augmentation."""


class SweepSettings(Settings):
    networks: list[str] = Field(min_length=1)
    """Compare the networks of these feature sets."""
    layers: dict[str, list[str]]
    """For each feature set, try only these layers. By default, all are tried."""
    max_values: int = Field(ge=1)
    """A layer with more values than this is averaged down to the finest grid that fits."""
    repeats: int = Field(ge=1)
    """Test each layer on this many of the paper's random splits."""


class FinetuneSettings(Settings):
    features: str | None = None
    """Tune this feature set when `paper` is on. By default it is the first of `sweep.networks`."""
    trait: str | None = None
    """Tune the network for this trait alone. By default it is tuned for all at once."""
    layers: int = Field(default=1, ge=1)
    """Tune this many layers or blocks, counting back from the feature set's own."""
    tune_pca: bool = False
    """Also train the PCA layer, which can hold more weights than the whole network."""
    rate: float | None = Field(default=None, gt=0)
    """Set Adam's step, relative to each layer's weights. It is 0.001 by default, or 0.004 for
    `dinov2_small` and `vit_base`, which train on a sample of their tokens."""
    epochs: int | None = Field(default=None, ge=1)
    """Pass over the training faces at most this many times. It is 10 by default, or 7 for
    `dinov2_small` and `vit_base`."""
    patience: int = Field(default=2, ge=1)
    """Stop after this many epochs without a lower error on the validation faces."""
    batch_size: int = Field(default=32, ge=1)
    """Train on this many faces at a time."""


class VisualisationSettings(Settings):
    features: str | None = None
    """Draw the units of this feature set. By default it is one of the paper's networks in
    `features`, or else `resnet50`."""
    units: int = Field(default=3, ge=1, le=16)
    """Draw this many of each trait's most heavily weighted units."""
    steps: int = Field(default=40, ge=1)
    """Grow each picture by this many steps of gradient ascent."""
    average_of: int = Field(default=40, ge=1)
    """Average this many faces, or a fifth of the study if that is fewer."""
    seed: int = Field(default=0, ge=0)
    """This seed fixes the noise from which the pictures are grown."""


class Config(Settings):
    """Keys without a default here have it in the config.yaml beside the Snakefile."""

    study: str
    """Run this entry of `studies`."""
    studies: dict[str, StudySettings]
    """Describe each study here, under a name of your choice."""
    features: Annotated[list[str], Field(min_length=1)] = DEFAULT_FEATURES
    """Fit each of these feature sets, and combine them in `fusion`. If you give this key, it
    replaces each study's own."""
    fits: list[str]
    """Make these further fits, such as `geometry`, `vit_base-ridge`, `vit_base-finetuned` or
    `fusion-accurate`."""
    champion: str | None = None
    """Make this fit the champion of every trait, whatever its r."""
    accurate_features: Annotated[list[str], Field(min_length=1)]
    """`fusion-accurate` combines these feature sets."""
    feature_sets: dict[str, Recipe]
    """Define further feature sets here, or change a key of a built-in one."""
    results: Annotated[str, Field(min_length=1)]
    """Write the results, and MLflow's records, to this folder."""
    device: Device
    """Run the networks on `cpu`, `cuda` or `mps`. `auto` uses a GPU if PyTorch sees one, but only
    `cuda` installs the environment for it."""
    shard_size: Annotated[int, Field(ge=1)]
    """Give each job this many photos."""
    paper: bool
    """Also run the rest of the paper: layer sweeps, trained networks, fine-tuning, pictures."""
    training: TrainingSettings
    sweep: SweepSettings
    finetune: FinetuneSettings = FinetuneSettings()
    transfer: dict[str, dict[str, str]] = {}
    """Test the models on these other studies. For each, pair this study's traits with its own."""
    score: dict[str, Folder | CorpusSettings] = {}
    """Score these folders of photos, each into `<results>/scores/<name>.csv`."""
    evaluation: EvaluationSettings = EvaluationSettings()
    analysis: AnalysisSettings = AnalysisSettings()
    report: ReportSettings = ReportSettings()
    visualisation: VisualisationSettings = VisualisationSettings()
    demo: DemoSettings = DemoSettings()


def project_config() -> Config:
    """Return the configuration that a run in this folder would have."""
    file = Path("config.yaml")
    if file.is_file():
        try:
            return Config.model_validate(with_defaults(yaml.safe_load(file.read_bytes()) or {}))
        except (yaml.YAMLError, ValidationError) as error:
            keys = set(re.findall(r"(?m)^(\w+):", file.read_text("utf-8", "replace")))
            all_ours = keys and keys <= set(Config.model_fields)
            if all_ours or keys & {"study", "studies", "feature_sets"}:
                raise SocialcoreError(f"./config.yaml has a fault: {error}") from None
            warn("./config.yaml is not a valid socialcore config, so it is not used.")
    return Config.model_validate(with_defaults({}))


def parse_recipe(entry: dict[str, Any], trained: Path | None = None) -> Recipe:
    """Return the recipe of an entry of `feature_sets`, with weights that were `trained` here."""
    weights = {"weights": str(trained)} if trained else {}
    return TypeAdapter(Recipe).validate_python(entry | weights)


def schema_text() -> str:
    return json.dumps(Config.model_json_schema(), indent=1) + "\n"


if __name__ == "__main__":
    print(schema_text(), end="")

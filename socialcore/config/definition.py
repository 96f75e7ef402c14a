"""The configuration's one typed definition. The workflow's JSON schema is generated from it:

python -m socialcore.config.definition > workflow/schemas/config.schema.json
"""

import json
from typing import Annotated, Literal

from pydantic import Field

from socialcore.config.analysis import AnalysisSettings, EvaluationSettings, ReportSettings
from socialcore.config.base import Settings
from socialcore.config.corpus import CorpusSettings, Folder
from socialcore.config.defaults import DEFAULT_FEATURES
from socialcore.config.recipe import Recipe
from socialcore.config.study import DemoSettings, StudySettings
from socialcore.config.training import (
    FinetuneSettings,
    SweepSettings,
    TrainingSettings,
    VisualisationSettings,
)


class Config(Settings):
    """Keys without a default here have it in the config.yaml beside the Snakefile."""

    study: str
    """Which entry of `studies` to run."""
    studies: dict[str, StudySettings]
    features: Annotated[list[str], Field(min_length=1)] = DEFAULT_FEATURES
    """Feature sets to fit, and for `fusion` to stack. If given, they replace each study's own."""
    fits: list[str]
    """Further fits, such as `vit_base-ridge` or `fusion-accurate`."""
    accurate_features: Annotated[list[str], Field(min_length=1)]
    """The feature sets that `fusion-accurate` stacks."""
    feature_sets: dict[str, Recipe]
    results: Annotated[str, Field(min_length=1)]
    """The output folder, which also holds the default MLflow store."""
    device: Literal["auto", "cpu", "cuda", "mps"]
    """`auto` uses a GPU if PyTorch sees one. `cuda` also selects its environment and resource."""
    shard_size: Annotated[int, Field(ge=1)]
    """Images a job."""
    paper: bool
    """Also run the rest of the paper: layer sweeps, trained networks, fine-tuning, pictures."""
    training: TrainingSettings
    sweep: SweepSettings
    finetune: FinetuneSettings = FinetuneSettings()
    transfer: dict[str, dict[str, str]] = Field(default={})
    """Other studies to test the models on, each with its names for this study's traits."""
    score: dict[str, Folder | CorpusSettings] = Field(default={})
    """Folders of photos to score, each into <results>/scores/<name>.csv."""
    evaluation: EvaluationSettings = EvaluationSettings()
    analysis: AnalysisSettings = AnalysisSettings()
    report: ReportSettings = ReportSettings()
    visualisation: VisualisationSettings = VisualisationSettings()
    demo: DemoSettings = DemoSettings()


def schema_text() -> str:
    return json.dumps(Config.model_json_schema(), indent=1) + "\n"


if __name__ == "__main__":
    print(schema_text(), end="")

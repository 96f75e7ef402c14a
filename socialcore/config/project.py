"""The workflow's configuration, for the Python API: the defaults under ./config.yaml."""

import re
from pathlib import Path

import yaml
from pydantic import ValidationError

from socialcore.config.defaults import WORKFLOW
from socialcore.config.definition import Config
from socialcore.errors import SocialcoreError
from socialcore.progress import say


def project_config() -> Config:
    """The configuration that a run in this folder would have."""
    defaults, own = yaml.safe_load((WORKFLOW / "config.yaml").read_bytes()), Path("config.yaml")
    if own.is_file():
        try:
            return Config.model_validate(_over(defaults, yaml.safe_load(own.read_bytes()) or {}))
        except (yaml.YAMLError, ValidationError) as error:
            if re.search(rb"(?m)^(study|studies|feature_sets):", own.read_bytes()):
                raise SocialcoreError(f"./config.yaml has a fault: {error}") from None
            say("Warning: ./config.yaml is not a valid socialcore config, so it is not used.")
    return Config.model_validate(defaults)


def _over(defaults: object, own: object) -> object:
    """`own` laid over `defaults` key by key, as Snakemake merges config files."""
    if isinstance(defaults, dict) and isinstance(own, dict):
        return defaults | {key: _over(defaults.get(key), value) for key, value in own.items()}
    return own

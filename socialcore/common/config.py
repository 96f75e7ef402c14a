"""Where the default configuration is, and which features a study gets. Standard library only."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from socialcore.common.errors import SocialcoreError

_PACKAGE = Path(__file__).parents[1]
WORKFLOW = _PACKAGE / "_workflow" if (_PACKAGE / "_workflow").is_dir() else _PACKAGE.parent
"""The folder of the Snakefile and the default config.yaml, in a wheel or a checkout."""
DEFAULT_FEATURES = ["siglip2", "siglip2_large"]
"""Not in config.yaml, so that a top-level `features` is always the user's own."""
MAPPED_FACES = 6000
"""A study with more faces has its matrices mapped from disk."""


def features_of(config: Mapping[str, Any], study: str) -> list[str]:
    """Return a study's feature sets: the top-level `features`, else its own, else the default."""
    own = config["studies"].get(study, {}).get("features")
    return list(config.get("features") or own or DEFAULT_FEATURES)


def results_folder(given: Path | None) -> Path:
    """Return the given folder, else the one that ./config.yaml names, else ./results."""
    if given or not Path("config.yaml").exists():
        return given or Path("results")
    import yaml

    try:
        config = yaml.safe_load(Path("config.yaml").read_bytes()) or {}
    except yaml.YAMLError as error:
        raise SocialcoreError(f"config.yaml is not valid YAML: {error}") from None
    return Path(config.get("results", "results")).expanduser()

"""The configuration as plain values, which need only what Snakemake itself installs."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from socialcore.common.errors import SocialcoreError

PACKAGE = Path(__file__).parents[1]
WORKFLOW = PACKAGE / "_workflow" if (PACKAGE / "_workflow").is_dir() else PACKAGE.parent
"""The folder of the Snakefile and the default config.yaml, in a wheel or a checkout."""
DEFAULT_FEATURES = ["siglip2", "siglip2_large"]
"""Not in config.yaml, so that a top-level `features` is always the user's own."""
MAPPED_FACES = 6000
"""A study with more faces has its matrices mapped from disk."""
CACHE = "_cache"
"""The folder, beside the studies', of the caches that they share."""
SCORES = "scores"
"""The folder, beside the studies', of the tables that the `score` key asks for."""
STUDY_NAME = r"[A-Za-z0-9][A-Za-z0-9_-]*"

Device = Literal["auto", "cpu", "cuda", "mps"]


def with_defaults(config: Any) -> Any:
    """Return `config` laid over the default config.yaml, key by key, as Snakemake merges files."""
    import yaml

    return _over(yaml.safe_load((WORKFLOW / "config.yaml").read_bytes()), config)


def _over(defaults: object, given: object) -> object:
    if isinstance(defaults, dict) and isinstance(given, dict):
        return defaults | {key: _over(defaults.get(key), value) for key, value in given.items()}
    return given


def features_of(config: Mapping[str, Any], study: str) -> list[str]:
    """Return a study's feature sets: the top-level `features`, else its own, else the default."""
    chosen = config["studies"].get(study, {}).get("features")
    return list(config.get("features") or chosen or DEFAULT_FEATURES)


def results_folder(given: Path | None) -> Path:
    """Return the given folder, else the one that ./config.yaml names, else ./results."""
    if given or not Path("config.yaml").exists():
        return given or Path("results")
    import yaml

    try:
        config = yaml.safe_load(Path("config.yaml").read_bytes())
    except yaml.YAMLError as error:
        raise SocialcoreError(f"config.yaml is not valid YAML: {error}") from None
    named = config.get("results") if isinstance(config, dict) else None
    return Path(named if isinstance(named, str) else "results").expanduser()

"""What the commands that work on a project's folder share."""

import os
from importlib.util import find_spec
from pathlib import Path

from socialcore.errors import SocialcoreError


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


def command(words: str) -> str:
    """Return a socialcore command as this user would type it."""
    return f"{os.environ.get('SOCIALCORE_COMMAND', 'socialcore')} {words}"


def require(*modules: str) -> None:
    """Raise an error that says what to install, if one of these is missing."""
    if absent := [module for module in modules if find_spec(module) is None]:
        raise SocialcoreError(f'This needs {absent[0]}. In a clone, run: pip install ".[workflow]"')

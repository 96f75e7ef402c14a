"""What the commands that work on a project's folder share."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import NoReturn

from socialcore.errors import SocialcoreError


def results_folder(given: Path | None) -> Path:
    if given or not Path("config.yaml").exists():
        return given or Path("results")
    import yaml

    try:
        config = yaml.safe_load(Path("config.yaml").read_bytes()) or {}
    except yaml.YAMLError as error:
        raise SocialcoreError(f"config.yaml is not valid YAML: {error}") from None
    return Path(config.get("results", "results")).expanduser()


def command(words: str) -> str:
    """As this user would type it."""
    return f"{os.environ.get('SOCIALCORE_COMMAND', 'socialcore')} {words}"


def require(module: str) -> None:
    if find_spec(module) is None:
        raise SocialcoreError(f'This needs {module}. In a clone, run: pip install ".[workflow]"')


def become(module: str, *arguments: object) -> NoReturn:
    require(module)
    os.execv(sys.executable, [sys.executable, "-m", module, *map(str, arguments)])

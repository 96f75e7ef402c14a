"""What the commands that work on a project's folder share."""

import os
from importlib.util import find_spec
from pathlib import Path

from socialcore.errors import SocialcoreError
from socialcore.files import can_write
from socialcore.studies.locate import data_root, user_cache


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


def move_read_only_cache() -> None:
    """Give Snakemake a cache in this folder, if it cannot write to the user's own."""
    if can_write(user_cache() / "snakemake"):
        return
    downloads = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    os.environ.setdefault("HF_HOME", str(downloads / "huggingface"))  # these stay where they are
    os.environ.setdefault("TORCH_HOME", str(downloads / "torch"))
    os.environ["SOCIALCORE_DATA"] = str(data_root())
    os.environ["XDG_CACHE_HOME"] = str(Path(".snakemake", "cache").absolute())
    user_cache().mkdir(parents=True, exist_ok=True)


def command(words: str) -> str:
    """Return a socialcore command as this user would type it."""
    return f"{os.environ.get('SOCIALCORE_COMMAND', 'socialcore')} {words}"


def require(*modules: str) -> None:
    """Raise an error that says what to install, if one of these is missing."""
    if absent := [module for module in modules if find_spec(module) is None]:
        raise SocialcoreError(f'This needs {absent[0]}. In a clone, run: pip install ".[workflow]"')

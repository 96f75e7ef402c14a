"""Where the MLflow store is. Standard library only."""

import os
from pathlib import Path
from urllib.parse import urlsplit


def default_uri(results: Path) -> str:
    return f"sqlite:///{results.absolute().as_posix()}/mlflow.db"


def tracking_uri(results: Path) -> str:
    return os.environ.get("MLFLOW_TRACKING_URI") or default_uri(results)


def local_folder(artifacts: str) -> Path | None:
    """Return the folder of an artifact URI, or None if it is not on this machine's disk."""
    from urllib.request import url2pathname  # a tenth of a second

    parts = urlsplit(artifacts)
    return Path(url2pathname(parts.path)) if parts[:2] == ("file", "") else None

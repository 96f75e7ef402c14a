"""Where the MLflow store is. Standard library only."""

import os
from pathlib import Path


def default_uri(results: Path) -> str:
    return f"sqlite:///{results.absolute().as_posix()}/mlflow.db"


def tracking_uri(results: Path) -> str:
    return os.environ.get("MLFLOW_TRACKING_URI") or default_uri(results)

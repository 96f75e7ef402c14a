"""Fetching a registered model's file, without running the code that comes with it."""

from pathlib import Path

import mlflow

from socialcore.common.errors import SocialcoreError
from socialcore.tracking.connection import connect
from socialcore.tracking.location import default_uri
from socialcore.tracking.packaging import MODEL_FILE


def download_model(uri: str) -> Path:
    """Return the model's file, from the store that MLflow is pointed at or else from ./results."""
    is_set = mlflow.is_tracking_uri_set()
    if not (is_set or Path("results/mlflow.db").exists()):
        raise SocialcoreError(f"To load {uri}, set MLFLOW_TRACKING_URI to its store.")
    store = mlflow.get_tracking_uri() if is_set else default_uri(Path("results"))
    with connect(store, f"load {uri} from"):
        return Path(mlflow.artifacts.download_artifacts(uri), "artifacts", MODEL_FILE)

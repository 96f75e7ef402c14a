"""Fetching a registered model's file. Its code is neither fetched for use nor run."""

import os
from pathlib import Path

import mlflow

from socialcore.errors import SocialcoreError
from socialcore.tracking.location import default_uri
from socialcore.tracking.packaging import MODEL_FILE


def download_model(uri: str) -> Path:
    """The store is the one that MLflow is pointed at or, failing that, the one in ./results."""
    if not mlflow.is_tracking_uri_set() and "MLFLOW_TRACKING_URI" not in os.environ:
        if not Path("results/mlflow.db").exists():
            raise SocialcoreError(f"To load {uri}, set MLFLOW_TRACKING_URI to its store.")
        mlflow.set_tracking_uri(default_uri(Path("results")))
    try:
        return Path(mlflow.artifacts.download_artifacts(uri), "artifacts", MODEL_FILE)
    except mlflow.exceptions.MlflowException as error:
        raise SocialcoreError(f"Cannot load {uri}: {error}") from error

"""Fetching a registered model's file, without running the code that comes with it."""

from pathlib import Path

import mlflow
from mlflow.store.artifact.utils.models import get_model_name_and_version

from socialcore.common.errors import SocialcoreError
from socialcore.common.messages import log, warn
from socialcore.tracking.connection import connect
from socialcore.tracking.location import default_uri
from socialcore.tracking.packaging import MODEL_FILE
from socialcore.tracking.runs import OUT_OF_DATE_TAG


def download_model(uri: str) -> Path:
    """Return the model's file, from the store that MLflow is pointed at or else from ./results."""
    is_set = mlflow.is_tracking_uri_set()
    if not (is_set or Path("results/mlflow.db").exists()):
        raise SocialcoreError(f"To load {uri}, set MLFLOW_TRACKING_URI to its store.")
    store = mlflow.get_tracking_uri() if is_set else default_uri(Path("results"))
    with connect(store, f"load {uri} from"):
        folder = mlflow.artifacts.download_artifacts(uri)
        if uri.startswith("models:/"):
            _describe_version(uri)
    return Path(folder, "artifacts", MODEL_FILE)


def _describe_version(uri: str) -> None:
    """Say which version a models:/ URI names, and warn if it is out of date."""
    client = mlflow.MlflowClient()
    name, *number = get_model_name_and_version(client, uri.rstrip("/"))
    if not number:  # the id of a logged model
        return
    log.info(f"{uri} is version {number[0]} of {name}.")
    if OUT_OF_DATE_TAG in client.get_model_version(name, *number).tags:
        warn(
            f"{uri} is tagged {OUT_OF_DATE_TAG}: its study's ratings or photos have changed "
            "since it was fitted, or the study's last run did not have its fit or its trait."
        )

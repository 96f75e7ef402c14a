"""Where the MLflow store is. Standard library only."""

import os
from pathlib import Path

# Set before mlflow is imported: no telemetry, and a server that is down fails in seconds.
ENVIRONMENT = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "3",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_LOGGING_LEVEL": "ERROR",
}


def default_uri(results: Path) -> str:
    return f"sqlite:///{results.absolute().as_posix()}/mlflow.db"


def tracking_uri(results: Path) -> str:
    return os.environ.get("MLFLOW_TRACKING_URI") or default_uri(results)

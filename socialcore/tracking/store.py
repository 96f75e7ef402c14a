"""Opening the MLflow store for writing: one writer at a time, and whole after any crash."""

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import mlflow
from filelock import FileLock

from socialcore.common.files import PARTIAL, atomic
from socialcore.common.messages import log
from socialcore.tracking.connection import connect
from socialcore.tracking.location import default_uri

ARTIFACTS = "mlartifacts"
_ROOT_TAG = "socialcore.artifacts"
# Where MLflow keeps absolute paths.
_PATH_COLUMNS = {
    "experiments": "artifact_location",
    "experiment_tags": "value",
    "runs": "artifact_uri",
    "logged_models": "artifact_location",
    "model_versions": "storage_location",
}
_ADVICE = (
    "Check that the server is up and the disk has room, then run again: the finished files are "
    "safe. "
)


@contextmanager
def open_experiment(results: Path, uri: str, study: str) -> Iterator[str]:
    """Yield the id of the study's experiment, with MLflow pointed at it."""
    with FileLock(results / ".mlflow.lock"), connect(uri, "write to", _ADVICE):
        artifacts = (results / ARTIFACTS).absolute().as_uri()
        if uri == default_uri(results):
            _create(results / "mlflow.db")
            _follow_move(results / "mlflow.db", artifacts)
        # A server keeps artifacts its own way; a bare database needs to be told where.
        root = None if uri.startswith(("http", "databricks")) else artifacts
        yield _experiment(study, root)


@contextmanager
def scratch_folder(results: Path) -> Iterator[Path]:
    """Yield an empty folder on the artifacts' disk, for hard links. It needs the store's lock."""
    folder = results / ".mlflow.scratch"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _create(database: Path) -> None:
    """Create a missing store, whole or not at all."""
    if database.exists():
        return
    for leftover in database.parent.glob(f"{PARTIAL}*"):
        leftover.unlink()
    with atomic(database) as scratch:
        mlflow.MlflowClient(f"sqlite:///{scratch.absolute().as_posix()}").search_experiments()


def _follow_move(database: Path, artifacts: str) -> None:
    """Rewrite the paths in a store that has been moved, which MLflow's API cannot do."""
    with closing(sqlite3.connect(database)) as connection, connection:
        query = "SELECT DISTINCT value FROM experiment_tags WHERE key = ? AND value != ?"
        for (old,) in connection.execute(query, (_ROOT_TAG, artifacts)).fetchall():
            log.info(f"The results have moved from {old}; updating the store.")
            for table, column in _PATH_COLUMNS.items():
                update = f"UPDATE {table} SET {column} = replace({column}, ?, ?)"
                connection.execute(update, (old, artifacts))


def _experiment(study: str, artifacts: str | None) -> str:
    client = mlflow.MlflowClient()
    experiment = client.get_experiment_by_name(study)
    if experiment is None:
        tags = {"mlflow.experimentKind": "custom_model_development"}
        tags["mlflow.note.content"] = (
            "If the r columns are missing, choose Views, Fits by accuracy."
        )
        tags |= {_ROOT_TAG: artifacts} if artifacts else {}
        client.create_experiment(study, artifacts and f"{artifacts}/{study}", tags)
    elif experiment.lifecycle_stage == "deleted":
        client.restore_experiment(experiment.experiment_id)
    return str(mlflow.set_experiment(study).experiment_id)

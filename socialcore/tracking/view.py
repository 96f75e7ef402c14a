"""The table of runs that a user meets first in MLflow's UI, and the links that open it."""

import json
from pathlib import Path
from urllib.parse import urlencode

import mlflow

from socialcore.tracking.connection import connect
from socialcore.tracking.database import follow_move
from socialcore.tracking.location import STORE, default_uri

_NAME = "Fits by accuracy"
_KEY = "socialcore"
_TAG = f"mlflow.sharedViewState.{_KEY}"
_R = "metrics.`cv_pearson`"
_WIDTHS = {
    "attributes.`Run Name`": 270,
    _R: 130,
    "metrics.`cv_pearson_low`": 135,
    "metrics.`cv_pearson_high`": 140,
    "metrics.`cv_pearson_vs_champion`": 200,
    "metrics.`cv_pearson_vs_champion_low`": 230,
    "metrics.`cv_pearson_vs_champion_high`": 235,
    "params.`trait`": 130,
    "params.`feature_sets`": 200,
    "tags.`compared_with`": 180,
}
# Without this, MLflow opens its pages for language models, on which a study looks empty.
_MODE = {"workflowType": "machine_learning"}

# MLflow keeps these two choices in the browser, where no link or tag can set them.
ADVICE = (
    "To keep the columns of r after a reload, click “Override saved view” once. If MLflow "
    "shows its GenAI pages, click “Model training” at the top left."
)


def save_view(experiment: str) -> None:
    columns = {"selectedColumns": [*_WIDTHS], "columnOrder": [*_WIDTHS], "columnWidths": _WIDTHS}
    state = json.dumps({"orderByKey": _R, "orderByAsc": False, **columns})
    view = json.dumps({"name": _NAME, "createdAt": 0, "state": state})
    mlflow.MlflowClient().set_experiment_tag(experiment, _TAG, view)


def links(results: Path, uri: str, server: str) -> dict[str, str]:
    """Return links to the runs and to the models of each study in `results`, by label."""
    with connect(uri, "read"):
        if uri == default_uri(results):
            follow_move(results / STORE)
        studies = mlflow.search_experiments()
    found = {}
    for study in sorted(studies, key=lambda study: study.name):
        if (results / study.name).is_dir():
            # A store of version 0.1 has no view, and nested runs. Sorting lays them side by side.
            view = {"viewStateShareKey": _KEY} if _TAG in study.tags else {"orderByKey": _R}
            runs = f"experiments/{study.experiment_id}/runs?{urlencode(view | _MODE)}"
            models = urlencode({"searchInput": f"socialcore-{study.name}"} | _MODE)
            found[f"Runs of {study.name}"] = f"{server}/#/{runs}"
            found[f"Models of {study.name}"] = f"{server}/#/models?{models}"
    return found or {"Experiments": f"{server}/#/experiments?{urlencode(_MODE)}"}

"""Which project a study's name belongs to, on a store that several share."""

import json
import socket
import uuid
from pathlib import Path

import mlflow

from socialcore.common.errors import SocialcoreError
from socialcore.common.files import write_text
from socialcore.studies.layout import Layout

_TAG = "socialcore.project"


def claim_name(folder: Layout, experiment: str, take_over: bool) -> None:
    """Tag the experiment as this project's, or raise if it belongs to another.

    A project stays the same when its results are moved, or are made anew in the same place.
    A copy beside its original is another.
    """
    if not folder.project.exists():
        write_text(folder.project, uuid.uuid4().hex)
    key, place = folder.project.read_text(encoding="utf-8"), str(folder.root.resolve())
    client, ours = mlflow.MlflowClient(), {"id": key, "place": place, "host": socket.gethostname()}
    owner = json.loads(client.get_experiment(experiment).tags.get(_TAG, "null")) or ours
    if owner["place"] == place:
        same = owner["id"] == key or owner["host"] == ours["host"]
    else:
        same = owner["id"] == key and not Layout(Path(owner["place"])).project.exists()
    if not (same or take_over):
        raise SocialcoreError(
            f"On this MLflow store, the study {folder.root.name!r} belongs to another project "
            f"({owner['place']} on {owner['host']}). Your files are finished, but registering them "
            "would take its aliases. Give your study another name in config.yaml, or take the name "
            f"over with: socialcore restore --take-over {folder.root.name}"
        )
    client.set_experiment_tag(experiment, _TAG, json.dumps(ours))

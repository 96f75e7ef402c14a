"""Which project a study's name belongs to, on a store that several share."""

import json
import socket
import uuid
from pathlib import Path

import mlflow

from socialcore.common.errors import SocialcoreError
from socialcore.common.files import write_text

_TAG = "socialcore.project"
_KEY_FILE = "work/project.txt"  # no output, since it must outlast every run


def claim_name(folder: Path, experiment: str, take_over: bool) -> None:
    """Tag the experiment as this project's, or raise if it belongs to another.

    A project stays the same when its results are moved, or are made anew in the same place.
    A copy beside its original is another.
    """
    if not (file := folder / _KEY_FILE).exists():
        write_text(file, uuid.uuid4().hex)
    key = file.read_text(encoding="utf-8")
    place = str(folder.resolve())
    ours = {"id": key, "place": place, "host": socket.gethostname()}
    client = mlflow.MlflowClient()
    owner = json.loads(client.get_experiment(experiment).tags.get(_TAG, "null")) or ours
    if owner["place"] == place:
        same = owner["id"] == key or owner["host"] == ours["host"]
    else:
        same = owner["id"] == key and not Path(owner["place"], _KEY_FILE).exists()
    if not (same or take_over):
        raise SocialcoreError(
            f"On this MLflow store, the study {folder.name!r} belongs to another project "
            f"({owner['place']} on {owner['host']}). Your files are finished, but registering "
            "them would replace that project's champions. Give your study another name in "
            "config.yaml, or take the name over with: socialcore restore --take-over "
            f"{folder.name}"
        )
    client.set_experiment_tag(experiment, _TAG, json.dumps(ours))

"""A store is created whole or not at all."""

import mlflow
import pytest

from socialcore.common.files import PARTIAL
from socialcore.tracking.location import default_uri
from socialcore.tracking.store import open_experiment


def test_an_interrupted_creation_leaves_no_store(tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    uri = default_uri(tmp_path)
    try:
        with monkeypatch.context() as patch:
            patch.setattr(mlflow.MlflowClient, "search_experiments", interrupt)
            with pytest.raises(KeyboardInterrupt), open_experiment(tmp_path, uri, "mine"):
                pass
        assert not (tmp_path / "mlflow.db").exists()
        with open_experiment(tmp_path, uri, "mine") as experiment:
            assert mlflow.get_experiment(experiment).name == "mine"
        assert not list(tmp_path.glob(f"{PARTIAL}*"))
    finally:
        mlflow.set_tracking_uri(None)

"""What MLflow runs when a registered model is loaded. It is copied into each one."""

import sys
from pathlib import Path
from typing import Any

import mlflow
import pandas as pd


class Impressions(mlflow.pyfunc.PythonModel):  # type: ignore[misc]
    """A DataFrame with a binary `image` column to one column a trait, `status` and `flags`."""

    def load_context(self, context: Any) -> None:
        # Last on the path: an installed socialcore is preferred to the copy inside the model.
        sys.path.append(context.artifacts["library"])
        from socialcore import load_model

        self.scorer = load_model(Path(context.artifacts["model"]))

    def predict(self, context: Any, model_input: pd.DataFrame, params: Any = None) -> Any:
        # Only bytes are scored, so that a request can never name a file on the server.
        images = [bytes(i) if isinstance(i, bytes | bytearray) else b"" for i in model_input.image]
        table = self.scorer.score(images, details=True).set_axis(model_input.index)
        scores = table.iloc[:, 3 : 3 + len(self.scorer.traits)]
        if scores.isna().any(axis=None):
            scores = scores.astype("Float64")  # served as null, since JSON has no NaN
        return scores.assign(status=table["status"], flags=table["flags"])


mlflow.models.set_model(Impressions())

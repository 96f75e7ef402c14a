"""Where a model comes from: the package, a file, a results folder or MLflow."""

import pkgutil
from pathlib import Path

from socialcore.errors import SocialcoreError
from socialcore.impressions.scorer import Scorer
from socialcore.models.file import read_model
from socialcore.tables import read_table

READY_MODEL = Path(__file__).parents[1] / "ready" / "omi-fusion.npz"
_MLFLOW_SCHEMES = ("models:/", "runs:/")


def load_model(source: str | Path | None = None, device: str = "auto") -> Scorer:
    """Load a model file, a results folder's best fit or an MLflow URI such as `models:/…`.

    Without `source` it is the ready model, fitted on OMI and under CC BY-NC-SA 4.0. `device` is
    `auto`, `cpu` or `cuda`.
    """
    return Scorer(read_model(model_file(source)), device)


def model_file(source: str | Path | None) -> Path:
    if source is None:
        return READY_MODEL
    if str(source).startswith(_MLFLOW_SCHEMES):
        try:
            download = pkgutil.resolve_name("socialcore.tracking.download:download_model")
        except ImportError:
            raise SocialcoreError("An MLflow URI needs the `registry` extra installed.") from None
        return Path(download(str(source)))
    path = Path(source).expanduser()
    if not path.exists():
        raise SocialcoreError(f"{source} is no model file, results folder or models:/ URI.")
    return _champion(path) if path.is_dir() else path


def study_results(folder: Path) -> Path:
    """A study's own results folder, given that folder or the one above it."""
    tables = [*folder.glob("metrics.csv")] or sorted(folder.glob("*/metrics.csv"))
    if not tables:
        raise SocialcoreError(f"{folder} holds no metrics.csv. Run the workflow first.")
    if len(tables) > 1:
        studies = ", ".join(str(table.parent) for table in tables)
        raise SocialcoreError(f"{folder} holds several studies. Name one of {studies}.")
    return tables[0].parent


def _champion(folder: Path) -> Path:
    study = study_results(folder)
    best = read_table(study / "metrics.csv").groupby("features")["cv_pearson"].mean().idxmax()
    return study / "models" / f"{best}.npz"

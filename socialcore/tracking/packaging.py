"""A model file as an MLflow model that loads where socialcore is not installed."""

import shutil
import zipfile
from importlib.metadata import version
from pathlib import Path
from typing import Any

from socialcore.features.catalogue import NETWORKS
from socialcore.features.resolve import locate_weights
from socialcore.models.model import FittedModel
from socialcore.tracking.store import mlflow

MODEL_FILE = "model.npz"
_PACKAGE = Path(__file__).parents[1]
_NOT_FOR_SCORING = {"_workflow", "analysis", "cli", "config", "report", "steps", "training"}
_ALWAYS = (
    *("dlib", "face_recognition_models", "mlflow", "numpy", "opencv-python-headless"),
    *("pandas", "pillow", "pillow-heif", "tqdm"),
)
# Larger weights files would be copied into every trait's model, so they are found by checksum.
MAX_WEIGHTS_BYTES = 32 * 1024**2


def zip_library(folder: Path) -> Path:
    """The scoring code. It travels with the model, so pip is never asked for `socialcore`."""
    with zipfile.ZipFile(folder / "library.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for file in sorted(_PACKAGE.rglob("*.py")):
            if file.relative_to(_PACKAGE).parts[0] not in _NOT_FOR_SCORING:
                archive.write(file, file.relative_to(_PACKAGE.parent))
    return folder / "library.zip"


def requirements(model: FittedModel) -> list[str]:
    networks = {block.recipe.network for block in model.blocks} - {None}
    names = [*_ALWAYS]
    names += ["safetensors", "torch", "torchvision"] if networks else []
    names += ["transformers"] if networks - set(NETWORKS) else []
    return [f"{name}=={version(name).partition('+')[0]}" for name in sorted(names)]


def log_model(model: FittedModel, file: Path, library: Path, run_id: str) -> Any:
    """Log `file`, which holds `model`, to the run. `library` is from `zip_library`."""
    types = mlflow.types
    outputs = [types.ColSpec("double", trait, required=False) for trait in model.traits]
    outputs += [types.ColSpec("string", "status"), types.ColSpec("string", "flags")]
    signature = mlflow.models.ModelSignature(
        types.Schema([types.ColSpec("binary", "image")]), types.Schema(outputs)
    )
    weights = [
        locate_weights(block.recipe, role)
        for block in model.blocks
        for role in ("weights", "tuned")
        if getattr(block.recipe, role) and _is_small(Path(getattr(block.recipe, role)))
    ]
    artifacts = {"model": shutil.copy(file, library.with_name(MODEL_FILE)), "library": library}
    artifacts |= {f"weights_{index}": path for index, path in enumerate(weights)}
    return mlflow.models.Model.log(
        artifact_path=None,
        flavor=mlflow.pyfunc,
        name="model",
        run_id=run_id,
        python_model=str(Path(__file__).with_name("pyfunc_model.py")),
        artifacts={name: str(path) for name, path in artifacts.items()},
        signature=signature,
        pip_requirements=requirements(model),
    )


def _is_small(file: Path) -> bool:
    return file.exists() and file.stat().st_size <= MAX_WEIGHTS_BYTES

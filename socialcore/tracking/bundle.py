"""The code that travels with a registered model, so that pip is never asked for `socialcore`."""

import sys
import zipfile
from collections.abc import Iterable
from importlib.metadata import distributions, version
from pathlib import Path
from typing import Any

from socialcore.common.config import PACKAGE
from socialcore.common.recipe import Recipe
from socialcore.features.catalogue import is_timm, network_of
from socialcore.features.resolve import plain_loader

# Whole, since a process keeps the first bundle that it loads, whichever models follow.
_SUBPACKAGES = ("api", "common", "faces", "features", "models", "scoring", "studies")
_LIBRARIES = (
    "dlib", "face_recognition_models", "huggingface_hub", "mlflow", "numpy", "pandas", "pillow",
    "pillow_heif", "safetensors", "scipy", "torch", "tqdm",
)  # fmt: skip
_OPENCVS = [f"opencv-{kind}python{end}" for kind in ("", "contrib-") for end in ("-headless", "")]


def zip_library(folder: Path) -> Path:
    """Write the code that scoring can need to `library.zip` in the folder, and return its path."""
    files = [file for name in _SUBPACKAGES for file in sorted((PACKAGE / name).rglob("*.py"))]
    with zipfile.ZipFile(folder / "library.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for file in [PACKAGE / "__init__.py", *files]:
            archive.write(file, file.relative_to(PACKAGE.parent))
    return folder / "library.zip"


def environment(recipes: Iterable[Recipe]) -> dict[str, Any]:
    """Return a conda environment that scores with these recipes, and needs no compiler.

    PyPI has dlib as source alone. pip finds conda-forge's build in place, and leaves it.
    """
    python = f"python={sys.version_info.major}.{sys.version_info.minor}"
    built = [python, f"dlib={version('dlib')}=cpu*", "pip"]
    names = sorted(_libraries(recipes))
    pip = {"pip": [f"{name}=={version(name).partition('+')[0]}" for name in names]}
    return {"name": "socialcore-model", "channels": ["conda-forge"], "dependencies": [*built, pip]}


def _libraries(recipes: Iterable[Recipe]) -> set[str]:
    """Return the libraries that scoring with these recipes imports."""
    opencv = next((name for name in _OPENCVS if any(distributions(name=name))), _OPENCVS[0])
    needed = {*_LIBRARIES, opencv}
    for recipe in recipes:
        if recipe.kind != "network":
            continue
        if is_timm(recipe.network):
            needed |= {"timm", "torchvision"}
        elif network_of(recipe.network).family != "hub":
            needed.add("torchvision")
        elif not plain_loader(recipe):
            needed.add("transformers")
    return needed

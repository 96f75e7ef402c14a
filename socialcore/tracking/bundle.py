"""The code that travels with a registered model, so that pip is never asked for `socialcore`.

It is whatever scoring imports. Standard library only.
"""

import sys
import zipfile
from collections.abc import Iterable
from functools import cache
from importlib.metadata import packages_distributions, version
from itertools import product
from pathlib import Path
from typing import Any

from socialcore.common.recipe import Recipe
from socialcore.features.catalogue import KINDS, NETWORKS, code_of
from socialcore.workflow.fingerprints import PACKAGE, code_digest, file_of, imported_by

_UNIMPORTED = ("mlflow", "face_recognition_models")  # the model's loader; dlib's weights
_distributions = cache(packages_distributions)


def _imported(feature_sets: Iterable[tuple[str, str | None]]) -> set[str]:
    """Return the modules that scoring imports, for feature sets of these kinds and networks."""
    named = (name.partition(":")[0] for pair in feature_sets for name in code_of(*pair))
    return imported_by("socialcore.api.models", *named)


def _bundled() -> dict[str, Path]:
    """Return the modules of every feature set, since a process keeps the first bundle it loads."""
    modules = sorted(_imported(product(KINDS, NETWORKS)))
    return {module: file for module in modules if (file := file_of(module))}


def scoring_digest() -> str:
    return code_digest(*_bundled(), "socialcore.tracking.pyfunc_model")


def zip_library(folder: Path) -> Path:
    with zipfile.ZipFile(folder / "library.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for file in _bundled().values():
            archive.write(file, file.relative_to(PACKAGE.parent))
    return folder / "library.zip"


def environment(recipes: Iterable[Recipe]) -> dict[str, Any]:
    """Return a conda environment that scores with these recipes, and needs no compiler.

    PyPI has dlib as source alone. pip finds conda-forge's build in place, and leaves it.
    """
    python = f"python={sys.version_info.major}.{sys.version_info.minor}"
    built = [python, f"dlib={version('dlib')}=cpu*", "pip"]
    pip = {"pip": _requirements(recipes)}
    return {"name": "socialcore-model", "channels": ["conda-forge"], "dependencies": [*built, pip]}


def _requirements(recipes: Iterable[Recipe]) -> list[str]:
    imported = _imported((recipe.kind, recipe.network) for recipe in recipes)
    libraries = {name for name in imported if not file_of(name)} - sys.stdlib_module_names
    names = {*_UNIMPORTED, *(_distributions().get(name, [name])[0].lower() for name in libraries)}
    return [f"{name}=={version(name).partition('+')[0]}" for name in sorted(names)]

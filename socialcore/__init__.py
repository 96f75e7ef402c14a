"""Predict the first impressions that raters form of faces. Never what a person is like.

import socialcore
socialcore.load_model().score(["me.jpg"])
"""

import pkgutil
from typing import TYPE_CHECKING, Any

from socialcore.errors import SocialcoreError
from socialcore.version import __version__

if TYPE_CHECKING:
    from socialcore.regression.estimator import PaperRegressor
    from socialcore.scoring.scorer import Scorer
    from socialcore.scoring.sources import load_model
    from socialcore.stimuli.editing.batch import edit_photos
    from socialcore.stimuli.measuring import measure
    from socialcore.stimuli.selection.select import Selection, select
    from socialcore.stimuli.task.write import write_task

__all__ = [
    "PaperRegressor",
    "Scorer",
    "Selection",
    "SocialcoreError",
    "__version__",
    "edit_photos",
    "load_model",
    "measure",
    "select",
    "write_task",
]

# Imported on first use, so that the Snakefile and `--help` need none of the heavy libraries.
_LAZY = {
    "PaperRegressor": "socialcore.regression.estimator",
    "Scorer": "socialcore.scoring.scorer",
    "Selection": "socialcore.stimuli.selection.select",
    "edit_photos": "socialcore.stimuli.editing.batch",
    "load_model": "socialcore.scoring.sources",
    "measure": "socialcore.stimuli.measuring",
    "select": "socialcore.stimuli.selection.select",
    "write_task": "socialcore.stimuli.task.write",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'socialcore' has no attribute {name!r}")
    return pkgutil.resolve_name(f"{_LAZY[name]}:{name}")

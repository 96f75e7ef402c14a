"""Predict the first impressions that raters form of faces. Never what a person is like.

import socialcore
socialcore.load_model().score(["me.jpg"])
socialcore.fit("faces/", "ratings.csv").accuracy
"""

import pkgutil
from typing import TYPE_CHECKING, Any

from socialcore.errors import SocialcoreError
from socialcore.version import __version__

if TYPE_CHECKING:
    from socialcore.api.embedding import embed
    from socialcore.api.fitting import Fitted, fit
    from socialcore.api.transformer import Embedder
    from socialcore.ratings.read import Ratings, read_ratings
    from socialcore.regression.estimator import PaperRegressor
    from socialcore.scoring.check import check
    from socialcore.scoring.scorer import Scorer
    from socialcore.scoring.sources import load_model
    from socialcore.stimuli.blending.averages import average, morph
    from socialcore.stimuli.blending.preparing import prepare
    from socialcore.stimuli.blending.transforms import transform
    from socialcore.stimuli.editing.batch import edit_photos
    from socialcore.stimuli.measuring import measure
    from socialcore.stimuli.selection.select import Selection, select
    from socialcore.stimuli.task.write import write_task

__all__ = [
    "Embedder",
    "Fitted",
    "PaperRegressor",
    "Ratings",
    "Scorer",
    "Selection",
    "SocialcoreError",
    "__version__",
    "average",
    "check",
    "edit_photos",
    "embed",
    "fit",
    "load_model",
    "measure",
    "morph",
    "prepare",
    "read_ratings",
    "select",
    "transform",
    "write_task",
]

# Imported on first use, so that the Snakefile and `--help` need none of the heavy libraries.
_LAZY = {
    "Embedder": "socialcore.api.transformer",
    "Fitted": "socialcore.api.fitting",
    "PaperRegressor": "socialcore.regression.estimator",
    "Ratings": "socialcore.ratings.read",
    "Scorer": "socialcore.scoring.scorer",
    "Selection": "socialcore.stimuli.selection.select",
    "average": "socialcore.stimuli.blending.averages",
    "check": "socialcore.scoring.check",
    "edit_photos": "socialcore.stimuli.editing.batch",
    "embed": "socialcore.api.embedding",
    "fit": "socialcore.api.fitting",
    "load_model": "socialcore.scoring.sources",
    "measure": "socialcore.stimuli.measuring",
    "morph": "socialcore.stimuli.blending.averages",
    "prepare": "socialcore.stimuli.blending.preparing",
    "read_ratings": "socialcore.ratings.read",
    "select": "socialcore.stimuli.selection.select",
    "transform": "socialcore.stimuli.blending.transforms",
    "write_task": "socialcore.stimuli.task.write",
}


def __dir__() -> list[str]:
    return __all__


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'socialcore' has no attribute {name!r}")
    return pkgutil.resolve_name(f"{_LAZY[name]}:{name}")

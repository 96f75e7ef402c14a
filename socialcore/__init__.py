"""Predict the first impressions that raters form of faces. Never what a person is like.

import socialcore
socialcore.load_model().score(["me.jpg"])
socialcore.fit("faces/", "ratings.csv").accuracy
"""

import ast
import importlib
import inspect
import sys
from typing import TYPE_CHECKING, Any

# The public names. Each is imported on first use, so that the Snakefile and `--help` need none of
# the heavy libraries.
if TYPE_CHECKING:
    from socialcore.api.checking import check as check
    from socialcore.api.edit_preview import EditPreview as EditPreview
    from socialcore.api.embedding import embed as embed
    from socialcore.api.fitted import Fitted as Fitted
    from socialcore.api.fitting import fit as fit
    from socialcore.api.models import load_model as load_model
    from socialcore.api.stimuli import edit_photos as edit_photos
    from socialcore.api.stimuli import select as select
    from socialcore.api.study_preview import preview_study as preview_study
    from socialcore.api.transformer import Embedder as Embedder
    from socialcore.common.errors import SocialcoreError as SocialcoreError
    from socialcore.common.errors import SocialcoreWarning as SocialcoreWarning
    from socialcore.common.progress import Progress as Progress
    from socialcore.common.progress import watch as watch
    from socialcore.common.version import __version__ as __version__
    from socialcore.faces.photo_sets import list_photos as list_photos
    from socialcore.faces.photo_sets import open_image as open_image
    from socialcore.models.estimator import PaperRegressor as PaperRegressor
    from socialcore.ratings.question import Question as Question
    from socialcore.ratings.read import Ratings as Ratings
    from socialcore.ratings.read import preview_ratings as preview_ratings
    from socialcore.ratings.read import read_ratings as read_ratings
    from socialcore.scoring.scorer import Scorer as Scorer
    from socialcore.scoring.spreadsheet import describe_flags as describe_flags
    from socialcore.scoring.spreadsheet import write_scores as write_scores
    from socialcore.scoring.traits import list_traits as list_traits
    from socialcore.stimuli.blending.morphing import average as average
    from socialcore.stimuli.blending.morphing import morph as morph
    from socialcore.stimuli.blending.morphing import transform as transform
    from socialcore.stimuli.blending.preparing import prepare as prepare
    from socialcore.stimuli.measuring import measure as measure
    from socialcore.stimuli.selection.select import Selection as Selection
    from socialcore.task.write import write_task as write_task


def _homes() -> dict[str, str]:
    """Return the module of each public name, as the imports above give it."""
    nodes = ast.walk(ast.parse(inspect.getsource(sys.modules[__name__])))
    imports = [node for node in nodes if isinstance(node, ast.ImportFrom)]
    return {
        alias.name: str(node.module) for node in imports for alias in node.names if alias.asname
    }


_HOMES = _homes()
__all__ = sorted(_HOMES)


def __dir__() -> list[str]:
    return __all__


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'socialcore' has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name]), name)

"""Where a model comes from: the package, a file, a results folder or MLflow."""

from collections.abc import Sequence
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, get_args

from socialcore.common.config import CACHE, Device, results_folder
from socialcore.common.errors import SocialcoreError
from socialcore.common.messages import warn
from socialcore.faces.store import FaceStore
from socialcore.models.file import read_model
from socialcore.models.shipped import READY, SHIPPED
from socialcore.scoring.scorer import Scorer
from socialcore.studies.results import champion_file, files_of, is_stale, study_of

if TYPE_CHECKING:
    from socialcore.api.fitted import Fitted

_MLFLOW_SCHEMES = ("models:/", "runs:/")
_DEVICES = get_args(Device)


def load_model(
    source: "str | Path | Scorer | Fitted | None" = None, device: str = "auto"
) -> Scorer:
    """Open a model, to score photos with.

    A photo that is in the cache of this folder's results is not computed again.

    Parameters
    ----------
    source : str, path, Scorer or Fitted, optional
        A shipped model's name, a model file, a results folder (for its champion) or an MLflow URI.
        By default the ready model, which is fitted on OMI and under CC BY-NC-SA 4.0.
    device : {"auto", "cpu", "cuda", "mps"}
        Where its networks run. With "auto", a Scorer or a Fitted stays where it is.

    Returns
    -------
    Scorer

    Examples
    --------
    >>> socialcore.load_model("results/mine").score("new_faces/")
    """
    check_device(device)
    given = source if isinstance(source, Scorer) else getattr(source, "model", None)
    if isinstance(given, Scorer):
        stays = device in ("auto", given.device)
        return given if stays else Scorer(given.model, device, given.file, given.store)
    file = model_file(source)  # type: ignore[arg-type]
    # MLflow is loading a registered model, of any age: a server must not look healthy before it is.
    if isinstance(source, Path) and (source.parent.parent / "MLmodel").is_file():
        scorer = Scorer(read_model(file), device, file)
        scorer.warm_up()
        return scorer
    return Scorer(read_model(file), device, file, cached_faces())


def cached_faces() -> FaceStore | None:
    """Return the cache of this folder's results, if it has one."""
    with suppress(SocialcoreError, OSError):  # another program's config.yaml must not stop scoring
        if (cache := results_folder(None) / CACHE).is_dir():
            return FaceStore(cache.absolute())
    return None


def check_device(device: object) -> None:
    if not isinstance(device, str) or device not in _DEVICES:
        raise SocialcoreError(f"`device` is {device!r}. Choose one of {', '.join(_DEVICES)}.")


def model_file(source: str | Path | None, traits: Sequence[str] = ()) -> Path:
    """Return the file that `source` stands for. In a results folder, `traits` choose the fit."""
    if source is None:
        return SHIPPED[READY].model
    if not isinstance(source, str | PathLike):
        raise SocialcoreError(
            f"A model is a name, a path, a Scorer or a Fitted, not {type(source).__name__}."
        )
    if str(source).startswith(_MLFLOW_SCHEMES):
        try:
            from socialcore.tracking.download import download_model
        except ImportError:
            raise SocialcoreError("An MLflow URI needs the `registry` extra installed.") from None
        return download_model(str(source))
    path = Path(source).expanduser()
    if not path.exists():
        if shipped := SHIPPED.get(READY if str(source) == "ready" else str(source)):
            return shipped.model
        raise SocialcoreError(
            f"{source} is no model file, results folder or models:/ URI, nor one of the shipped "
            f"models ({', '.join(SHIPPED)}). A model of an earlier release opens by its path."
        )
    file = champion_file(path, traits) if path.is_dir() else path
    if not (study := study_of(file)):
        return file
    from socialcore.studies.rating_files import changed_source

    changed = study if is_stale(read_model(file), files_of(study)) else changed_source(study)
    if changed:
        stale = f"{file} was fitted on other ratings or images than {changed} now holds."
        if path.is_dir():
            raise SocialcoreError(f"{stale} Run the workflow again, or name that file to use it.")
        warn(stale)
    return file

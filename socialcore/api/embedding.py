"""Photos to a table of features."""

from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from PIL import Image

from socialcore.api.models import check_device
from socialcore.common.errors import SocialcoreError
from socialcore.common.messages import log
from socialcore.common.recipe import Recipe
from socialcore.common.settings import Config, project_config
from socialcore.faces.decode import Photo
from socialcore.faces.find import Photos, each_photo, name_of, read
from socialcore.features.geometry import NAMES
from socialcore.features.resolve import resolve
from socialcore.studies.images import cached_images
from socialcore.studies.info import StudyInfo


def embed(photos: Photos, features: str = "siglip2", *, device: str | None = None) -> pd.DataFrame:
    """Compute the features of each photo's largest face.

    They are the workflow's own, and share its cache in the results folder.

    Parameters
    ----------
    photos : path, bytes, RGB array or PIL image, or an iterable of those
        A folder stands for the images in it, and a DataFrame for its column `file`.
    features : str
        The name of a feature set, such as "siglip2", "geometry" or one in ./config.yaml.
    device : {"auto", "cpu", "cuda", "mps"}, optional
        Where a network runs.

    Returns
    -------
    DataFrame
        A row for each photo, in order, indexed by `file`. A photo without a usable face has a row
        of NaN, and a message says why.

    Examples
    --------
    >>> socialcore.embed("faces/", "geometry")["nose_width"]
    """
    config = project_config()
    if device is not None:
        check_device(device)
    recipe = feature_set(features, config)
    photos = list(each_photo(photos))
    index = pd.Index([name_of(photo, row) for row, photo in enumerate(photos)], name="file")
    with TemporaryDirectory() as scratch:
        rows = [[row, *_as_file(p, Path(scratch, f"{row}.png"))] for row, p in enumerate(photos)]
        matches = pd.DataFrame(rows, columns=["face", "file", "status"])
        with cached_images(StudyInfo("", ""), matches, config.results) as images:
            statuses = images.statuses()
            usable = [row for row, status in statuses.items() if status == "ok"]
            matrix = images.matrix(features, recipe, device or config.device, usable)
    for name, status in zip(index, statuses.values(), strict=True):
        if status != "ok":
            log.warning(f"{name} has no features: {status}.")
    table = pd.DataFrame(matrix, usable).reindex(range(len(index))).set_axis(index)
    if recipe.kind == "geometry":
        return table.rename(columns=dict(enumerate(NAMES)))
    return table.add_prefix(f"{features}_")


def feature_set(name: str, config: Config) -> Recipe:
    """Return the resolved recipe of the feature set that has this name."""
    if name not in list(config.feature_sets):
        known = ", ".join(config.feature_sets)
        raise SocialcoreError(f"`features`: there is no feature set {name!r}. Choose from {known}.")
    return resolve(config.feature_sets[name])


def _as_file(photo: Photo, spare: Path) -> tuple[str, str]:
    """Return a photo's path and status. One that is in memory is saved as `spare`, without loss."""
    if isinstance(photo, str | Path) and Path(photo).is_file():
        return str(photo), "ok"
    if (seen := read(photo)).pixels is not None:
        Image.fromarray(seen.pixels).save(spare, compress_level=1)
    return str(spare), seen.status

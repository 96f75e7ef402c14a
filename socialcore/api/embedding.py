"""Photos to a table of features."""

from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from PIL import Image

from socialcore.common.messages import log
from socialcore.common.settings import project_config
from socialcore.faces.decode import Photo
from socialcore.faces.find import Photos, each_photo, name_of, read
from socialcore.features.geometry import NAMES
from socialcore.studies.in_memory import cached_images, feature_set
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
    config, photos = project_config(), list(each_photo(photos))
    recipe = feature_set(features, config.feature_sets)
    index = pd.Index([name_of(photo, row) for row, photo in enumerate(photos)], name="file")
    with TemporaryDirectory() as scratch:
        rows = [[row, *_as_file(p, Path(scratch, f"{row}.png"))] for row, p in enumerate(photos)]
        matches = pd.DataFrame(rows, columns=["face", "file", "status"])
        with cached_images(StudyInfo("", ""), matches, config.results) as images:
            statuses = images.statuses()
            usable = [row for row, status in statuses.items() if status == "ok"]
            device = device or config.device
            matrix = images.matrix(features, recipe, device, usable) if usable else None
    for name, status in zip(index, statuses.values(), strict=True):
        if status != "ok":
            log.warning(f"{name} has no features: {status}.")
    table = pd.DataFrame(matrix, usable).reindex(range(len(index))).set_axis(index)
    if recipe.kind == "geometry":
        return table.rename(columns=dict(enumerate(NAMES)))
    return table.add_prefix(f"{features}_")


def _as_file(photo: Photo, spare: Path) -> tuple[str, str]:
    """A photo's path and status. One that is held in memory is saved as `spare`, without loss."""
    if isinstance(photo, str | Path):
        return str(photo), "ok"
    if (seen := read(photo)).pixels is not None:
        Image.fromarray(seen.pixels).save(spare, compress_level=1)
    return str(spare), seen.status

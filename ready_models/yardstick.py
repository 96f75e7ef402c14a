"""Real adults and real panels, which calibrate a shipped model's percentiles and intervals."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from socialcore.common.arrays import Mask
from socialcore.common.errors import SocialcoreError
from socialcore.common.files import list_images
from socialcore.models.metrics import LEVEL, half_width
from socialcore.models.model import FittedModel

_NEEDED = ("london/neutral_front", "london/smiling_front", "niedu/ratings.csv")


def real_adults(data: Path) -> list[str]:
    """Return the London Set's neutral and smiling fronts, as paths within the folder `data`."""
    if missing := [name for name in _NEEDED if not (data / name).exists()]:
        raise SocialcoreError(f"A shipped model needs {data / missing[0]}, which is missing.")
    photos = (photo for folder in _NEEDED[:2] for photo in list_images(data / folder))
    return [photo.relative_to(data).as_posix() for photo in photos]


def are_male(data: Path) -> Mask:
    """Return which of `real_adults` show people who said that they are male."""
    sexes = pd.read_csv(data / "london/london_faces_info.csv", index_col="face_id")["face_sex"]
    return np.array([sexes[f"X{Path(file).name[:3]}"] == "male" for file in real_adults(data)])


def panels(data: Path) -> Iterator[tuple[str, str, pd.Series]]:
    """Yield each real panel's name, its trait, and its mean rating of each photo on 0–100."""
    london = pd.read_csv(data / "london/london_faces_ratings.csv").filter(regex=r"^X\d").mean()
    yield "London", "attractive", (london.rename(_neutral_front) - 1) / 6 * 100
    niedu = pd.read_csv(data / "niedu/ratings.csv").groupby(["trait", "image"])["rating"].mean()
    for theirs, trait in (("dominance", "dominant"), ("trustworthiness", "trustworthy")):
        yield "NI-edu", trait, (niedu[theirs].add_prefix(f"{_NEEDED[0]}/") + 4) / 8 * 100


def _neutral_front(face: str) -> str:
    return f"{_NEEDED[0]}/{face[1:]}_03.jpg"


def with_intervals(model: FittedModel, scores: pd.DataFrame, data: Path) -> FittedModel:
    """Return the model with intervals calibrated on the panels. `scores` are by photo.

    Most of the error is each panel's own use of the scale, so all traits share one width, and
    each panel counts alike. Age is in years, and is calibrated on London's true ages.
    """
    errors = []
    order_errors = []
    for _, trait, rated in panels(data):
        predicted = scores.loc[rated.index, trait]
        errors.append((rated - predicted).abs())
        r = predicted.corr(rated)
        order_errors.append(predicted.std() * np.sqrt(1 - r**2) / r / scores[trait].std())
    shares = np.concatenate([np.full(len(panel), 1 / len(panel)) for panel in errors])
    width = float(np.quantile(np.concatenate(errors), LEVEL, weights=shares, method="inverted_cdf"))
    ages = pd.read_csv(data / "london/london_faces_info.csv", index_col="face_id")["face_age"]
    in_years = half_width((ages.rename(_neutral_front) - scores["age"]).to_numpy())
    summaries = [
        replace(
            trait,
            half_width=in_years if trait.name == "age" else width,
            order_error=trait.sd * float(np.mean(order_errors)),
        )
        for trait in model.summaries
    ]
    return replace(model, summaries=summaries)

"""A look at how a study is read, before the long work of fitting it."""

from pathlib import Path
from typing import Any, NamedTuple

from socialcore.common.messages import listed
from socialcore.ratings.table import ROW
from socialcore.studies.info import Study
from socialcore.studies.study import given_study, load_study

_MOST_TRAITS = 10


class StudyPreview(NamedTuple):
    summary: str
    traits: list[str]


def preview_study(images: str | Path, ratings: str | Path, **keys: Any) -> StudyPreview:
    """Read a study as `fit` would, without opening a photo.

    Parameters
    ----------
    images, ratings, **keys
        As for `fit`.

    Returns
    -------
    summary : str
        Lines on the columns' roles, the faces that have a photo, the raters and the traits.
    traits : list of str

    Examples
    --------
    >>> print(socialcore.preview_study("faces/", "ratings.csv").summary)
    """
    study = load_study("mine", *given_study(images, ratings, keys))
    return StudyPreview(_summary(study), study.info.traits)


def _summary(study: Study) -> str:
    used = study.matches[study.matches["status"] == "ok"]
    means = study.means.loc[used["face"]]
    face, file = used.iloc[0][["face", "file"]]
    lines = ["The ratings are read as:"]
    for role, columns in study.info.reading.items():
        if role != "not read":  # a note names those
            lines.append(f"  {role}: {columns.replace(ROW, 'each row is one rater')}")
    lines.append(f"{len(used):,} faces have a rating and an image: '{face}' is {file}, and so on.")
    if len(study.trials):
        raters = study.trials["rater"].nunique()
        lines.append(f"{raters:,} raters gave {len(study.trials):,} ratings.")
    for trait, values in means.iloc[:, :_MOST_TRAITS].items():
        lines.append(f"Trait '{trait}': means from {values.min():.3g} to {values.max():.3g}.")
    if more := list(means)[_MOST_TRAITS:]:
        lines.append(f"Further traits: {listed(more)}.")
    return "\n".join(lines + study.info.notes)

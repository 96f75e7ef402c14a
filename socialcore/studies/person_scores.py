"""The table of `score --identity`: a row for each person."""

from pathlib import Path

import pandas as pd

from socialcore.common.errors import SocialcoreError
from socialcore.common.messages import listed, log
from socialcore.studies.identity import people_in
from socialcore.studies.sources import find_sources, join_sources


def name_people(photos: list[Path], identity: str) -> pd.Series:
    """Return who is in each photo, by its path. An edit shows the person of its source.

    A morph joins no one, since a row that held both its parents would describe neither.
    """
    files = [photo.as_posix() for photo in photos]
    named = pd.Series(people_in(files, identity), files)
    people = join_sources(named, find_sources(photos), morphs=False)
    if unknown := list(people.index[people == ""]):
        raise SocialcoreError(
            f"The identity '{identity}' finds no person in {listed(unknown, 3)}. "
            r"Use a pattern such as '^(\d+)_', which gives 001 for 001_smiling.jpg."
        )
    if moved := list(people.index[people != named]):
        log.warning(
            "These pictures are counted with the others that were made from the same photo: "
            f"{listed(moved, 3)}."
        )
    return people


def score_people(scores: pd.DataFrame, people: pd.Series) -> pd.DataFrame:
    """Return `identity`, its number of usable `photos`, each trait's mean, then `<trait>_sd`."""
    for file, status in scores.loc[scores["status"] != "ok", ["file", "status"]].to_numpy():
        log.warning(f"{file} is left out: {status}.")
    traits = scores.drop(columns=["file", "face_index", "status"])
    traits = traits.rename(columns={name: f"{name} (trait)" for name in ("identity", "photos")})
    groups = traits.groupby(pd.Index(people, name="identity"), sort=False)
    counts = groups.count().iloc[:, 0].rename("photos")
    return pd.concat([counts, groups.mean(), groups.std().add_suffix("_sd")], axis=1).reset_index()

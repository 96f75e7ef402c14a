"""Scores by person: one photo's score says much about the photo, and several say more."""

from pathlib import Path

import pandas as pd

from socialcore.errors import SocialcoreError
from socialcore.progress import say, track
from socialcore.ratings import names
from socialcore.scoring.scorer import Scorer
from socialcore.studies.identity import people_in


def score_people(scorer: Scorer, photos: list[Path], identity: str) -> pd.DataFrame:
    """Return `identity`, its number of usable `photos`, each trait's mean, then `<trait>_sd`."""
    people = people_in([photo.as_posix() for photo in photos], identity)
    if unknown := [photo for photo, person in zip(photos, people, strict=True) if not person]:
        raise SocialcoreError(
            f"The identity '{identity}' finds no person in {names.listing(unknown, 3)}. "
            r"Use a pattern such as '^(\d+)_', which gives 001 for 001_smiling.jpg."
        )
    scores = scorer.score(track(photos, "Scoring"))
    for file, status in scores.loc[scores["status"] != "ok", ["file", "status"]].to_numpy():
        say(f"{file} is left out: {status}.")
    traits = scores.drop(columns=["file", "face_index", "status"])
    traits = traits.rename(columns={own: f"{own} (trait)" for own in ("identity", "photos")})
    groups = traits.groupby(pd.Index(people, name="identity"), sort=False)
    counts = groups.count().iloc[:, 0].rename("photos")
    return pd.concat([counts, groups.mean(), groups.std().add_suffix("_sd")], axis=1).reset_index()

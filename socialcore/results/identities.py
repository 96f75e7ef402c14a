"""Which of a study's faces must stay together, and which a model has seen before."""

import numpy as np
import pandas as pd

from socialcore.arrays import Floats, Mask
from socialcore.errors import SocialcoreError
from socialcore.models.shipped import OMI_FACES
from socialcore.progress import say
from socialcore.results.sample import Sample
from socialcore.studies.lookalikes import are_among, close_pairs, find_people, limit_for
from socialcore.studies.people import MIN_PEOPLE, number_people


def in_omi(descriptors: Floats) -> Mask:
    """Which of these faces are copies of one of OMI's."""
    return are_among(descriptors, np.load(OMI_FACES), lookalikes=False)


def in_study(descriptors: Floats, sample: Sample) -> Mask:
    """Which of these faces are copies of one of the study's, or show one of its people."""
    return are_among(descriptors, sample.matrix_of("dlib_descriptor"), sample.study.lookalikes)


def group_faces(sample: Sample) -> tuple[pd.DataFrame, pd.DataFrame, list[str]]:
    """Each face's `person` and `in_omi`, the pairs that look alike, and notes, which it prints."""
    study, ids, descriptors = sample.study, sample.used.index, sample.matrix_of("dlib_descriptor")
    named = number_people(sample.used["identity"])
    people, seen = find_people(named, descriptors, study.lookalikes), in_omi(descriptors)
    pairs = close_pairs(
        descriptors, descriptors, limit_for(descriptors, lookalikes=not study.simulated)
    )
    a, b = pairs["face"], pairs["other"]
    pairs = pairs.assign(face=ids[a], other=ids[b], together=people[a] == people[b])
    pairs = pairs[(a < b) & (named[a] != named[b])].sort_values("distance", kind="stable")

    notes, count = [], people.max() + 1
    if joined := int((pd.Series(named).groupby(people).transform("nunique") > 1).sum()):
        face, other = pairs[pairs["together"]].iloc[0][["face", "other"]]
        alike = " or look like one person" if study.lookalikes else ""
        notes.append(
            f"{joined:,} images are copies{alike}, such as {face} and {other} (lookalikes.csv). "
            f"Each such group stays together in every split, which leaves {count:,} people."
        )
        if count < MIN_PEOPLE:
            cure = " If they are different people, set the study's `lookalikes: false`."
            problem = f"{notes[0]} A fit needs {MIN_PEOPLE}."
            raise SocialcoreError(problem + cure if study.lookalikes else problem)
    if not study.lookalikes and study.source != "omi" and (apart := (~pairs["together"]).sum()):
        notes.append(
            f"{apart:,} pairs of images look like one person (lookalikes.csv), and are not kept "
            "together, as the study's `lookalikes` asks. If they are one, the scores are too good."
        )
    if seen.any() and not seen.all():
        notes.append(
            f"{seen.sum():,} images are OMI's, whose ratings the ready model has seen. They are "
            "left out of its scores, and out of those of `informed`."
        )
    for note in notes:
        say(note)
    return pd.DataFrame({"face": ids, "person": people, "in_omi": seen}), pairs, notes

"""Which of a study's faces must stay together, and which a model has seen before."""

import numpy as np
import pandas as pd

from socialcore.common.arrays import Floats, Mask
from socialcore.common.errors import SocialcoreError
from socialcore.common.messages import log
from socialcore.faces.thumbprints import detail
from socialcore.models.shipped import OMI_FACES
from socialcore.studies.identity import MIN_PEOPLE, number_people
from socialcore.studies.images import StudyImages
from socialcore.studies.lookalikes import (
    are_among,
    close_pairs,
    find_morphs,
    find_people,
    limit_for,
)
from socialcore.studies.sample import Sample


def in_omi(descriptors: Floats) -> Mask:
    """Which of these faces are copies of one of OMI's."""
    return are_among(descriptors, np.load(OMI_FACES), lookalikes=False)


def in_study(descriptors: Floats, sample: Sample) -> Mask:
    """Which of these faces are copies of one of the study's, or show one of its people."""
    return are_among(descriptors, sample.matrix_of("dlib_descriptor"), sample.study.lookalikes)


def morph_links(images: StudyImages, ids: pd.Index, descriptors: Floats) -> list[tuple[int, int]]:
    """Pairs of positions in `ids` that belong to one series of morphs."""
    pictures = np.stack([detail(face.pixels, 32, 2) for face in images.faces(ids)])
    return find_morphs(descriptors, pictures)


def group_faces(
    sample: Sample, images: StudyImages
) -> tuple[pd.DataFrame, pd.DataFrame, list[str]]:
    """The sample's `persons`, the pairs that look alike, and notes, which it prints."""
    study, ids, descriptors = sample.study, sample.used.index, sample.matrix_of("dlib_descriptor")
    named = number_people(sample.used["identity"])
    morphs = morph_links(images, ids, descriptors) if study.morphs else []
    people, seen = find_people(named, descriptors, study.lookalikes, morphs), in_omi(descriptors)
    pairs = close_pairs(
        descriptors, descriptors, limit_for(descriptors, lookalikes=not study.simulated)
    )
    if morphs:
        a, b = np.sort(morphs).T
        distance = np.linalg.norm(descriptors[a] - descriptors[b], axis=1)
        linked = pd.DataFrame({"face": a, "other": b, "distance": distance})
        pairs = pd.concat([pairs, linked], ignore_index=True).drop_duplicates(["face", "other"])
    a, b = pairs["face"], pairs["other"]
    pairs = pairs.assign(face=ids[a], other=ids[b], together=people[a] == people[b])
    pairs = pairs[(a < b) & (named[a] != named[b])].sort_values("distance", kind="stable")

    notes, count = [], people.max() + 1
    if joined := int((pd.Series(named).groupby(people).transform("nunique") > 1).sum()):
        face, other = pairs[pairs["together"]].iloc[0][["face", "other"]]
        alike = " or look like one person" if study.lookalikes else ""
        alike = f" or morphs{alike}" if morphs else alike
        notes.append(
            f"{joined:,} images are copies{alike}, such as {face} and {other} (lookalikes.csv). "
            f"Each such group stays together in every split, which leaves {count:,} people."
        )
        if count < MIN_PEOPLE:
            cure = " If they are different people, set the study's `lookalikes: false`."
            if morphs:
                cure = (
                    " Morphs that share a face count as one person. To test on morphs of known "
                    "faces all the same, set the study's `identity` and `lookalikes: false`."
                )
            problem = f"{notes[0]} A fit needs {MIN_PEOPLE}."
            raise SocialcoreError(problem + cure if alike else problem)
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
        log.warning(note)
    persons = {"face": ids, "person": people, "in_omi": seen, "thumbprint": images.thumbprints(ids)}
    return pd.DataFrame(persons), pairs, notes

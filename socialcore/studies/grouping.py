"""Which of a study's faces must stay together, in every split."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from socialcore.common.arrays import Floats, Indices, Mask
from socialcore.common.errors import SocialcoreError
from socialcore.common.messages import log
from socialcore.common.progress import in_threads
from socialcore.faces.lineage import MOST_PARENTS
from socialcore.models.shipped import OMI_FACES
from socialcore.studies.fingerprints import fingerprint
from socialcore.studies.identity import MIN_PEOPLE, number_people
from socialcore.studies.images import StudyImages
from socialcore.studies.info import StudyInfo, checksums_of
from socialcore.studies.lookalikes import are_among, close_pairs, find_people, limit_for
from socialcore.studies.morphs import Links, morph_links
from socialcore.studies.sample import deal_folds, in_use
from socialcore.studies.sources import join_sources

_MORPHS_CURE = (
    " Morphs that share a face count as one person. If you do mean to test a model on morphs "
    "of faces that it has seen, set the study's `identity` and `lookalikes: false`."
)


class Grouping(NamedTuple):
    persons: pd.DataFrame
    folds: Indices
    pairs: pd.DataFrame
    """The faces that look alike: the table lookalikes.csv."""
    notes: list[str]


def group_faces(
    info: StudyInfo,
    faces: pd.DataFrame,
    images: StudyImages,
    descriptors: Floats,
    seed: int,
) -> Grouping:
    """Return each face's person and fold, which copies, look-alikes and morphs share.

    `faces` is the table faces.csv, and `descriptors` are dlib's of those in use.
    """
    used = in_use(faces)
    named = known_people(info, used["identity"], images)
    notes = _sources_note(number_people(used["identity"]), named)
    morphs = morph_links(images, used.index, descriptors) if info.morphs else []
    typical = _mean_by_source(descriptors, images, used.index)
    people = find_people(named, typical, info.lookalikes, morphs)
    pairs = _alike(info, typical, morphs)
    first, second = (pairs[column] for column in ("face", "other"))
    pairs = pairs.assign(
        face=used.index[first], other=used.index[second], together=people[first] == people[second]
    )
    pairs = pairs[(first < second) & (named[first] != named[second])]
    pairs = pairs.sort_values("distance", kind="stable")

    seen = in_omi(descriptors)
    notes += _joined_note(info, named, people, pairs, morphs) + _other_notes(info, pairs, seen)
    for note in notes:
        log.warning(note)
    columns = {"person": people, "in_omi": seen, "thumbprint": images.thumbprints(used.index)}
    persons = pd.DataFrame(columns, used.index)
    persons["fingerprint"] = list(in_threads(fingerprint, images.faces(used.index)))
    return Grouping(persons, deal_folds(faces, persons, seed), pairs, notes)


def known_people(info: StudyInfo, identity: pd.Series, images: StudyImages) -> Indices:
    """Return each face's person, by its `identity` and the photos that it was made from.

    Only a study that names its people and also says `lookalikes: false` can part morphs.
    """
    morphs = info.morphs or not info.has_identities
    sources = [set(made) for _, *made in checksums_of(images.plan, identity.index)]
    return number_people(join_sources(identity, sources, morphs))


def _mean_by_source(descriptors: Floats, images: StudyImages, ids: pd.Index) -> Floats:
    """Return the descriptors, with their mean for all the pictures of one photo.

    One transform makes strangers look alike, and its opposite undoes that.
    """
    rows = enumerate(checksums_of(images.plan, ids))
    photos = pd.Series([made[0] if len(made) == 1 else str(row) for row, (_, *made) in rows])
    return np.asarray(pd.DataFrame(descriptors).groupby(photos).transform("mean"))


def _sources_note(declared: Indices, known: Indices) -> list[str]:
    """Return a note if shared sources have joined people. Stop if that leaves too few."""
    count = known.max() + 1
    if count > declared.max():
        return []
    note = (
        "Pictures that were made from the same photo stay together in every split, which leaves "
        f"{count:,}"
    )
    average = f"An average of over {MOST_PARENTS} photos counts as a new person."
    if count < MIN_PEOPLE:
        raise SocialcoreError(f"{note} people. {average} A fit needs {MIN_PEOPLE}.{_MORPHS_CURE}")
    return [f"{note} independent groups. {average}"]


def in_omi(descriptors: Floats) -> Mask:
    """Return which of these faces are copies of one of OMI's."""
    return are_among(descriptors, np.load(OMI_FACES), lookalikes=False)


def _alike(info: StudyInfo, descriptors: Floats, morphs: Links) -> pd.DataFrame:
    """Return `face`, `other` and `distance` for the positions that are close, or are morphs."""
    limit = limit_for(descriptors, lookalikes=not info.simulated)
    pairs = close_pairs(descriptors, descriptors, limit)
    if not morphs:
        return pairs
    first, second = np.sort(morphs).T
    distance = np.linalg.norm(descriptors[first] - descriptors[second], axis=1)
    linked = pd.DataFrame({"face": first, "other": second, "distance": distance})
    return pd.concat([pairs, linked], ignore_index=True).drop_duplicates(["face", "other"])


def _joined_note(
    info: StudyInfo, named: Indices, people: Indices, pairs: pd.DataFrame, morphs: Links
) -> list[str]:
    """Return a note on the images that were joined. Stop if that leaves too few people."""
    if not (joined := int((pd.Series(named).groupby(people).transform("nunique") > 1).sum())):
        return []
    face, other = pairs[pairs["together"]].iloc[0][["face", "other"]]
    alike = (" or morphs" if morphs else "") + (
        " or look like one person" if info.lookalikes else ""
    )
    count = people.max() + 1
    note = (
        f"{joined:,} images are copies{alike}, such as {face} and {other} (lookalikes.csv). "
        f"Each such group stays together in every split."
    )
    if count >= MIN_PEOPLE:
        return [note]
    cure = " If they are different people, set the study's `lookalikes: false`." if alike else ""
    if morphs:
        cure = _MORPHS_CURE
    raise SocialcoreError(f"{note} That leaves {count} people. A fit needs {MIN_PEOPLE}.{cure}")


def _other_notes(info: StudyInfo, pairs: pd.DataFrame, seen: Mask) -> list[str]:
    notes = []
    if not info.lookalikes and info.source != "omi" and (apart := (~pairs["together"]).sum()):
        notes.append(
            f"{apart:,} pairs of images look like one person (lookalikes.csv). They are not kept "
            "together, because the study's `lookalikes` is off. If they do show the same people, "
            "the accuracy will look too good."
        )
    if seen.any() and not seen.all():
        notes.append(
            f"{seen.sum():,} images are OMI's, whose ratings the ready model has seen. They are "
            "left out when the accuracy of the ready model and of `informed` is measured."
        )
    return notes

"""The faces that the Siamese and landmark networks are trained on."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from socialcore.common.arrays import Indices
from socialcore.common.errors import SocialcoreError
from socialcore.common.files import file_digest
from socialcore.common.messages import log
from socialcore.faces.frame import Face
from socialcore.faces.store import FaceStore, ImageFile
from socialcore.paper.photos import MIN_PEOPLE, lack_of_pairs, list_photos
from socialcore.studies.images import StudyImages


def usable_photos(
    study: StudyImages, title: str, folders: list[str], identity: str | None
) -> list[dict[str, str]]:
    """Return each distinct photo with a face and a person, from `folders` or else the study."""
    if folders:
        listed = list_photos(folders, identity)
        people = {ImageFile(path, file_digest(path)): name for path, name in listed.items() if name}
    else:
        named = {row["face"]: row["identity"] for row in study.plan["rows"]}
        people = {image: named[face] or image.sha256 for face, image in study.images.items()}
        listed = {image.path: name for image, name in people.items()}
    images = list({image.sha256: image for image in people}.values())
    store = study.store
    store.fill(images, "Faces to train on")
    usable = [image for image in images if store.outcome(image).status == "ok"]
    log.info(
        f"Training photos: {len(usable):,} are used. Of the others, {len(listed) - len(people):,} "
        f"name no person, {len(people) - len(images):,} are copies, and "
        f"{len(images) - len(usable):,} show no face."
    )
    if (count := len({people[image] for image in usable})) < MIN_PEOPLE:
        raise SocialcoreError(
            f"Training a network needs the faces of {MIN_PEOPLE} people, and {title} have {count}. "
            "Check `training.images` and `training.identity`."
        )
    return [
        {"file": str(i.path), "sha256": i.sha256, "person": people[i]}
        | ({"template": str(i.template)} if i.template else {})
        for i in usable
    ]


def faces_for(
    store: FaceStore, network: str, photos: list[dict[str, str]]
) -> tuple[Iterator[Face], Indices]:
    """Return the faces, and each one's person as a number. The Siamese network needs pairs."""
    if network == "siamese":
        counts = Counter(photo["person"] for photo in photos)
        if reason := lack_of_pairs(counts.elements()):
            raise SocialcoreError(reason)
        photos = [photo for photo in photos if counts[photo["person"]] > 1]
    images = [
        ImageFile(Path(p["file"]), p["sha256"], Path(p["template"]) if "template" in p else None)
        for p in photos
    ]
    _, people = np.unique([photo["person"] for photo in photos], return_inverse=True)
    return map(store.face, images), people

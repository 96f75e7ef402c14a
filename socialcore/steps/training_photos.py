"""Finding the faces that the Siamese and landmark networks are trained on."""

from pathlib import Path

from socialcore.config.code import code_digest
from socialcore.errors import SocialcoreError
from socialcore.faces.store import FaceStore, ImageFile
from socialcore.files import file_digest, write_json
from socialcore.progress import say, track
from socialcore.steps.planned import PlannedStudy
from socialcore.training.photos import MIN_PEOPLE, list_photos


def find_training_faces(
    plan: Path, title: str, folders: list[str], identity: str | None, photos: Path
) -> None:
    """Without `folders`, the photos are the study's own. A copy of a photo counts once."""
    study = PlannedStudy(plan)
    if folders:
        listed = list_photos(folders, identity)
        people = {ImageFile(path, file_digest(path)): who for path, who in listed.items() if who}
    else:
        named = {row["face"]: row["identity"] for row in study.rows}
        listed = {image.path: named[face] or image.sha256 for face, image in study.images.items()}
        people = {image: listed[image.path] for image in study.images.values()}
    store, images = training_store(photos), list({i.sha256: i for i in people}.values())
    filled = track(store.fill(images), "Faces to train on", len(images))
    usable = [image for image in filled if store.outcome(image)[0] == "ok"]
    say(
        f"Training photos: {len(usable)} are used. {len(listed) - len(people)} name no person, "
        f"{len(people) - len(images)} are copies, and {len(images) - len(usable)} show no face."
    )
    if (count := len({people[image] for image in usable})) < MIN_PEOPLE:
        raise SocialcoreError(
            f"Training a network needs the faces of {MIN_PEOPLE} people, and {title} have {count}. "
            "Check `training.images` and `training.identity`."
        )
    rows = [{"file": str(i.path), "sha256": i.sha256, "person": people[i]} for i in usable]
    write_json(photos, {"title": title, "photos": rows})


def training_store(photos: Path) -> FaceStore:
    """Apart from the study's own cache, which drops faces that the study does not rate."""
    return FaceStore(photos.parent / "faces" / code_digest("socialcore.faces.store"))

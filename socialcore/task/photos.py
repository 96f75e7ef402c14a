"""A task's photos: their codes, who is in them, their copies for the web, and the key."""

from pathlib import Path

import pandas as pd
from PIL import Image

from socialcore.common.errors import SocialcoreError
from socialcore.common.files import digest, file_digest
from socialcore.common.messages import listed, log
from socialcore.common.progress import track
from socialcore.common.tables import write_table
from socialcore.faces.photo_sets import Paths, list_photos, open_image, relative_names
from socialcore.ratings import names
from socialcore.studies.identity import people_in

MAX_SIDE = 1200  # pixels: twice the largest that a photo is shown


def list_faces(photos: Paths, identity: str | None) -> pd.DataFrame:
    """Return each photo's `face` (its name), `file` and `person`."""
    files = {name: file for file, name in relative_names(list_photos(photos)).items()}
    if not files:
        raise SocialcoreError("There is no image among the paths given.")
    faces = pd.DataFrame({"face": list(files), "file": map(str, files.values())})
    alike = faces["face"].map(names.without_suffix).map(names.fold).duplicated(keep=False)
    if alike.any():
        raise SocialcoreError(
            "Names that differ only in case or suffix would be read as one face: "
            f"{listed(faces['face'][alike])}. Rename them."
        )
    return faces.assign(person=_people(faces["face"], identity) if identity else faces["face"])


def _people(faces: pd.Series, identity: str) -> pd.Series:
    people = pd.Series(people_in(list(faces), identity))
    if (people == "").all():
        raise SocialcoreError(f"`identity` '{identity}' finds nothing in names like {faces[0]}.")
    if unknown := list(faces[people == ""]):
        log.warning(f"`identity` finds no person in {listed(unknown)}. Each counts as another.")
    return people.where(people != "", faces)


def copy_for_the_web(faces: pd.DataFrame, folder: Path) -> list[str]:
    """Copy the photos without names or metadata, which can give away a condition. Returns codes."""
    folder.mkdir()
    codes = []
    for face, file in track(faces[["face", "file"]].to_numpy(), "Copying photos"):
        image = open_image(Path(file))
        image.thumbnail((MAX_SIDE, MAX_SIDE), Image.Resampling.LANCZOS)
        # The same photos get the same codes, so that a lost key can be written again.
        codes.append(f"photo-{digest([face, file_digest(Path(file))])[:12]}")
        # One format for all, so that an edited PNG cannot be told from its JPEG neighbours.
        image.save(folder / f"{codes[-1]}.jpg", quality=95, subsampling=0)
    return codes


def write_key(faces: pd.DataFrame, output: Path) -> Path:
    """Write which face each code is, beside the task and in the home folder. Returns the first."""
    key = faces[["code", "face"]]
    # Named by its content: it replaces no other file, and its address cannot be guessed.
    name = f"socialcore-key-{digest(key.to_numpy().tolist())}.csv"
    kept = []
    for path in (output.resolve().parent / name, Path.home() / ".socialcore" / "task-keys" / name):
        try:
            if not path.exists():
                write_table(path, key)
            kept.append(path)
        except OSError as error:
            log.warning(f"The key cannot be written to {path.parent}: {error.strerror}.")
    if not kept:
        raise SocialcoreError("Answers cannot be read without the key. Name another `output`.")
    return kept[0]

"""A task's photos: their codes, who is in them, their copies for the web, and the key."""

from pathlib import Path

import pandas as pd
from PIL import Image

from socialcore.common.errors import SocialcoreError
from socialcore.common.files import digest, file_digest
from socialcore.common.messages import listed, log
from socialcore.common.progress import track
from socialcore.common.tables import write_table
from socialcore.faces.lineage import SOURCES_TAG, as_source, as_text
from socialcore.faces.photo_sets import Paths, list_photos, open_image, relative_names
from socialcore.ratings import names
from socialcore.studies.identity import people_in
from socialcore.studies.sources import (
    NO_IDENTITY,
    find_sources,
    join_sources,
    photo_source,
    shown_once,
)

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
    if identity == NO_IDENTITY:
        return faces.assign(person=faces["face"])
    people = _people(faces["face"], identity) if identity else faces["face"]
    return faces.assign(person=list(shown_once(people.set_axis(list(files)), files)))


def _people(faces: pd.Series, identity: str) -> pd.Series:
    people = pd.Series(people_in(list(faces), identity))
    if (people == "").all():
        raise SocialcoreError(f"`identity` '{identity}' finds nothing in names like {faces[0]}.")
    if unknown := list(faces[people == ""]):
        log.warning(
            f"`identity` finds no person in {listed(unknown)}. Each of those photos counts as a "
            "different person."
        )
    return people.where(people != "", faces)


def copy_for_the_web(faces: pd.DataFrame, folder: Path) -> list[str]:
    """Copy the photos without names or metadata, which can give away a condition. Returns codes."""
    folder.mkdir()
    codes = []
    rows = faces[["face", "file"]].assign(exif=_source_marks(list(map(Path, faces["file"]))))
    for face, file, exif in track(rows.to_numpy(), "Copying photos"):
        image = open_image(Path(file))
        image.thumbnail((MAX_SIDE, MAX_SIDE), Image.Resampling.LANCZOS)
        # The same photos get the same codes, so that a lost key can be written again.
        codes.append(f"photo-{digest([face, file_digest(Path(file))])[:12]}")
        # One format for all, so that an edited PNG cannot be told from its JPEG neighbours.
        image.save(folder / f"{codes[-1]}.jpg", quality=95, subsampling=0, exif=exif)
    return codes


def _source_marks(files: list[Path]) -> list[bytes]:
    """Return each copy's Exif data: one source, the same for all that share any.

    With exactly one, an untouched photo, an edit and a morph cannot be told apart by it.
    """
    found = find_sources(files)
    if not any(found):
        return [b""] * len(files)
    sources = [made or photo_source(file) for file, made in zip(files, found, strict=True)]
    firsts = [min(made, default="") for made in sources]
    marks = []
    for source in join_sources(pd.Series("", firsts), sources):
        exif = Image.Exif()
        exif[SOURCES_TAG] = as_text([as_source(source)])
        marks.append(exif.tobytes())
    return marks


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
        raise SocialcoreError(
            "Answers cannot be read without the key to the photos' codes, and it cannot be saved "
            "here. Name another `output`."
        )
    return kept[0]

"""Finding a study's faces, and the checks on them that are for the researcher to judge."""

from socialcore.errors import SocialcoreError
from socialcore.faces.sheets import write_landmark_sheets
from socialcore.files import write_json, write_text
from socialcore.progress import say
from socialcore.results.caches import faces_key, prune
from socialcore.results.folder import StudyFolder
from socialcore.results.images import StudyImages
from socialcore.studies.people import MIN_FACES
from socialcore.tables import write_table


def find_faces(folder: StudyFolder, shard: str) -> None:
    images = StudyImages(folder)
    images.store.fill(images.shard(shard), f"Faces, shard {shard}")
    write_text(folder.face_shard(shard), faces_key())


def list_faces(folder: StudyFolder) -> None:
    table = StudyImages(folder).listing()
    counts = table["status"].value_counts()
    tally = ", ".join(f"{count} {status}" for status, count in counts.items())
    if (usable := counts.get("ok", 0)) < MIN_FACES:
        raise SocialcoreError(
            f"Only {usable} rated faces can be used, and a fit needs {MIN_FACES} ({tally})."
        )
    say(f"Faces: {tally}")
    if flagged := (table["flags"] != "").sum():
        say(f"Warning: {flagged} faces are used but flagged, as faces.csv shows under `flags`.")
    write_table(folder.faces, table)
    prune(folder, faces_key())


def draw_contact_sheets(folder: StudyFolder) -> None:
    title = (
        "Simulated faces. " * folder.study.simulated + "List bad fits under the study's `exclude`."
    )
    ids = list(folder.used.index)
    write_landmark_sheets(folder.contact_sheets, ids, StudyImages(folder).faces(ids), title)


def find_lookalikes(folder: StudyFolder) -> None:
    from socialcore.results.who import group_faces

    people, pairs, notes = group_faces(folder)
    for note in notes:
        say(note)
    write_table(folder.who, people)
    write_table(folder.lookalikes, pairs)
    write_json(folder.face_notes, notes)

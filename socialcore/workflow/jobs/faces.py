"""Finding a study's faces, and the checks on them that are for the researcher to judge."""

from socialcore.common.files import write_json, write_text
from socialcore.common.tables import write_table
from socialcore.faces.sheets import write_landmark_sheets
from socialcore.studies.caches import faces_key, prune
from socialcore.studies.folder import StudyFolder
from socialcore.studies.images import StudyImages


def find_faces(folder: StudyFolder, shard: str) -> None:
    images = StudyImages(folder)
    images.store.fill(images.shard(shard), f"Faces, shard {shard}")
    write_text(folder.face_shard(shard), faces_key())


def list_faces(folder: StudyFolder) -> None:
    write_table(folder.faces, StudyImages(folder).listing())
    prune(folder, faces_key())


def draw_contact_sheets(folder: StudyFolder) -> None:
    title = "List bad fits under the study's `exclude`."
    if folder.study.simulated:
        title = f"Simulated faces. {title}"
    ids = list(folder.used.index)
    write_landmark_sheets(folder.contact_sheets, ids, StudyImages(folder).faces(ids), title)


def find_lookalikes(folder: StudyFolder) -> None:
    from socialcore.studies.identities import group_faces

    people, pairs, notes = group_faces(folder, StudyImages(folder))
    write_table(folder.identities, people)
    write_table(folder.lookalikes, pairs)
    write_json(folder.face_notes, notes)

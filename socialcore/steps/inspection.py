"""Checks on a study's faces that are for the researcher to judge."""

from pathlib import Path

import numpy as np
import pandas as pd

from socialcore.faces.sheets import draw_sheet, with_landmarks
from socialcore.features.matrix import read_matrix
from socialcore.files import atomic, write_json
from socialcore.progress import say, track
from socialcore.steps.planned import PlannedStudy
from socialcore.streams import batched
from socialcore.tables import read_table, write_table

FACES_A_SHEET = 120
# dlib's own threshold of 0.6 pairs many strangers in a study of a thousand faces.
SAME_PERSON = 0.35


def draw_contact_sheets(plan: Path, faces: Path, simulated: bool, folder: Path) -> None:
    study, table = PlannedStudy(plan), read_table(faces)
    pages = list(batched(table.loc[table["status"] == "ok", "face"], FACES_A_SHEET))
    title = "Simulated faces. " * simulated + "List bad fits under the study's `exclude`."
    for number, ids in enumerate(track(pages, "Contact sheets"), start=1):
        tiles = [with_landmarks(face) for face in study.faces(ids)]
        with atomic(folder / f"{number:03}.jpg") as scratch:
            draw_sheet(tiles, ids, title, columns=12).save(scratch, quality=85)


def find_lookalikes(
    faces: Path, descriptors: Path, simulated: bool, pairs: Path, notes: Path
) -> None:
    """One person in both training and test faces inflates the scores."""
    ids, matrix, _ = read_matrix(descriptors)
    named = read_table(faces)["identity"].notna().any()
    found = []
    for index in range(0 if named else len(ids)):
        distances = np.linalg.norm(matrix[index + 1 :] - matrix[index], axis=1)
        for other in np.flatnonzero(distances < SAME_PERSON):
            found.append((ids[index], ids[index + 1 + other], float(distances[other])))
    table = pd.DataFrame(found, columns=["face", "other", "distance"]).sort_values("distance")
    write_table(pairs, table)
    warnings = []
    if found and not simulated:  # dlib's descriptor does not tell drawings apart
        face, other, _ = table.iloc[0]
        warnings.append(
            f"{len(found)} pairs of images look like one person, such as {face} and {other} "
            "(lookalikes.csv). If they are, the scores are inflated: set the study's `identity`."
        )
        say(f"Warning: {warnings[0]}")
    write_json(notes, warnings)

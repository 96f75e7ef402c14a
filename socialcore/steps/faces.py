"""Finding a study's faces."""

from collections import Counter
from pathlib import Path

import pandas as pd

from socialcore.errors import SocialcoreError
from socialcore.files import write_text
from socialcore.progress import say, track
from socialcore.steps.planned import PlannedStudy
from socialcore.tables import write_table

MIN_FACES = 20


def find_faces(plan: Path, shard: str, done: Path) -> None:
    study = PlannedStudy(plan)
    images = study.shard(shard)
    count = sum(1 for _ in track(study.store.fill(images), f"Faces, shard {shard}", len(images)))
    write_text(done, f"{count} images\n")


def list_faces(plan: Path, faces: Path) -> None:
    study, rows = PlannedStudy(plan), []
    for row in study.rows:
        status, count = row["status"], 0
        if status == "ok":
            status, count = study.store.outcome(study.images[row["face"]])
        note = f"{count} faces; the largest is used" if count > 1 else ""
        rows.append([row["face"], row["file"], status, row["identity"], note])
    table = pd.DataFrame(rows, columns=["face", "file", "status", "identity", "note"])
    counts = Counter(table["status"])
    tally = ", ".join(f"{count} {status}" for status, count in counts.most_common())
    if counts["ok"] < MIN_FACES:
        raise SocialcoreError(
            f"Only {counts['ok']} rated faces can be used, and a fit needs {MIN_FACES} ({tally})."
        )
    say(f"Faces: {tally}")
    write_table(faces, table)
    study.prune(study.store.folder)

"""Learning what `socialcore edit` needs from a study."""

from pathlib import Path

import numpy as np

from socialcore.files import read_json
from socialcore.impressions.editing import learn
from socialcore.impressions.editing.editor import write_editor
from socialcore.models.build import describe_study
from socialcore.models.wording import PROTECTED_TRAITS
from socialcore.progress import track
from socialcore.steps.planned import PlannedStudy
from socialcore.tables import read_by_face, read_table


def learn_editor(
    plan: Path, study: Path, faces: Path, ratings: Path, protected: bool, editor: Path
) -> None:
    """`protected` keeps the traits that are guesses at a protected characteristic."""
    planned, listed = PlannedStudy(plan), read_table(faces)
    ids = listed.loc[listed["status"] == "ok", "face"].tolist()
    rated = read_by_face(ratings).loc[ids]
    rated = rated[[t for t in rated if protected or t.casefold() not in PROTECTED_TRAITS]]
    landmarks = np.stack([face.landmarks for face in planned.faces(ids)])
    stream = track(planned.faces(ids), "Learning directions", len(ids))
    about = describe_study(read_json(study))
    write_editor(editor, learn.learn_editor(stream, landmarks, rated, about))

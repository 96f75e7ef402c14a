"""A checked study, in socialcore's own layout."""

from dataclasses import asdict

import pandas as pd

from socialcore.common.files import atomic, write_json
from socialcore.common.tables import read_by_face, read_table, write_table
from socialcore.studies.folder import StudyFolder
from socialcore.studies.study import Study


def write_study(folder: StudyFolder, study: Study) -> None:
    write_table(folder.matches, study.matches)
    write_table(folder.ratings, study.means.reset_index())
    write_table(folder.groups, study.groups)
    write_table(folder.norms, study.norms)
    write_table(folder.raters, study.raters)
    dropped = pd.DataFrame(list(study.dropped_raters.items()), columns=["rater", "reason"])
    write_table(folder.dropped_raters, dropped)
    with atomic(folder.trials) as scratch:
        study.trials.to_parquet(scratch, index=False)
    write_json(folder.info, asdict(study.info))


def read_study(folder: StudyFolder) -> Study:
    return Study(
        folder.study,
        read_table(folder.matches),
        read_by_face(folder.ratings),
        pd.read_parquet(folder.trials),
        read_table(folder.groups, text=["face"]),
        dict(read_table(folder.dropped_raters).to_numpy()),
        read_table(folder.norms),
        read_table(folder.raters, text=["rater"]),
    )

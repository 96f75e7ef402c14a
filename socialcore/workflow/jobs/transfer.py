"""Testing one study's models on another study's faces."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from socialcore.common.errors import SocialcoreError
from socialcore.common.messages import log
from socialcore.common.settings import AnalysisSettings
from socialcore.common.tables import write_table
from socialcore.features.matrix import read_matrix
from socialcore.models.file import read_model
from socialcore.report.sections import write_section
from socialcore.report.transfer import transfer_section
from socialcore.studies.analysis.accuracy import agreement
from socialcore.studies.analysis.resampling import Bootstrap
from socialcore.studies.folder import StudyFolder
from socialcore.studies.identities import in_study
from socialcore.tracking.experiments import transfer_run, write_record


def measure_transfer(
    folder: StudyFolder,
    other: str,
    fits: list[str],
    traits: dict[str, str],
    section: Path,
    record: Path,
) -> None:
    """Score the fits on another study. `traits` pairs their names; by default, equal ones."""
    target = StudyFolder(folder.root.with_name(other))
    rated, bootstrap = target.rated, Bootstrap(target.people, AnalysisSettings())
    traits = traits or {trait: trait for trait in folder.study.traits if trait in rated}
    if not traits or set(traits.values()) - set(rated):
        raise SocialcoreError(
            f"`transfer.{other}` must map this study's traits to some of "
            f"{', '.join(rated)}, as in {{{folder.study.traits[0]}: {rated.columns[0]}}}."
        )
    rows: list[dict[str, Any]] = []
    overlap = in_study(target.matrix_of("dlib_descriptor"), folder)
    for model in (read_model(folder.model(fit)).select(list(traits)) for fit in fits):
        predicted = model.predict(
            [read_matrix(target.features(b.name)).matrix for b in model.blocks]
        )
        predicted[seen := overlap | (target.in_omi & ("prior" in model.study))] = np.nan
        for (trait, theirs), guess in zip(traits.items(), predicted.T, strict=True):
            names = {"features": model.fit, "trait": trait, "rated_as": theirs}
            left_out = {"left_out": int(rated[theirs][seen].count())}
            rows.append(names | agreement(rated[theirs], guess, bootstrap) | left_out)
    write_table(folder.transfer(other), table := pd.DataFrame(rows))
    if most := table["left_out"].max():
        log.warning(
            f"{most:,} faces of {other} are left out: the models were fitted on them or their like."
        )
    write_section(section, transfer_section(table, folder.study, target.study))
    write_record(record, transfer_run(folder, other, table))

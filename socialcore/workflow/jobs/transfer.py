"""Testing one study's models on another study's faces."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from socialcore.analysis.resampling import Bootstrap
from socialcore.analysis.transfer import agreement
from socialcore.config.analysis import AnalysisSettings
from socialcore.errors import SocialcoreError
from socialcore.features.matrix import read_matrix
from socialcore.models.file import read_model
from socialcore.progress import say
from socialcore.report.sections import write_section
from socialcore.report.transfer import transfer_section
from socialcore.results.folder import StudyFolder
from socialcore.results.identities import in_study
from socialcore.tables import write_table
from socialcore.tracking.experiments import transfer_run
from socialcore.tracking.run_record import write_record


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
        say(
            f"{most:,} faces of {other} are left out: the models were fitted on them or their like."
        )
    write_section(section, transfer_section(table, folder.study, target.study))
    write_record(record, transfer_run(folder, other, table))

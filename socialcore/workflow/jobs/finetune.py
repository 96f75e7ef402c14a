"""Fine-tuning. Its wording is a job of its own, so that changing that trains nothing again."""

import shutil
from pathlib import Path

from socialcore.common.files import read_json, write_json
from socialcore.common.settings import FinetuneSettings
from socialcore.common.tables import read_table, write_table
from socialcore.report.sections import write_section
from socialcore.studies.fit_files import write_fit
from socialcore.studies.folder import StudyFolder
from socialcore.tracking.experiments import finetuning_run, write_record


def finetune_network(
    folder: StudyFolder, features: str, settings: FinetuneSettings, seed: int, device: str
) -> None:
    from socialcore.paper.tuned_fit import tune_and_score

    outcome, comparison, history = tune_and_score(folder, features, settings, seed, device)
    write_fit(folder, outcome)
    write_table(folder.tuning(features), comparison)
    write_json(folder.tuning_history(features), history)
    shutil.rmtree(folder.checkpoints(outcome.model.fit), ignore_errors=True)


def describe_finetuning(folder: StudyFolder, features: str, section: Path, record: Path) -> None:
    from socialcore.report.training import finetune_section

    table, history = read_table(folder.tuning(features)), read_json(folder.tuning_history(features))
    write_section(section, finetune_section(features, table, history))
    write_record(record, finetuning_run(folder, features, table, history))

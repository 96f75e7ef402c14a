"""Logging a study's fits to MLflow."""

from pathlib import Path

from socialcore.common.errors import SocialcoreError
from socialcore.common.files import write_json
from socialcore.studies.folder import StudyFolder
from socialcore.tracking.record import record_study


def track_fits(folder: StudyFolder, runs: list[Path], uri: str) -> None:
    if not record_study(folder, uri, runs):
        raise SocialcoreError("The fits are out of date. Run again with --forcerun fit_models.")
    write_json(folder.tracked, {"fits": folder.fits, "records": folder.inside(*runs)})

"""Logging a study's fits to MLflow."""

from pathlib import Path

from socialcore.files import write_json
from socialcore.tracking.record import record_study


def track_fits(models: list[Path], runs: list[Path], uri: str, done: Path) -> None:
    folder, fits = done.parents[1], [model.stem for model in models]
    record_study(folder, uri, fits, runs)
    write_json(done, {"fits": fits, "records": [r.relative_to(folder).as_posix() for r in runs]})

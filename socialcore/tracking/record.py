"""From a study's result files to its MLflow runs and registered models.

The files are the truth. This can run again at any time, and adds only what the store lacks.
"""

from pathlib import Path

from socialcore.common.errors import SocialcoreError
from socialcore.common.files import file_digest, read_json, slugs
from socialcore.common.messages import log
from socialcore.common.settings import AnalysisSettings
from socialcore.models.file import read_model
from socialcore.studies.analysis.resampling import Bootstrap
from socialcore.studies.results import (
    ALL_TRAITS,
    ResultFiles,
    champions,
    files_of,
    finished_studies,
    is_stale,
)
from socialcore.tracking.champions import Contest
from socialcore.tracking.database import set_aside_if_damaged
from socialcore.tracking.experiments import read_record
from socialcore.tracking.holder import Downloads
from socialcore.tracking.location import STORE, default_uri, tracking_uri
from socialcore.tracking.origin import fits_digest
from socialcore.tracking.owner import claim_name
from socialcore.tracking.recorder import Recorder
from socialcore.tracking.runs import CONTENT_TAG
from socialcore.tracking.store import open_experiment, scratch_folder
from socialcore.tracking.view import save_view


def record_study(files: ResultFiles, uri: str, take_over: bool = False) -> list[str]:
    """Record a study's results, and return the lines that tell what became of its champions.

    If a fit is out of date, record nothing and return no lines.
    """
    folder = files.folder
    results = folder.parent
    with (
        open_experiment(results, uri, folder.name) as experiment,
        scratch_folder(results) as scratch,
    ):
        if not _is_current(files):
            return []
        if uri != default_uri(results):
            claim_name(folder, experiment, take_over)
        save_view(experiment)
        recorder = Recorder(files, experiment, scratch)
        for file in files.models:
            recorder.record_fit(file)
        contest = _hold_contest(recorder, champions(files))
        made = {
            content for entry in recorder.entries.values() for content in entry.contents.values()
        }
        versions = recorder.registry.versions
        current = [*(versions[content] for content in made & versions.keys()), *contest.reigning]
        recorder.registry.mark_out_of_date(current)
        recorder.runs.mark_out_of_date(
            made | {version.tags.get(CONTENT_TAG) for version in current}
        )
        for path in files.runs:
            recorder.record_run(read_record(path), file_digest(path)[:16], {})
    return contest.lines


def restore_results(results: Path, take_over: str | None = None) -> None:
    """Record each study's last run again."""
    if not (folders := finished_studies(results)):
        raise SocialcoreError(f"{results} holds no finished run. Name the folder with `results`.")
    uri = tracking_uri(results)
    if uri == default_uri(results):
        set_aside_if_damaged(results / STORE)
    stale = []
    for folder in folders:
        files = files_of(folder)
        if lines := record_study(files, uri, take_over == folder.name):
            for line in [f"{folder.name}: {len(files.models)} fits are in the store.", *lines]:
                log.info(line)
        else:
            stale.append(folder.name)
    if stale:
        raise SocialcoreError(
            f"Nothing was added for {', '.join(stale)}, because the fits were made from other "
            "ratings, images or settings than the folder now holds. Run the workflow again."
        )


def _is_current(files: ResultFiles) -> bool:
    """Return whether the fits are all there, and are of the folder's data and config."""
    if not all(map(Path.exists, [files.ratings, files.plan, files.folds, *files.models])):
        return False
    made = read_json(files.origin)["fits"] if files.origin.exists() else None
    if made not in (None, fits_digest(files.folds, files.models)):
        return False
    return not any(is_stale(read_model(file), files) for file in files.models)


def _hold_contest(recorder: Recorder, chosen: dict[str, str]) -> Contest:
    """Return the contest for each model's alias, settled. `chosen` has this run's champions."""
    config = recorder.config
    people = recorder.faces.facts["person"].to_numpy()
    contest = Contest(
        recorder.registry,
        recorder.runs,
        Downloads(recorder.scratch),
        recorder.entries,
        recorder.faces,
        recorder.data,
        Bootstrap(people, AnalysisSettings(**config.get("analysis", {}))),
        is_named=bool(config.get("champion")),
        seed=recorder.shared_params.get("seed"),
    )
    prefix = recorder.registry.prefix
    for trait, slug in slugs(list(recorder.faces.means)).items():
        contest.settle(trait, f"{prefix}-{slug}", chosen.get(trait))
    contest.settle(ALL_TRAITS, prefix, chosen.get(ALL_TRAITS))
    return contest

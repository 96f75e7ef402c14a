"""Getting a study's files, and checking them before any long work starts."""

from socialcore.common.files import write_json, write_text
from socialcore.common.messages import log
from socialcore.common.study_settings import DemoSettings, StudySettings
from socialcore.common.tables import read_table
from socialcore.studies.download import fetch_omi
from socialcore.studies.folder import StudyFolder
from socialcore.studies.plan import make_plan
from socialcore.studies.pool import pool_studies
from socialcore.studies.public import resolve
from socialcore.studies.study import load_study
from socialcore.studies.study_files import read_study, write_study


def draw_demo(folder: StudyFolder, settings: DemoSettings) -> None:
    from socialcore.studies.demo import study

    study.draw_demo(settings, folder.drawn_study)


def fetch_study(folder: StudyFolder, settings: StudySettings) -> None:
    """Download what is missing where that is possible, and check that the study is there."""
    if settings.source == "omi":
        fetch_omi(settings)
    images, ratings, _ = resolve(settings)
    write_text(folder.fetched, f"{images}\n{ratings.absolute()}\n")


def check_study(folder: StudyFolder, settings: StudySettings) -> None:
    """Read the ratings, match them to the images, and write both in socialcore's own layout."""
    members = [read_study(StudyFolder(folder.root.with_name(name))) for name in settings.pool or []]
    name = folder.root.name
    study = pool_studies(name, settings, members) if members else load_study(name, settings)
    for note in study.info.notes:
        log.warning(note)
    write_study(folder, study)


def plan_study(folder: StudyFolder, shard_size: int) -> None:
    write_json(folder.plan, make_plan(folder.study, read_table(folder.matches), shard_size))
    folder.simulated_label.unlink(missing_ok=True)
    if folder.study.simulated:  # for the tables, which have no room to say it
        write_text(folder.simulated_label, "Everything in this folder comes from simulated data.\n")

"""Downloading One Million Impressions: only its rated images and tables, each checked."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from socialcore.common.errors import SocialcoreError
from socialcore.common.messages import log
from socialcore.common.progress import track
from socialcore.common.study_settings import StudySettings
from socialcore.studies.locate import study_folder

OMI_URL = (
    "https://raw.githubusercontent.com/jcpeterson/omi/53bb3c13113afc3ae67aa6ede4ac9dfe33f306af"
)
RETRIES = 6  # pooch pauses for 1 s, then for 2 s, and so on


def omi_checksums() -> dict[str, str]:
    """Return the SHA-256 of each file, by its path in the repository."""
    lines = Path(__file__).with_name("omi.sha256").read_text(encoding="utf-8").splitlines()
    return {name: checksum for checksum, name in map(str.split, lines)}


def fetch_omi(settings: StudySettings) -> None:
    """Download OMI, except what the settings replace with files of their own."""
    given = {"images/": settings.images, "attribute_": settings.ratings}
    replaced = tuple(prefix for prefix, path in given.items() if path)
    wanted = {name: sha for name, sha in omi_checksums().items() if not name.startswith(replaced)}
    download(OMI_URL, wanted, study_folder("omi", settings.folder))


def download(url: str, checksums: Mapping[str, str], folder: Path) -> None:
    """Fetch the files that `folder` lacks. A complete folder is not written to."""
    if not (missing := [name for name in checksums if not (folder / name).is_file()]):
        return
    import pooch

    pooch.get_logger().setLevel("WARNING")
    source = pooch.create(folder, url, registry=dict(checksums), retry_if_failed=RETRIES)
    log.info(f"Downloading {len(missing):,} files from {url} to {folder}")
    try:
        for name in missing:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
        with ThreadPoolExecutor(4) as pool:
            list(track(pool.map(source.fetch, missing), "Downloading", len(missing)))
    except ValueError as error:
        raise SocialcoreError(
            f"A file from {url} arrived with the wrong checksum, so it was not kept. A proxy or a "
            "sign-in page may be answering in its place: check the connection and run again."
        ) from error
    except OSError as error:  # which the errors of requests are too
        raise SocialcoreError(
            f"The download from {url} to {folder} stopped: {error}. Run again to resume it "
            "(later, if the server is busy), or point $SOCIALCORE_DATA at a folder with the study."
        ) from error

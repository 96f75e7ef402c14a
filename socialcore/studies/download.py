"""Downloading One Million Impressions: only its rated images and tables, each checked."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import requests
from filelock import FileLock

from socialcore.errors import SocialcoreError
from socialcore.files import PARTIAL, file_digest
from socialcore.progress import say, track

OMI_URL = (
    "https://raw.githubusercontent.com/jcpeterson/omi/53bb3c13113afc3ae67aa6ede4ac9dfe33f306af"
)
ATTEMPTS = 3


def omi_checksums() -> dict[str, str]:
    """The SHA-256 of each file, by its path in the repository."""
    lines = Path(__file__).with_name("omi.sha256").read_text(encoding="utf-8").splitlines()
    return {name: checksum for checksum, name in map(str.split, lines)}


def download(url: str, checksums: Mapping[str, str], folder: Path) -> None:
    """Fetch the files that `folder` lacks. A complete folder is not written to."""
    if all((folder / name).is_file() for name in checksums):
        return
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / ".download.lock"):
            missing = [name for name in checksums if not (folder / name).is_file()]
            say(f"Downloading {len(missing):,} files from {url} to {folder}")
            with requests.Session() as session, ThreadPoolExecutor(8) as pool:
                done = pool.map(
                    lambda name: _fetch(session, f"{url}/{name}", folder / name, checksums[name]),
                    missing,
                )
                list(track(done, "Downloading", len(missing)))
    except OSError as error:  # which the errors of requests are too
        raise SocialcoreError(
            f"The download from {url} to {folder} stopped: {error}. Run again to resume it, or "
            "point $SOCIALCORE_DATA at a folder that holds the study."
        ) from error


def _fetch(session: requests.Session, url: str, path: Path, checksum: str) -> None:
    """The file gets its name only once its checksum is right. Until then it can be resumed."""
    partial = path.with_name(PARTIAL + path.name)
    path.parent.mkdir(parents=True, exist_ok=True)
    for attempt in range(1, ATTEMPTS + 1):
        try:
            _append_rest(session, url, partial)
        except requests.RequestException:
            if attempt == ATTEMPTS:
                raise
            continue
        if file_digest(partial) == checksum:
            partial.replace(path)
            return
        partial.unlink()
    raise SocialcoreError(
        f"{url} arrived with the wrong checksum, so it was not kept. A proxy or a sign-in page "
        "may be answering in its place: check the connection and run again."
    )


def _append_rest(session: requests.Session, url: str, partial: Path) -> None:
    start = partial.stat().st_size if partial.exists() else 0
    headers = {"Range": f"bytes={start}-", "Accept-Encoding": "identity"} if start else {}
    with session.get(url, headers=headers, stream=True, timeout=30) as response:
        if start and response.status_code == requests.codes.range_not_satisfiable:
            return  # nothing was left to fetch
        response.raise_for_status()
        resumed = response.status_code == requests.codes.partial_content
        with partial.open("ab" if resumed else "wb") as stream:
            stream.writelines(response.iter_content(1 << 16))

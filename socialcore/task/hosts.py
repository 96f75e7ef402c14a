"""Where a task's answers go: checking the options, and packing a study for JATOS."""

import json
import uuid
import zipfile
from pathlib import Path

from socialcore.common.errors import SocialcoreError
from socialcore.common.files import list_files

JATOS_ARCHIVE = "study.jzip"
_DATAPIPE = "https://pipe.jspsych.org/api/data/"


def host_settings(
    host: str | None, experiment_id: str | None, send_to: str | None, finish_url: str | None
) -> dict[str, str | None]:
    """Return the page's settings for saving, and refuse those that would lose answers."""
    for url in filter(None, [send_to, finish_url]):
        if not url.lower().startswith(("https://", "http://", "/", "./")):
            raise SocialcoreError(f"'{url}' must start with https://, http://, / or ./")
    if host not in (None, "datapipe", "jatos"):
        raise SocialcoreError(f"--host is datapipe or jatos, not '{host}'. Or use --send-to.")
    names_datapipe = experiment_id or "pipe.jspsych.org" in (send_to or "")
    if (host == "datapipe" or names_datapipe) and not (host == "datapipe" and experiment_id):
        raise SocialcoreError("For DataPipe, give both --host datapipe and --experiment-id.")
    if host == "jatos" and send_to:
        raise SocialcoreError("JATOS keeps the answers itself. Leave out --send-to.")
    if finish_url and not (host or send_to):
        raise SocialcoreError(
            "With --finish-url alone, participants would finish and you would get no answers. "
            "Add --host or --send-to."
        )
    send_to = send_to or (_DATAPIPE if host == "datapipe" else None)
    return {"host": host, "experimentId": experiment_id, "sendTo": send_to, "finishUrl": finish_url}


def pack_for_jatos(folder: Path) -> None:
    """Add the archive that JATOS imports: the folder's files, and the study's properties."""
    assets = f"faces_{uuid.uuid4().hex[:8]}"
    # JATOS ends a run at a reload, unless its component is reloadable.
    page = {"title": "Task", "htmlFilePath": "index.html", "reloadable": True}
    links = {"title": "Default", "allowedWorkerTypes": ["Jatos", "GeneralMultiple"]}
    study = {
        "uuid": str(uuid.uuid4()),
        "title": "First impressions of faces",
        "dirName": assets,
        "componentList": [{"uuid": str(uuid.uuid4()), "active": True, **page}],
        "batchList": [{"uuid": str(uuid.uuid4()), "active": True, **links}],
    }
    files = list_files(folder)
    with zipfile.ZipFile(folder / JATOS_ARCHIVE, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("study.jas", json.dumps({"version": "3", "data": study}, indent=1))
        for file in files:
            archive.write(file, Path(assets, file.relative_to(folder)))

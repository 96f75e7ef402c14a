"""Where a task runs: where its answers go, its archive for JATOS, and the user's own jsPsych."""

import json
import uuid
import zipfile
from pathlib import Path

from socialcore.common.errors import SocialcoreError
from socialcore.common.files import list_files, read_json

JATOS_ARCHIVE = "study.jzip"
_DATAPIPE = "https://pipe.jspsych.org/api/data/"
_MAJOR_VERSIONS = {"jspsych": 8, "@jspsych/plugin-html-button-response": 2}


def host_settings(
    host: str | None, experiment_id: str | None, send_to: str | None, finish_url: str | None
) -> dict[str, str | None]:
    """Return the page's settings for saving, and refuse those that would lose answers."""
    for url in filter(None, [send_to, finish_url]):
        if not url.lower().startswith(("https://", "http://", "/", "./")):
            raise SocialcoreError(f"'{url}' must start with https://, http://, / or ./")
    if host not in (None, "datapipe", "jatos"):
        raise SocialcoreError(
            f"`host` must be datapipe or jatos, not '{host}'. For a server of your own, use "
            "`send_to`."
        )
    is_datapipe = host == "datapipe"
    if is_datapipe != bool(experiment_id) or (
        "pipe.jspsych.org" in str(send_to) and not is_datapipe
    ):
        raise SocialcoreError("For DataPipe, give both `host=datapipe` and `experiment_id`.")
    if host == "jatos" and send_to:
        raise SocialcoreError("JATOS keeps the answers itself. Leave out `send_to`.")
    if finish_url and not (host or send_to):
        raise SocialcoreError(
            "With `finish_url` alone, participants would finish and you would get no answers. "
            "Add `host` or `send_to`."
        )
    if is_datapipe:
        send_to = send_to or _DATAPIPE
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


def installed_scripts(folder: Path) -> dict[str, Path]:
    """Return the scripts of the npm install at or in `folder`, by their names in a task."""
    modules = folder / "node_modules" if (folder / "node_modules").is_dir() else folder
    scripts = {}
    for package, major in _MAJOR_VERSIONS.items():
        about = modules / package / "package.json"
        script = modules / package / "dist" / "index.browser.min.js"
        whole = about.is_file() and script.is_file()
        if not whole or not read_json(about)["version"].startswith(f"{major}."):
            raise SocialcoreError(
                f"{folder} lacks version {major} of {package}. Leave out `jspsych`, or run there: "
                f"npm install --prefix . {package}@{major}"
            )
        scripts[f"lib/{Path(package).name}.js"] = script
    return scripts

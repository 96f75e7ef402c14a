"""The pinned jsPsych: where a page loads it from, and copying it from an npm install."""

import shutil
from pathlib import Path

from socialcore.errors import SocialcoreError
from socialcore.files import read_json

PACKAGES = {
    "jspsych": "8.3.0",
    "@jspsych/plugin-html-button-response": "2.1.0",
    "@jspsych/plugin-preload": "2.1.0",
}
PINNED = [f"{package}@{version}" for package, version in PACKAGES.items()]
_SCRIPT, _STYLE = "dist/index.browser.min.js", "css/jspsych.css"
_FILES = [*((package, _SCRIPT) for package in PACKAGES), ("jspsych", _STYLE)]


def tags(local: bool) -> str:
    """Return the HTML tags that load jsPsych, from the task's folder or from the web."""
    lines = []
    for package, file in _FILES:
        home = f"lib/{package}" if local else f"https://unpkg.com/{package}@{PACKAGES[package]}"
        tag = (
            '<link rel="stylesheet" href="{}">' if file == _STYLE else '<script src="{}"></script>'
        )
        lines.append(tag.format(f"{home}/{file}"))
    return "\n".join(lines)


def find_install(folder: Path) -> Path:
    """Find node_modules at or in `folder`, and check each package's major version."""
    modules = folder / "node_modules" if (folder / "node_modules").is_dir() else folder
    for package, file in _FILES:
        about, major = modules / package / "package.json", PACKAGES[package].partition(".")[0]
        whole = about.is_file() and (modules / package / file).is_file()
        if not whole or not read_json(about)["version"].startswith(f"{major}."):
            raise SocialcoreError(
                f"{folder} lacks version {major} of {package}. In it, run: "
                f"npm install --prefix . {' '.join(PINNED)}"
            )
    return modules


def copy_install(modules: Path, folder: Path) -> None:
    """Copy jsPsych, with each package.json, which names its authors, licence and version."""
    for package, file in [*_FILES, *((package, "package.json") for package in PACKAGES)]:
        (target := folder / "lib" / package / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(modules / package / file, target)

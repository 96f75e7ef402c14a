"""Using a jsPsych that the user installed, in place of the one that the page comes with."""

from pathlib import Path

from socialcore.common.errors import SocialcoreError
from socialcore.common.files import read_json

_MAJOR_VERSIONS = {"jspsych": 8, "@jspsych/plugin-html-button-response": 2}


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
                f"{folder} lacks version {major} of {package}. Leave out --jspsych, or run there: "
                f"npm install --prefix . {package}@{major}"
            )
        scripts[f"lib/{Path(package).name}.js"] = script
    return scripts

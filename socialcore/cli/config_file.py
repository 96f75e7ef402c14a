"""Adding a study to a config.yaml, whose comments and other keys stay."""

import os
from io import StringIO
from pathlib import Path
from typing import Any

import yaml
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from socialcore.common.config import with_defaults
from socialcore.common.errors import SocialcoreError
from socialcore.common.files import write_text
from socialcore.studies.locate import path_keys


def add_study(file: Path, name: str, keys: dict[str, Any], header: str) -> None:
    """Write the study's keys to the file, and choose it. A new file starts with `header`."""
    # Or the defaults' study of this name would lend its keys, and the run would read otherwise.
    built_in = with_defaults({})["studies"].get(name, {})
    entry = dict.fromkeys(built_in) | keys
    for key in path_keys(keys):  # the run starts from the config's folder
        if not Path(keys[key]).expanduser().is_absolute():
            entry[key] = os.path.relpath(Path(keys[key]).absolute(), file.parent.resolve())
    # PyYAML quotes what Snakemake would misread, such as `no`, and ruamel.yaml keeps the quotes.
    wanted = {"study": name, "studies": {name: entry}}
    addition = yaml.safe_dump(wanted, sort_keys=False, allow_unicode=True)
    try:
        text = _merged(file.read_text("utf-8-sig") if file.exists() else header, addition)
    except (YAMLError, ValueError, TypeError, AttributeError) as error:
        raise SocialcoreError(
            f"{file} cannot be added to, and is left as it is: {error}\n"
            f"Choose another --study, or put this in it by hand:\n\n{addition}"
        ) from None
    write_text(file.resolve(), text)


def _merged(text: str, addition: str) -> str:
    editor = YAML()
    editor.preserve_quotes = True
    editor.width = 1000
    editor.indent(mapping=2, sequence=4, offset=2)
    config = editor.load(text)
    new = editor.load(addition)
    if config is None:  # nothing but comments
        return f"{text}\n{addition}"
    config["study"] = name = new["study"]
    config["studies"] = config.get("studies") or {}
    entry = new["studies"][name]
    old = config["studies"].setdefault(name, entry)
    # The same files may be read with other options, so long as no key is lost.
    if set(old) - set(entry) or any(old.get(key) != entry[key] for key in ("images", "ratings")):
        raise ValueError(f"it has another study called {name}.")
    old.update(entry)
    editor.dump(config, stream := StringIO())
    return stream.getvalue()

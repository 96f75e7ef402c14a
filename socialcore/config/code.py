"""Which library code a job runs, so that editing it reruns the job. Standard library only."""

import hashlib
import re
from functools import cache
from pathlib import Path

from socialcore.files import digest

PACKAGE = Path(__file__).parents[1]
_IMPORT = re.compile(rb"^ *from (socialcore[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
# Messages and type names, which change no result.
_INERT = {"socialcore", "socialcore.arrays", "socialcore.errors", "socialcore.progress"}


def code_digest(*modules: str) -> str:
    """A fingerprint of these modules and of all that they import from the package."""
    seen: dict[str, str] = {}
    queue = list(modules)
    while queue:
        module = queue.pop()
        if module not in seen and module not in _INERT:
            seen[module], imported = _read(module)
            queue += imported
    return digest({module: content for module, content in seen.items() if content})


@cache
def _read(module: str) -> tuple[str, list[str]]:
    """A module's fingerprint and imports; nothing for a name that is not a module."""
    path = PACKAGE.joinpath(*module.split(".")[1:])
    file = path / "__init__.py" if path.is_dir() else path.with_suffix(".py")
    if not file.is_file():
        return "", []
    source = file.read_bytes()
    imported = [
        f"{parent.decode()}{suffix}"
        for parent, names in _IMPORT.findall(source)
        for suffix in ["", *(f".{name}" for name in re.findall(r"\w+", names.decode()))]
    ]
    templates = [template.read_bytes() for template in sorted(file.parent.glob("templates/*"))]
    return hashlib.sha256(b"".join([source, *templates])).hexdigest(), imported

"""One trait's model file, out of the archive that its fit wrote. Standard library only."""

import zipfile
from pathlib import Path

from socialcore.errors import SocialcoreError
from socialcore.files import atomic


def export_model(models: Path, model: Path) -> None:
    with zipfile.ZipFile(models) as archive, atomic(model) as scratch:
        if model.name not in archive.namelist():
            raise SocialcoreError(f"No trait has {model.name}: {', '.join(archive.namelist())}")
        scratch.write_bytes(archive.read(model.name))

"""Every script's first import. It opens the log, and gives `snakemake` with each file as a Path."""

import os
import re
import sys
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, TypeVar

# A job's environment need not have socialcore. A checkout comes first. A wheel is found among the
# host's packages, which Snakemake puts last on the path.
sys.path.insert(0, str(Path(__file__).resolve().parents[2]))

from socialcore.common.files import read_json
from socialcore.workflow.job import log_to

if TYPE_CHECKING:
    from socialcore.studies.images import StudyImages

T = TypeVar("T")


def _as_paths(files: Any) -> SimpleNamespace:
    paths = {n: Path(f) if isinstance(f, str) else list(map(Path, f)) for n, f in files.items()}
    return SimpleNamespace(**paths)


def files_named(prefix: str) -> SimpleNamespace:
    """Return the inputs whose names start with `prefix`, under the rest of their names."""
    inputs = vars(snakemake.input).items()
    return SimpleNamespace(**{n.removeprefix(prefix): f for n, f in inputs if n.startswith(prefix)})


def by_stem(read: Callable[[Path], T], files: list[Path]) -> dict[str, T]:
    """Return what `read` makes of each file, by the file's name without its suffix."""
    return {file.stem: read(file) for file in files}


def planned_images() -> "StudyImages":
    """Return the photos of the input `plan`, with the param `cache` behind them."""
    from socialcore.studies.images import StudyImages

    return StudyImages(read_json(snakemake.input.plan), Path(snakemake.params.cache))


snakemake: Any = sys.modules["__main__"].snakemake
snakemake.input = _as_paths(snakemake.input)
snakemake.output = _as_paths(snakemake.output)
log_to(Path(snakemake.log[0]))
os.environ["OPENCV_FOR_THREADS_NUM"] = str(snakemake.threads)
# The modules of a host with another Python must not stand in for optional ones here.
_OTHER_PYTHON = re.compile(rf"/lib/python3\.(?!{sys.version_info.minor}\b)\d+")
sys.path[:] = [entry for entry in sys.path if not _OTHER_PYTHON.search(entry)]

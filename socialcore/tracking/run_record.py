"""An MLflow run as a file. Any job can write one; the one job that tracks logs it."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

from socialcore.files import read_json, write_json


@dataclass(frozen=True)
class RunRecord:
    name: str
    params: Mapping[str, object] = field(default_factory=dict)
    metrics: Mapping[str, float | Sequence[float]] = field(default_factory=dict)
    """Keys are letters, digits, `_` and `-`. A list is a curve, one step a value."""
    artifacts: Sequence[str] = ()
    """Files to attach, relative to the study's results folder."""
    children: Sequence["RunRecord"] = ()


def write_record(path: Path, record: RunRecord) -> None:
    write_json(path, asdict(record))


def read_record(path: Path) -> RunRecord:
    saved = read_json(path)
    return RunRecord(**saved | {"children": [RunRecord(**child) for child in saved["children"]]})

"""The options and the steps that several commands share."""

import re
import sys
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from socialcore.common.config import Device
from socialcore.common.errors import SocialcoreError
from socialcore.common.messages import say
from socialcore.models.shipped import READY, SHIPPED, shipped_name

if TYPE_CHECKING:
    import pandas as pd

    from socialcore.scoring.scorer import Scorer


PhotosArgument = Annotated[list[Path], typer.Argument(help="Name photos, or folders of photos.")]
ModelOption = Annotated[
    str | None,
    typer.Option(
        "--model",
        help="Use this results folder, model file or MLflow URI, or one of the ready models "
        f"({', '.join(SHIPPED)}). The default is {READY}.",
    ),
]
DeviceOption = Annotated[
    Device, typer.Option(help="Run the networks on the processor (cpu) or on a GPU (cuda or mps).")
]
FormatOption = Annotated[
    Literal["csv", "json"], typer.Option("--format", help="Print the table as csv or json.")
]
SizeOption = Annotated[
    str | None,
    typer.Option(
        metavar="WxH", help="Align the face, and crop the picture to this size, such as 600x800."
    ),
]
TemplatesOption = Annotated[
    Path | None,
    typer.Option(help="Use the points of the .tem files in this folder in place of dlib's."),
]
ResultsOption = Annotated[
    Path | None,
    typer.Option(help="Use this results folder, in place of the one that config.yaml names."),
]


def show(table: "pd.DataFrame") -> None:
    """Print a table as CSV."""
    from socialcore.common.tables import to_csv

    sys.stdout.write(to_csv(table))


def parse_size(text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    if not (sides := re.fullmatch(r"(\d+)[xX×](\d+)", text)):
        raise typer.BadParameter("--size is a width and a height in pixels, such as 600x800.")
    return int(sides[1]), int(sides[2])


def open_model(source: str | None, device: str, traits: Sequence[str]) -> "Scorer":
    """Return the model's scorer, and say which fit that is."""
    from socialcore.api.models import load_model, model_file

    file = model_file(source, traits)
    scorer = load_model(file, device)
    name = shipped_name(file) or f"the fit {scorer.model.fit}"
    say(f"Model: {name}, from {scorer.model.study['title']}.")
    return scorer


def require(module: str, extra: str = "workflow") -> None:
    """Raise an error that says which extra to install, if this module is missing."""
    if find_spec(module) is None:
        raise SocialcoreError(f'This needs {module}. In a clone, run: pip install ".[{extra}]"')

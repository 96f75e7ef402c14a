"""Arguments that several commands share."""

from collections.abc import Iterable, Sequence
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from socialcore.errors import SocialcoreError
from socialcore.models.shipped import READY, SHIPPED

if TYPE_CHECKING:
    from socialcore.scoring.scorer import Scorer


class Device(StrEnum):
    auto = "auto"
    cpu = "cpu"
    cuda = "cuda"
    mps = "mps"


class Format(StrEnum):
    csv = "csv"
    json = "json"


PhotosArgument = Annotated[list[Path], typer.Argument(help="Photos, or folders of them.")]
ModelOption = Annotated[
    str | None,
    typer.Option(
        "--model",
        help=f"A results folder, a model file, an MLflow URI, or one of {', '.join(SHIPPED)}. "
        f"By default, {READY}.",
    ),
]
DeviceOption = Annotated[Device, typer.Option(help="Where the networks run.")]
FormatOption = Annotated[Format, typer.Option("--format", help="What to print.")]
ResultsOption = Annotated[
    Path | None, typer.Option(help="The results folder. By default, the one in ./config.yaml.")
]


def check_outputs(photo: Path, outputs: Iterable[Path]) -> None:
    for output in outputs:
        if output.is_dir() or output.suffix.lower() not in (".jpg", ".jpeg", ".png"):
            raise SocialcoreError(f"The output {output} must be a file that ends in .png or .jpg.")
        if output.exists() and output.samefile(photo):
            raise SocialcoreError(f"{output} is the photo itself. Choose another --output.")


def open_model(source: str | None, device: str, traits: Sequence[str]) -> tuple[Path, "Scorer"]:
    """Return the model's file and its scorer, and say which fit that is."""
    from socialcore.progress import say
    from socialcore.scoring.sources import load_model, model_file

    scorer = load_model(file := model_file(source, traits), device)
    shipped = (name for name, record in SHIPPED.items() if record.model == file)
    name = next(shipped, f"the fit {scorer.model.fit}")
    say(f"Model: {name}, from {scorer.model.study['title']}.")
    return file, scorer

"""`socialcore score`, `rank` and `traits`."""

import gc
import pkgutil
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from socialcore.cli.options import (
    Device,
    DeviceOption,
    Format,
    FormatOption,
    ModelOption,
    PhotosArgument,
    open_model,
)
from socialcore.common.errors import SocialcoreError
from socialcore.common.messages import say
from socialcore.faces import helper
from socialcore.features.catalogue import KINDS

if TYPE_CHECKING:
    import pandas as pd

    from socialcore.scoring.scorer import Scorer

AmongOption = Annotated[
    list[Path] | None,
    typer.Option(help="Percentiles and SDs are among these photos. Repeatable.", exists=True),
]


def score(
    photos: PhotosArgument,
    model: ModelOption = None,
    trait: Annotated[
        list[str] | None,
        typer.Option(
            help="Only this trait: one of `socialcore traits`, or WORD/OPPOSITE. Repeatable."
        ),
    ] = None,
    all_faces: Annotated[bool, typer.Option("--all-faces", help="Every face, boxed.")] = False,
    intervals: Annotated[bool, typer.Option("--intervals", help="Add 90% intervals.")] = False,
    percentiles: Annotated[
        bool,
        typer.Option(
            "--percentiles", help="Add percentiles among real adults, or a study's own faces."
        ),
    ] = False,
    details: Annotated[bool, typer.Option("--details", help="Add flags and the box.")] = False,
    among: AmongOption = None,
    identity: Annotated[
        str | None,
        typer.Option(metavar="REGEX", help="A row for each person that this finds in the names."),
    ] = None,
    output_format: FormatOption = Format.csv,
    device: DeviceOption = Device.auto,
) -> None:
    """Predict how raters would rate the face in each photo."""
    scorer = _open_quickly(model, device, trait or [])
    from socialcore.scoring.scorer import DETAILS

    scorer = scorer.select(trait) if trait else scorer
    if identity:
        if all_faces or intervals or percentiles or details or among:
            raise SocialcoreError("--identity gives means and SDs alone. Drop the other columns.")
        from socialcore.studies.identity import score_people

        _print([score_people(scorer, _files(scorer, photos), identity)], output_format)
        return
    scorer = scorer.among(among) if among else scorer
    tables = _scored(scorer, photos, all_faces, intervals, percentiles or bool(among))
    _print((t if details or all_faces else t.drop(columns=DETAILS) for t in tables), output_format)


def rank(
    photos: PhotosArgument,
    trait: Annotated[list[str], typer.Option(help="NAME, or NAME=WEIGHT. Repeatable.")],
    model: ModelOption = None,
    sheet: Annotated[Path | None, typer.Option(help="Write a contact sheet here.")] = None,
    among: AmongOption = None,
    output_format: FormatOption = Format.csv,
    device: DeviceOption = Device.auto,
) -> None:
    """Order photos by the impression that they would make on raters."""
    scorer = _open_quickly(model, device, [spec.rpartition("=")[0] or spec for spec in trait])
    import pandas as pd

    from socialcore.scoring import rank as ranking
    from socialcore.stimuli.pictures import check_sheet, list_photos

    if sheet:
        check_sheet(sheet, photos := list_photos(photos) or photos)
    weights = ranking.parse_weights(trait, scorer.model)
    scorer = scorer.select(list(weights))
    weights = dict(zip(scorer.traits, weights.values(), strict=True))
    scorer = scorer.among(among) if among else scorer
    ranked = ranking.rank(pd.concat(_scored(scorer, photos)), weights, scorer.model)
    _print([ranked], output_format)
    if ranked["status"][0] != "ok":
        raise SocialcoreError("None of the photos has a usable face.")
    if ranked["close_to_next"][0]:
        say(f"{ranked['file'][0]} and {ranked['file'][1]} are too close to call.")
    if sheet:
        title = f"Raters' predicted impression ({', '.join(trait)}), not what anyone is like"
        label = "Simulated. " if scorer.model.study["simulated"] else ""
        ranking.write_sheet(sheet, ranked, label + title)


def traits(model: ModelOption = None) -> None:
    """List a model's traits, rated or derived, with their r on real photographs."""
    from socialcore.scoring.traits import list_traits

    scorer = open_model(model, Device.cpu, [])
    _print([list_traits(scorer)], Format.csv)
    say(
        "An empty r has not been measured on real photographs. A ready model's r is a development "
        "score: expect less in a new study, and see how much with `socialcore check`."
    )


def _open_quickly(model: str | None, device: str, traits: list[str]) -> "Scorer":
    """Open the model and import its networks' code, while a helper process loads dlib."""
    helper.start()
    gc.disable()  # collecting takes a fifth of the imports' time, and finds nothing
    try:
        scorer = open_model(model, device, traits)
        for block in scorer.model.blocks:
            pkgutil.resolve_name(KINDS[block.recipe.kind].extractor)
    finally:
        gc.freeze()
        gc.enable()
    return scorer


def _files(scorer: "Scorer", photos: list[Path]) -> list[Path]:
    """List the images to score, and say what the scores are not."""
    from socialcore.faces.find import each_photo

    files = [Path(str(file)) for file in each_photo(photos)]
    if not any(file.exists() for file in files):
        raise SocialcoreError(f"There is no image at {', '.join(map(str, photos[:3]))}.")
    say(scorer.notice.replace("\n\n", "\n"))
    return files


def _scored(
    scorer: "Scorer",
    photos: list[Path],
    all_faces: bool = False,
    intervals: bool = False,
    percentiles: bool = False,
) -> "Iterator[pd.DataFrame]":
    from socialcore.common.progress import track

    files = _files(scorer, photos)
    options = {"all_faces": all_faces, "intervals": intervals, "percentiles": percentiles}
    for table in scorer.stream(track(files, "Scoring"), details=True, **options):
        for file, flags in table.loc[table["flags"] != "", ["file", "flags"]].to_numpy():
            say(f"{file}: unlike the training faces ({flags}), so its scores are less sure.")
        yield table


def _print(tables: "Iterable[pd.DataFrame]", output_format: Format) -> None:
    from socialcore.common.tables import to_csv

    for index, table in enumerate(t.round(4) for t in tables):
        if output_format == Format.csv:
            sys.stdout.write(to_csv(table, header=index == 0))
        else:
            sys.stdout.write(",\n" if index else "[\n")
            sys.stdout.write(table.to_json(orient="records")[1:-1])
        sys.stdout.flush()
    sys.stdout.write("\n]\n" if output_format == Format.json else "")

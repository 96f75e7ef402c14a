"""The commands that apply a model: `score`, `rank`, `traits`, `check` and `explain`."""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from socialcore.cli.options import (
    DeviceOption,
    FormatOption,
    ModelOption,
    PhotosArgument,
    open_model,
    show,
)
from socialcore.cli.table_options import with_table_options
from socialcore.common.errors import SocialcoreError
from socialcore.common.messages import say
from socialcore.common.study_settings import TableSettings
from socialcore.faces import helper

if TYPE_CHECKING:
    import pandas as pd

    from socialcore.scoring.scorer import Scorer

AmongOption = Annotated[
    list[Path] | None,
    typer.Option(
        help="Compare the faces with these photos, for percentiles and standard deviations. You "
        "can repeat this option.",
        exists=True,
    ),
]


def score(
    photos: PhotosArgument,
    model: ModelOption = None,
    trait: Annotated[
        list[str] | None,
        typer.Option(
            help="Score only this trait. Give a name from `socialcore traits`, or your own "
            "WORD/OPPOSITE. You can repeat this option."
        ),
    ] = None,
    all_faces: Annotated[
        bool,
        typer.Option("--all-faces", help="Score every face in a photo, and say where each is."),
    ] = False,
    intervals: Annotated[
        bool,
        typer.Option(
            "--intervals",
            help="Add an interval that should hold the mean rating nine times in ten.",
        ),
    ] = False,
    percentiles: Annotated[
        bool,
        typer.Option(
            "--percentiles",
            help="Add percentiles, among real adults or among the faces of your own model's study.",
        ),
    ] = False,
    details: Annotated[
        bool, typer.Option("--details", help="Add the photo's flags, and the face's place in it.")
    ] = False,
    among: AmongOption = None,
    identity: Annotated[
        str | None,
        typer.Option(
            metavar="REGEX",
            help="Print each person's mean and standard deviation over their photos. The first "
            "group of this regular expression finds the person in a file's name.",
        ),
    ] = None,
    output: Annotated[
        Path | None, typer.Option(help="Write the scores to this new .csv or .xlsx file.")
    ] = None,
    output_format: FormatOption = "csv",
    device: DeviceOption = "auto",
) -> None:
    """Predict how raters would rate the face in each photo."""
    scorer = _open_quickly(model, device, trait or [])
    from socialcore.scoring.scorer import DETAILS

    if output:
        _check_output(output, output_format)
    scorer = scorer.select(trait) if trait else scorer
    if identity:
        if all_faces or intervals or percentiles or details or among:
            raise SocialcoreError(
                "--identity gives only each person's means and standard deviations. Leave out "
                "the options that add other columns."
            )
        import pandas as pd

        from socialcore.faces.photo_sets import distinct_photos
        from socialcore.studies.person_scores import name_people, score_people

        files = distinct_photos(_files(scorer, photos))
        people = name_people(files, identity)
        scores = pd.concat(_scored(scorer, files)).drop(columns=DETAILS)
        _give([score_people(scores, people)], scorer, output, output_format)
        return
    scorer = scorer.among(among) if among else scorer
    tables = _scored(
        scorer,
        _files(scorer, photos),
        all_faces=all_faces,
        intervals=intervals,
        percentiles=percentiles or bool(among),
    )
    shown = (t if details or all_faces else t.drop(columns=DETAILS) for t in tables)
    _give(shown, scorer, output, output_format)


def rank(
    photos: PhotosArgument,
    trait: Annotated[
        list[str],
        typer.Option(
            help="Rank by this trait. NAME=WEIGHT gives it a weight. You can repeat this option."
        ),
    ],
    model: ModelOption = None,
    sheet: Annotated[
        Path | None, typer.Option(help="Draw the 60 highest faces in order, in this picture file.")
    ] = None,
    among: AmongOption = None,
    output_format: FormatOption = "csv",
    device: DeviceOption = "auto",
) -> None:
    """Order photos by the impression that they would make on raters."""
    scorer = _open_quickly(model, device, [spec.rpartition("=")[0] or spec for spec in trait])
    import pandas as pd

    from socialcore.faces.photo_sets import list_photos
    from socialcore.scoring import rank as ranking
    from socialcore.stimuli.pictures import check_sheet

    if sheet:
        photos = list_photos(photos) or photos
        check_sheet(sheet, photos)
    weights = ranking.parse_weights(trait, scorer.model)
    scorer = scorer.select(list(weights))
    weights = dict(zip(scorer.traits, weights.values(), strict=True))
    scorer = scorer.among(among) if among else scorer
    scores = pd.concat(_scored(scorer, _files(scorer, photos)))
    ranked = ranking.rank(scores, weights, scorer.model)
    _print([ranked], output_format)
    if ranked["status"][0] != "ok":
        raise SocialcoreError("None of the photos has a usable face.")
    if ranked["close_to_next"][0]:
        say(f"{ranked['file'][0]} and {ranked['file'][1]} are too close to call.")
    if sheet:
        title = f"Raters' predicted impression ({', '.join(trait)}), not what anyone is like"
        label = "Simulated. " if scorer.model.study["simulated"] else ""
        ranking.write_sheet(sheet, ranked, label + title, scorer.store)


def traits(model: ModelOption = None) -> None:
    """List a model's traits, with their accuracy on real photographs."""
    from socialcore.scoring.traits import list_traits

    scorer = open_model(model, "cpu", [])
    show(list_traits(scorer).round(4))
    say(
        "The column pearson is the correlation with raters, and is empty where that has not been "
        "measured. The ready models were designed with these tests, so expect less in a new "
        "study. `socialcore check` measures it with your own raters."
    )


@with_table_options
def check(
    ratings: Annotated[
        Path, typer.Argument(help="Name a rating file, as for `socialcore ratings`.")
    ],
    images: Annotated[
        Path,
        typer.Argument(
            help="Name the folder of rated photos, or the manifest.csv of a set of stimuli.",
            exists=True,
        ),
    ],
    settings: TableSettings,
    model: ModelOption = None,
    like: Annotated[
        list[str] | None,
        typer.Option(
            help="Pair your trait with the model's, as in Honesty=trustworthy. You can repeat "
            "this option."
        ),
    ] = None,
    groups: Annotated[
        Path | None,
        typer.Option(
            help="Add a row for each group in this table of the faces' sex, ethnicity or the like."
        ),
    ] = None,
    device: DeviceOption = "auto",
) -> None:
    """Measure how well a model agrees with your raters, or whether your edited stimuli worked."""
    from socialcore.api import checking

    if any("=" not in pair for pair in like or []):
        raise typer.BadParameter("--like takes two names, as in Trust_mean=trustworthy.")
    keys = settings.model_dump(exclude_defaults=True)
    if images.is_dir():
        keys["model"] = open_model(model, device, [])
        _say_notice(keys["model"])
    pairs = dict(pair.rpartition("=")[::2] for pair in like or [])
    show(checking.check(images, ratings, like=pairs, groups=groups, **keys).round(4))


def explain(
    photo: Annotated[Path, typer.Argument(help="Name a photo. Its largest face is explained.")],
    trait: Annotated[str, typer.Option(help="Explain the score of this trait.")],
    output: Annotated[
        Path | None,
        typer.Option(
            help="Write the picture to this .png or .jpg file. By default it is "
            "PHOTO-TRAIT-explained.png."
        ),
    ] = None,
    model: ModelOption = None,
    device: DeviceOption = "auto",
) -> None:
    """Draw where on a face its score comes from, and print each region's effect."""
    from socialcore.common.files import slugs
    from socialcore.faces.saving import write_drawing
    from socialcore.scoring import explain as explaining
    from socialcore.stimuli.pictures import check_new, check_picture

    scorer = open_model(model, device, [trait]).select(trait)
    (trait,) = scorer.traits
    if not output:
        output = Path(f"{photo.stem}-{slugs([trait])[trait]}-explained.png")
        check_new([output])
    face = scorer.open(photo).face
    check_picture(output, [photo])
    _say_notice(scorer)
    explanation = explaining.explain(face, scorer)
    write_drawing(output, explaining.draw_explanation(explanation, trait))
    show(explanation.table(trait).round(4))
    say(f"{explaining.UNATTRIBUTED}\nWrote {output}.")


def _open_quickly(model: str | None, device: str, traits: list[str]) -> "Scorer":
    """Open the model and import its networks' code, while a helper process loads dlib."""
    helper.start()
    scorer = open_model(model, device, traits)
    if any(block.recipe.kind == "network" for block in scorer.model.blocks):
        import socialcore.features.network  # noqa: F401
    return scorer


def _say_notice(scorer: "Scorer") -> None:
    say(scorer.notice.replace("\n\n", "\n"))


def _files(scorer: "Scorer", photos: list[Path]) -> list[Path]:
    """List the images to score, and say what the scores are not."""
    from socialcore.faces.find import each_photo

    files = [Path(str(file)) for file in each_photo(photos)]
    if not any(file.exists() for file in files):
        raise SocialcoreError(f"There is no image at {', '.join(map(str, photos[:3]))}.")
    _say_notice(scorer)
    return files


def _scored(scorer: "Scorer", files: list[Path], **options: bool) -> "Iterator[pd.DataFrame]":
    """Yield the scores batch by batch, and say which faces are unlike the training faces."""
    for table in scorer.stream(files, details=True, **options):
        for file, flags in table.loc[table["flags"] != "", ["file", "flags"]].to_numpy():
            say(
                f"{file} is flagged ({flags}): it is unlike the training faces, so its scores are "
                "less sure."
            )
        yield table


def _check_output(output: Path, output_format: str) -> None:
    from socialcore.scoring.spreadsheet import check_output

    if output_format != "csv":
        raise SocialcoreError(
            "--output takes its format from the file's name, so leave out --format."
        )
    check_output(output)


def _give(
    tables: "Iterable[pd.DataFrame]", scorer: "Scorer", output: Path | None, output_format: str
) -> None:
    if not output:
        return _print(tables, output_format)
    import pandas as pd

    from socialcore.scoring.spreadsheet import write_scores

    write_scores(pd.concat(tables), output, scorer)
    say(f"Wrote {output}.")


def _print(tables: "Iterable[pd.DataFrame]", output_format: str) -> None:
    from socialcore.common.tables import to_csv

    for index, table in enumerate(t.round(4) for t in tables):
        if output_format == "csv":
            sys.stdout.write(to_csv(table, header=index == 0))
        else:
            sys.stdout.write(",\n" if index else "[\n")
            sys.stdout.write(table.to_json(orient="records")[1:-1])
        sys.stdout.flush()
    sys.stdout.write("\n]\n" if output_format == "json" else "")

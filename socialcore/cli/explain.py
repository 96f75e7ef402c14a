"""`socialcore explain`."""

from pathlib import Path
from typing import Annotated

import typer

from socialcore.cli.options import Device, DeviceOption, ModelOption, open_model, show
from socialcore.common.messages import say


def explain(
    photo: Annotated[Path, typer.Argument(help="A photo. Its largest face is explained.")],
    trait: Annotated[str, typer.Option(help="The trait whose score to explain.")],
    output: Annotated[
        Path | None,
        typer.Option(help="The picture, .png or .jpg. By default, ./PHOTO-TRAIT-explained.png."),
    ] = None,
    model: ModelOption = None,
    device: DeviceOption = Device.auto,
) -> None:
    """Draw where on a face its score comes from, and print each region's effect."""
    from socialcore.common.files import atomic, slugs
    from socialcore.faces.find import open_photo
    from socialcore.scoring import explain as explaining
    from socialcore.stimuli.pictures import check_new
    from socialcore.stimuli.writing import check_outputs

    scorer = open_model(model, device, [trait])
    scorer = scorer.select(trait)
    (trait,) = scorer.traits
    if not output:
        check_new([output := Path(f"{photo.stem}-{slugs([trait])[trait]}-explained.png")])
    _, face = open_photo(photo)
    check_outputs([photo], [output])
    say(scorer.notice.replace("\n\n", "\n"))
    explanation = explaining.explain(face, scorer)
    with atomic(output) as scratch:
        explaining.draw_explanation(explanation, trait).save(scratch, quality=92)
    show(explanation.table(trait).round(4))
    say(f"{explaining.UNATTRIBUTED}\nWrote {output}.")

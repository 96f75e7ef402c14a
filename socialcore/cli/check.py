"""`socialcore check`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from socialcore.cli.options import Device, DeviceOption, ModelOption, open_model, show
from socialcore.cli.table_options import with_table_options
from socialcore.common.messages import say

if TYPE_CHECKING:
    from socialcore.common.study_settings import TableSettings


@with_table_options
def check(
    ratings: Annotated[Path, typer.Argument(help="A rating file, as for `socialcore ratings`.")],
    images: Annotated[
        Path, typer.Argument(help="The rated photos, or their manifest.", exists=True)
    ],
    settings: "TableSettings",
    model: ModelOption = None,
    like: Annotated[
        list[str] | None, typer.Option(help="YOURS=MODEL'S: two names of one trait. Repeatable.")
    ] = None,
    device: DeviceOption = Device.auto,
) -> None:
    """Print how well a model agrees with your raters, or how they rated a manifest's steps."""
    from socialcore.api import checking

    if any("=" not in pair for pair in like or []):
        raise typer.BadParameter("--like takes two names, as in Trust_mean=trustworthy.")
    scorer: Any = None
    if images.is_dir():
        say((scorer := open_model(model, device, [])).notice.replace("\n\n", "\n"))
    keys = settings.model_dump(exclude_defaults=True)
    pairs = dict(pair.rpartition("=")[::2] for pair in like or [])
    show(checking.check(images, ratings, scorer, like=pairs, **keys).round(4))

"""The command line. Each command imports its heavy libraries when it runs."""

import sys
from typing import Annotated

import typer

from socialcore import __version__
from socialcore.cli import (
    blend,
    check,
    edit,
    explain,
    measure,
    ratings,
    score,
    select,
    task,
    tracking,
    workflow,
)
from socialcore.common.errors import SocialcoreError
from socialcore.common.messages import shown_messages

app = typer.Typer(
    help="Predict what raters would say of a face. Never what a person is like.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(ratings.ratings)
app.command()(score.score)
app.command()(score.rank)
app.command()(score.traits)
app.command()(check.check)
app.command()(explain.explain)
app.command()(edit.edit)
app.command()(blend.average)
app.command()(blend.morph)
app.command()(blend.transform)
app.command()(blend.prepare)
app.command()(measure.measure)
app.command()(select.select)
app.command()(task.task)
app.command()(workflow.init)
app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})(
    workflow.run
)
app.command()(workflow.clean)
app.command()(tracking.ui)
app.command()(tracking.restore)


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"socialcore {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    context: typer.Context,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    context.with_resource(shown_messages())


def main() -> None:
    # Tables are UTF-8 in any locale, as the commands that read them expect.
    sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app()
    except (SocialcoreError, OSError) as error:
        sys.exit(f"socialcore: {error}")

"""The command line. Each command imports its heavy libraries when it runs."""

import re
import sys
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperOption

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
from socialcore.common.messages import say, shown_messages

_PASS_OTHER_OPTIONS = {"allow_extra_args": True, "ignore_unknown_options": True}
_ARGUMENT = re.compile(r"`(?P<name>\w+)(?:=(?P<value>[^`]+))?`")


class _Command(TyperCommand):
    """A command that shows the library's messages and errors, with its own options in them."""

    def invoke(self, ctx: Any) -> Any:
        with shown_messages(lambda message: say(self.translate(message))):
            try:
                return super().invoke(ctx)
            except SocialcoreError as error:
                error.args = (self.translate(str(error)),)
                raise

    def translate(self, message: str) -> str:
        """Return the message with `all_faces` as --all-faces, and `steps=3` as --steps 3."""
        if self.name == "run":  # its messages name keys of the config
            return message
        return _ARGUMENT.sub(self._as_option, message)

    def _as_option(self, argument: re.Match[str]) -> str:
        options = {p.name: p for p in self.params if isinstance(p, TyperOption)}
        name, value = argument.groups()
        if name not in options:
            return argument[0]
        option = options[name]
        if value == "False" and option.secondary_opts:
            return option.secondary_opts[0]
        if value is None or option.is_flag:
            return option.opts[0]
        return f"{option.opts[0]} {value}"


app = typer.Typer(
    help="Predict what raters would say of a face. Never what a person is like.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command(cls=_Command)(ratings.ratings)
app.command(cls=_Command)(score.score)
app.command(cls=_Command)(score.rank)
app.command(cls=_Command)(score.traits)
app.command(cls=_Command)(check.check)
app.command(cls=_Command)(explain.explain)
app.command(cls=_Command)(edit.edit)
app.command(cls=_Command)(blend.average)
app.command(cls=_Command)(blend.morph)
app.command(cls=_Command)(blend.transform)
app.command(cls=_Command)(blend.prepare)
app.command(cls=_Command)(measure.measure)
app.command(cls=_Command)(select.select)
app.command(cls=_Command)(task.task)
app.command(cls=_Command)(workflow.init)
app.command(cls=_Command, context_settings=_PASS_OTHER_OPTIONS)(workflow.run)
app.command(cls=_Command)(workflow.clean)
app.command(cls=_Command)(tracking.ui)
app.command(cls=_Command)(tracking.restore)


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"socialcore {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    # Tables are UTF-8 in any locale, as the commands that read them expect.
    sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app()
    except (SocialcoreError, OSError) as error:
        sys.exit(f"socialcore: {error}")

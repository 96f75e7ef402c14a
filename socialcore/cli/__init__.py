"""The command line. Each command imports its heavy libraries when it runs."""

import re
import sys
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperOption

from socialcore import __version__
from socialcore.cli import (
    page,
    ratings,
    score,
    select,
    stimuli,
    task,
    tracking,
    workflow,
)
from socialcore.cli.asking import as_options
from socialcore.common.errors import SocialcoreError, full_disk_explained
from socialcore.common.messages import say, shown_messages

_COMMANDS: tuple[Any, ...] = (
    page.app,
    ratings.ratings,
    score.score,
    score.rank,
    score.traits,
    score.check,
    score.explain,
    stimuli.edit,
    stimuli.average,
    stimuli.morph,
    stimuli.transform,
    stimuli.prepare,
    stimuli.measure,
    select.select,
    task.task,
    workflow.init,
    workflow.run,
    workflow.clean,
    tracking.ui,
    tracking.restore,
)
_PASS_OTHER_OPTIONS = {"allow_extra_args": True, "ignore_unknown_options": True}
_ARGUMENT = re.compile(r"`(?P<name>\w+)(?:=(?P<value>[^`]+))?`")


class _Command(TyperCommand):
    """A command that shows the library's messages and errors, with its own options in them."""

    def invoke(self, ctx: Any) -> Any:
        with shown_messages(lambda message: say(self.translate(message))), full_disk_explained():
            try:
                return super().invoke(ctx)
            except SocialcoreError as error:
                raise SocialcoreError(self.translate(self._in_options(error))) from error

    def _in_options(self, error: SocialcoreError) -> str:
        """Return the error's message. A reader's question shows the options that answer it."""
        if not hasattr(error, "choices"):
            return str(error)
        if any(parameter.name == "layout" for parameter in self.params):
            return str(error.show(as_options))  # type: ignore[attr-defined]
        return (
            f"{error.args[0]} `socialcore ratings` asks such questions, and prints a plain table."
        )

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
        value = re.sub(r"^\['(\w+)'\]$", r"\1", value)  # a list of one
        value = re.sub(r"^\{'(.+)': '(.+)'\}$", r"'\1=\2'", value)  # one pair
        return f"{option.opts[0]} {value}"


app = typer.Typer(
    help="socialcore predicts what raters would say of a face, and never what a person is "
    "like. Add --help to any command to see its options.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for _function in _COMMANDS:
    _settings = _PASS_OTHER_OPTIONS if _function is workflow.run else None
    _summary = _function.__doc__.partition("\n\n")[0]  # or the list of commands would cut it off
    app.command(cls=_Command, context_settings=_settings, short_help=_summary)(_function)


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

"""The command line. Each command imports its heavy libraries when it runs."""

import sys

import typer

from socialcore.errors import SocialcoreError

app = typer.Typer(
    help="Predict what raters would say of a face. Never what a person is like.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def main() -> None:
    try:
        app()
    except (SocialcoreError, OSError) as error:
        sys.exit(f"socialcore: {error}")

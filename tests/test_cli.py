"""The command line shows the library's argument names as its own options."""

import pytest
import typer
from typer.testing import CliRunner

from socialcore.cli import app
from socialcore.common.errors import SocialcoreError
from socialcore.common.messages import log, warn

COMMANDS = typer.main.get_command(app).commands


@pytest.mark.parametrize(
    ("command", "message", "shown"),
    [
        ("score", "Drop `all_faces`.", "Drop --all-faces."),
        ("score", "Set `all_faces=True` or `device='cpu'`.", "Set --all-faces or --device 'cpu'."),
        ("score", "`output_format`", "--format"),
        ("score", "`like`, `photos` and `socialcore traits`", None),
        ("check", "Name one with `like`.", "Name one with --like."),
        ("ratings", "Add `accept=['scale']` or `rater_groups`.", "Add --accept scale or --by."),
        ("run", "Set `details`.", None),
    ],
)
def test_only_the_running_commands_options_are_translated(command, message, shown):
    assert COMMANDS[command].translate(message) == (shown or message)


def test_messages_warnings_and_errors_are_translated(monkeypatch):
    def model_file(*_):
        log.info("See `among`.")
        warn("Mind `all_faces`.")
        raise SocialcoreError("Name a `model`.")

    monkeypatch.setattr("socialcore.api.models.model_file", model_file)
    result = CliRunner().invoke(app, ["score", "photo.jpg"])
    assert result.stderr == "See --among.\nWarning: Mind --all-faces.\n"
    assert str(result.exception) == "Name a --model."

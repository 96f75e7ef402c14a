from typer.testing import CliRunner

import socialcore
from socialcore.cli import app


def test_the_command_prints_its_version():
    done = CliRunner().invoke(app, ["--version"])
    assert (done.exit_code, done.stdout) == (0, f"socialcore {socialcore.__version__}\n")

"""`socialcore app`."""

import os
import shutil
import socket
from pathlib import Path
from typing import Annotated

from typer import Option

from socialcore.cli.options import require
from socialcore.common.errors import SocialcoreError
from socialcore.common.files import can_write
from socialcore.common.messages import launcher


def app(
    folder: Annotated[Path, Option(help="Keep the photos and the results in this folder.")] = Path(
        "~/socialcore-work"
    ),
    port: Annotated[
        int,
        Option(min=0, max=65535, help="Listen on this port. By default, any free port is used."),
    ] = 0,
    browser: Annotated[bool, Option(help="Open the page in your browser.")] = True,
) -> None:
    """Open the app, a page on this computer that scores photos, fits a study and makes stimuli."""
    require("nicegui", "app")
    if not can_write(folder := folder.expanduser().absolute()):
        raise SocialcoreError(f"Nothing can be written in {folder}. Name another `folder`.")
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError:
        raise SocialcoreError(f"Port {port} is taken. Leave out `port` for a free one.") from None
    # The commands that the page shows are typed in its folder, where ./run is not.
    script = launcher()
    start = [str(Path(shutil.which(script) or script).absolute())] if script else []
    os.chdir(folder)
    os.environ |= {"NICEGUI_STORAGE_PATH": str(folder / ".app"), "HF_HUB_DISABLE_TELEMETRY": "1"}
    from socialcore.app.server import serve

    serve(listener, [*start, "socialcore"], browser)

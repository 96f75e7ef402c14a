"""`socialcore ui` and `restore`."""

import os
import socket
import sys
from typing import Annotated

import typer

from socialcore.cli.options import ResultsOption, require
from socialcore.common.config import results_folder
from socialcore.common.errors import SocialcoreError
from socialcore.common.messages import command
from socialcore.tracking.location import STORE, default_uri, tracking_uri

_HOST = "127.0.0.1"


def ui(
    results: ResultsOption = None,
    port: Annotated[int, typer.Option(min=1, max=65535, help="Listen on this port.")] = 5000,
) -> None:
    """Open MLflow, to compare the fits and see the registered models."""
    require("mlflow")
    folder = results_folder(results)
    uri = tracking_uri(folder)
    if uri.startswith("http"):
        page = f"{uri.rstrip('/')}/#/experiments?workflowType=machine_learning"
        typer.echo(f"The runs are on a server, which has the UI: {page}", err=True)
        return
    if uri == default_uri(folder) and not (folder / STORE).exists():
        raise SocialcoreError(
            f"{folder} has no store of MLflow records. Run the workflow, or type `socialcore "
            "restore` if they were deleted."
        )
    if not _is_free(port):
        free = next(filter(_is_free, range(port + 1, 65536)), 5000)
        raise SocialcoreError(f"Port {port} is taken. Try: {command(f'ui --port {free}')}")
    from socialcore.tracking.view import ADVICE, links

    for label, link in links(folder, uri, f"http://{_HOST}:{port}").items():
        typer.echo(f"{label}: {link}", err=True)
    typer.echo(
        f"{ADVICE}\nThe links work in a few seconds, once MLflow has started. Ctrl+C stops it.",
        err=True,
    )
    options = ["--host", _HOST, "--port", str(port), "--workers", "1", "--no-serve-artifacts"]
    # Each click would push the links off the screen, and MLflow's start-up would call on Docker.
    options += ["--uvicorn-opts", "--log-level warning --lifespan off"]
    os.environ["MLFLOW_SERVER_ENABLE_JOB_EXECUTION"] = "false"
    os.environ.setdefault("PYTHONWARNINGS", "ignore")  # they are for MLflow's own developers
    server = [sys.executable, "-m", "mlflow", "server", "--backend-store-uri", uri]
    os.execv(sys.executable, [*server, *options])


def _is_free(port: int) -> bool:
    try:
        socket.create_server((_HOST, port)).close()
    except OSError:
        return False
    return True


def restore(
    results: ResultsOption = None,
    take_over: Annotated[
        str | None,
        typer.Option(
            help="Take over this study's name from another project on a shared MLflow server."
        ),
    ] = None,
) -> None:
    """Rebuild MLflow's records from the results, after they were deleted, damaged or moved."""
    require("mlflow")
    from socialcore.tracking.record import restore_results

    restore_results(results_folder(results), take_over)

"""The page's frame, and the server that shows it."""

import socket
import sys
import webbrowser
from contextlib import suppress
from pathlib import Path

import uvicorn
from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles
from nicegui import ui

import socialcore
from socialcore.app import routes, work
from socialcore.app.guard import Guard
from socialcore.app.score import score_part
from socialcore.app.stimuli import stimuli_part
from socialcore.app.study import study_part
from socialcore.app.widgets import kept, state

_STATIC = Path(__file__).with_name("static")


def serve(listener: socket.socket, launcher: list[str], open_browser: bool) -> None:
    """Serve the page until Ctrl+C. The work is kept in the working folder."""
    work.LAUNCHER[:] = launcher
    server = FastAPI(openapi_url=None)
    server.include_router(routes.router)
    server.mount("/files", StaticFiles(directory="."))
    server.mount("/static", StaticFiles(directory=_STATIC))
    options = {"title": "socialcore", "favicon": "🙂", "language": "en-GB", "tailwind": False}
    # Loading a network can keep the server from answering for some seconds.
    ui.run_with(server, root=page, reconnect_timeout=60, show_welcome_message=False, **options)  # type: ignore[arg-type]
    guard = Guard(server, listener.getsockname()[1])
    print(guard.link, flush=True)
    print("The app is at that link. Keep this window open. Ctrl+C stops it.", file=sys.stderr)
    if open_browser:
        webbrowser.open(guard.link)
    config = uvicorn.Config(guard, log_level="warning", timeout_graceful_shutdown=1)
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])


def page() -> None:
    ui.add_head_html('<link rel="stylesheet" href="/static/app.css">')
    ui.add_head_html('<script src="/static/drop.js"></script>')
    ui.colors(primary="#0b5d8f", negative="#a8320a")
    for kind in (ui.select, ui.input, ui.number, ui.textarea):
        kind.default_props("outlined dense")
    ui.button.default_props("no-caps unelevated")
    parts = {"Score": score_part, "Study": study_part, "Stimuli": stimuli_part}
    with ui.element("header").classes("masthead"):
        with ui.element("h1"):
            ui.label("socialcore")
        ui.label("These are impressions, and not facts about people.").classes("motto")
        ui.label(
            "socialcore predicts what raters would say of a face, never what a person is like. "
            "Impressions carry the raters' stereotypes, and are unfit for decisions about people."
        )
        state().setdefault("part", "Score")
        with kept(ui.tabs().props("no-caps align=left"), "part") as tabs:
            for name in parts:
                ui.tab(name)
    with ui.tab_panels(tabs, value=tabs.value, animated=False):
        for name, part in parts.items():
            with ui.tab_panel(name):
                part()
    with ui.element("footer"):
        ui.label(f"Your photos stay on this computer. All your work is kept in {Path.cwd()}")
        ui.label(f"socialcore {socialcore.__version__}")

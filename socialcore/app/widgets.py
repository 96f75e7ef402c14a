"""What the three parts share. Users' text goes only into labels and cells, which are never HTML."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from nicegui import app, ui

import socialcore
from socialcore.app import work
from socialcore.app.routes import MOST_FILES, MOST_MEGABYTES, TABLES, Slot

_READY = {
    "ready-3": "The ready model",
    "ready-fast": "The quick ready model, a little less accurate",
}
_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xls")
_MOST_INSIDE = 20
# A header is a button, so that the keyboard can sort too.
_HEADER = '<q-th :props="props"><button class="plain">{{ props.col.label }}</button></q-th>'
_FOLDERS = re.compile(r"\b(photos|tables|stimuli)[/\\]\d+([/\\]pictures)?([/\\]|: )")
_TO_THE_RESULT = """setTimeout(() => [...document.querySelectorAll("section")].at(-1)
    .scrollIntoView({behavior: "smooth"}), 100)"""
_PICTURE = '<q-td :props="props"><img v-if="props.value" :src="props.value" alt=""></q-td>'


def state() -> dict[str, Any]:
    """Return all that the user has chosen. NiceGUI keeps it in a file."""
    return app.storage.general


def kept(element: Any, key: str) -> Any:
    """Return an input whose value outlasts a reload."""
    element.value = state().setdefault(key, element.value)
    return element.on_value_change(lambda change: state().update({key: change.value}))


def on_change(watched: Callable[[], object], act: Callable[[], object]) -> None:
    """Act whenever `watched` returns something else. Work in a thread cannot touch the page."""
    last = [repr(watched())]

    def look() -> None:
        if not timer.is_deleted and (now := repr(watched())) != last[0]:
            last[0] = now
            act()

    timer = ui.timer(0.2, look)


def redraw_on(watched: Callable[[], object], draw: Callable[[], Any]) -> None:
    """Draw a part of the page now, and again whenever `watched` returns something else."""
    drawn = ui.refreshable(draw)
    drawn()
    on_change(watched, drawn.refresh)


def _following(
    label: str, key: str, options: Callable[[], dict[str, str]], watched: Callable[[], object]
) -> Any:
    """Return a list to choose from, whose options and choice can also change elsewhere."""
    choice = ui.select({}, label=label)

    def follow() -> None:
        known = options()
        chosen = state().get(key)
        choice.set_options(known, value=chosen if chosen in known else None)
        choice.visible = bool(known)

    follow()
    choice.on_value_change(lambda change: state().update({key: change.value}))
    on_change(lambda: (watched(), state().get(key)), follow)
    return choice


@contextmanager
def step(title: str, hint: str = "") -> Iterator[None]:
    with ui.element("section"):
        with ui.element("h2"):
            ui.label(title)
        if hint:
            ui.label(hint).classes("hint")
        yield


def problem(text: str) -> None:
    with ui.element("div").classes("full-width").props("role=alert"):
        say(text, "problem")


def drop_zone(slot: Slot, what: str, label: str = "The photos in use") -> None:
    """Take files or a folder. static/drop.js sends them, and says what became of each."""
    folder_button = '<button data-choose="webkitdirectory">Choose a folder</button>'
    ui.html(
        f'<div class="drop" data-slot="{slot}" data-megabytes="{MOST_MEGABYTES}">'
        f'<p>Drop {what} here</p><button data-choose="multiple">Choose files</button>'
        f"{folder_button}<small>At most {MOST_FILES:,} files, of {MOST_MEGABYTES} MB each</small>"
        '<div role="status"></div><ul></ul></div>',
        sanitize=False,
    ).classes("full-width")
    state().setdefault(slot, None)

    with ui.row().classes("items-center"):
        choice = _following(label, slot, lambda: _sets(slot), lambda: state().get("drops"))
        away = ui.button("Use none", on_click=lambda: choice.set_value(None)).props("flat")
        away.bind_visibility_from(choice, "value", backward=bool)


def _sets(slot: Slot) -> dict[str, str]:
    """Return what was dropped so far, with a set's subfolders or tables if they are few."""
    names = work.folders("tables") if slot in TABLES else []
    for folder in work.folders("photos"):
        files = work.files_in(folder)
        if slot in TABLES:
            inner = [file.as_posix() for file in files if file.suffix.lower() in _TABLE_SUFFIXES]
        else:
            names.append(folder)
            parents = sorted({file.parent.as_posix() for file in files})
            inner = [p for p in parents if not all(file.is_relative_to(p) for file in files)]
        names += inner if len(inner) <= _MOST_INSIDE else []
    return {name: work.short(name) for name in names}


def use(slot: Slot, what: str) -> str:
    """Return a slot's folder for a job. From now on, a drop starts another set."""
    if not work.files_in(folder := state()[slot]):
        raise socialcore.SocialcoreError(f"First add {what}.")
    state()["used"] = sorted({*state().get("used", []), "/".join(folder.split("/")[:2])})
    return str(folder)


def models() -> dict[str, str]:
    fitted = (f for f in work.folders("studies") if Path(f, "model-editor.npz").exists())
    return _READY | {f"{f}/model.npz": f"Your model, from {_job_title(f)}" for f in fitted}


def _job_title(folder: str) -> str:
    job = work.job_in(folder)
    return f"result {Path(folder).name} · {job.title if job else ''}"


def model_choice(key: str) -> None:
    if state().get(key) not in models():
        state()[key] = "ready-3"
    _following("Model", key, models, models)


@lru_cache
def traits_of(model: str) -> dict[str, str]:
    """Return a model's traits, each with its label."""
    table = socialcore.list_traits(socialcore.load_model(model))
    marks = table["source"].map({"derived": " (derived from others)"}).fillna("")
    return dict(sorted(zip(table["trait"], table["trait"] + marks, strict=True)))


def start_button(label: str, key: str, begin: Callable[[], str]) -> None:
    """Start a job. `begin` returns its folder, which is one of the folder `key`."""

    def click() -> None:
        if _is_running(key):  # a double click comes before the button is disabled
            return
        try:
            said.text = ""
            state()[key] = begin()
        except socialcore.SocialcoreError as error:
            said.text = str(error)

    button = ui.button(label, on_click=click)
    said = ui.label().classes("problem").props("role=alert")
    button.enabled = not _is_running(key)
    on_change(lambda: _is_running(key), lambda: button.set_enabled(not _is_running(key)))
    on_change(lambda: state().get("drops"), lambda: said.set_text(""))


def _is_running(key: str) -> bool:
    return any(job and job.doing for job in map(work.job_in, work.folders(key)))


def result(key: str, so_far: Callable[[work.Job], None], end: Callable[[work.Job], None]) -> None:
    """Show the job under `key`: its progress, what it has made `so_far`, and its `end`."""

    def draw() -> None:
        if not work.folders(key):
            return
        with step("Result"):
            _following("Showing", key, lambda: {f: _job_title(f) for f in work.folders(key)}, list)
            if not (job := work.job_in(state().get(key))):
                return
            redraw_on(lambda: bool(job.doing), lambda: head(job))
            if job.doing and ui.context.client.has_socket_connection:
                ui.run_javascript(_TO_THE_RESULT)
            so_far(job)
            redraw_on(lambda: job.notes, lambda: _notes(job))
            with ui.expansion("The command that repeats this"):
                ui.label(job.command).classes("command")

    def head(job: work.Job) -> None:
        if job.doing:
            redraw_on(lambda: (job.doing, job.must_stop, job.steps), lambda: _bars(job))
            ui.button("Cancel", on_click=job.cancel).props("outline")
        elif job.error:
            problem(job.error)
        else:
            end(job)
            ui.label(f"It is also in {Path(job.folder).absolute()}").classes("hint")

    redraw_on(lambda: state().get(key), draw)


def _bars(job: work.Job) -> None:
    if job.must_stop or not job.steps:
        ui.label("Stopping after the photos in hand…" if job.must_stop else job.doing)
        ui.linear_progress(show_value=False).props("indeterminate aria-label=Progress")
        return
    for label, done, total, left in job.steps.values():
        label = f"Looking at the faces ({label})" if label.islower() else label  # a feature set
        text = f"{label}: {done:,} of {total:,}" if total else label
        if left is not None:
            text += f", about {left / 60:.0f} minutes left" if left > 90 else f", {left:.0f} s left"
        ui.label(text)
        ui.linear_progress(done / (total or 1), show_value=False).props("aria-label=Progress")


def _notes(job: work.Job) -> None:
    for note in list(dict.fromkeys(job.notes))[-30:]:
        if not note.startswith("Percentiles"):  # the page shows none
            say(note)


def say(text: str, kind: str = "note") -> None:
    """Show the library's words, without the folders that the user never named."""
    plain = _FOLDERS.sub("", text.replace(f"{Path.cwd()}{os.sep}", "")).replace("`", "")
    ui.label(plain).classes("question" if text.startswith("Warning") else kind)


def download(label: str, file: str) -> None:
    ui.button(label, icon="download").props(f"href=/files/{file} download={Path(file).name}")


def picture_of(file: object, side: int) -> str:
    return "/picture?" + urlencode({"file": str(file), "side": side})


def table(rows: Callable[[], list[dict[str, Any]]], watched: Callable[[], object]) -> None:
    """Show rows that can be sorted, and that keep their order as more of them come."""
    shown = ui.table(rows=[], pagination=25).props("flat dense wrap-cells")
    shown.add_slot("header-cell", _HEADER)
    shown.add_slot("body-cell-picture", _PICTURE)

    def fill() -> None:
        given = rows()
        shown.visible = bool(given)
        # A trait's name is the user's, so the fields are numbered.
        shown.columns = [
            _column(n, *cell) for row in given[:1] for n, cell in enumerate(row.items())
        ]
        shown.rows = [
            {"id": n} | {f"c{c}": v for c, v in enumerate(row.values())}
            for n, row in enumerate(given)
        ]

    fill()
    on_change(watched, fill)


def _column(place: int, label: str, first: object) -> dict[str, Any]:
    """Return a column for Quasar. One without a label holds the addresses of pictures."""
    column = {"name": f"c{place}" if label else "picture", "field": f"c{place}", "label": label}
    if isinstance(first, str):
        return column | {"align": "left", "sortable": bool(label)}
    return column | {"sortable": True, ":format": "value => value?.toFixed(2) ?? ''"}

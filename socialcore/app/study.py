"""Study: rated photos to a model and its report."""

import json
import re
from pathlib import Path
from typing import Any

import pandas as pd
import yaml
from nicegui import run, ui

import socialcore
from socialcore.app import widgets, work
from socialcore.app.widgets import state, step

_MOST_COLUMNS = 200
_SUBFOLDER = "If only one subfolder was rated, choose it in the list “The photos in use”"
_PHOTOS = f"You need at least 20, named as they are in the ratings. {_SUBFOLDER}."


def study_part() -> None:
    state().setdefault("answers", {})
    with step("1. The rated photos", _PHOTOS):
        widgets.drop_zone("study_photos", "photos or a folder")
    with step("2. The ratings", "As you exported them: a table, a workbook or a folder of files."):
        widgets.drop_zone("ratings", "a rating file", "The ratings in use")
        with ui.expansion("Optional: groups of faces, and further settings"):
            ui.label("A table of each face's sex, age or the like adds their groups to the report.")
            widgets.drop_zone("groups", "a table of groups", "The groups in use")
            settings = ui.textarea("Further settings, as in a study's config", value="")
            widgets.kept(settings.props('debounce=700 placeholder="scale: [1, 7]"'), "settings")
    watched = ("study_photos", "ratings", "groups", "settings", "answers", "drops")
    widgets.redraw_on(lambda: [state().get(key) for key in watched], _reading)
    widgets.result("studies", lambda _: None, _outcome)


def _dropped(slot: str) -> str:
    """Return a slot's one file, or else its folder."""
    files = work.files_in(state()[slot])
    return files[0].as_posix() if len(files) == 1 else str(state()[slot])


def _answers() -> dict[str, Any]:
    """Return a plain copy of the keys that the user's answers about this file have set."""
    return dict(json.loads(json.dumps(state()["answers"].get(state()["ratings"], {}))))


def _keep_answers(keys: dict[str, Any]) -> None:
    state()["answers"][state()["ratings"]] = keys


def _keys() -> dict[str, Any]:
    """Return the study's entry in a config."""
    try:
        typed = {str(k): v for k, v in dict(yaml.safe_load(state()["settings"]) or {}).items()}
    except (yaml.YAMLError, TypeError, ValueError):
        raise socialcore.SocialcoreError(
            "Write each further setting on a line of its own, as in scale: [1, 7]"
        ) from None
    groups = {"groups": _dropped("groups")} if state()["groups"] else {}
    files = {"images": state()["study_photos"], "ratings": _dropped("ratings")}
    return files | groups | _answers() | typed | files


def _reading() -> None:
    if not work.files_in(state()["ratings"]):
        return
    with step("3. Check the reading"):
        place = ui.column().classes("full-width")
        with place:
            ui.label("Reading the file…")

    async def read() -> None:
        cells = None
        outcome: Any
        try:
            keys = _keys()
            cells = await run.io_bound(socialcore.preview_ratings, keys["ratings"], **keys)
            if not work.files_in(keys["images"]):
                raise socialcore.SocialcoreError("Now add the rated photos, above.")
            outcome = await run.io_bound(socialcore.preview_study, **keys)
        except socialcore.SocialcoreError as error:
            outcome = error
        if not place.is_deleted:
            with place.clear():
                _show(cells, outcome)

    ui.timer(0, read, once=True)


def _show(cells: pd.DataFrame | None, outcome: Any) -> None:
    if isinstance(outcome, socialcore.Question):
        _ask(outcome, cells)
    else:
        _cells(cells, {})
        if isinstance(outcome, Exception):
            widgets.problem(
                re.sub("If only one folder.*", f"{_SUBFOLDER}, in step 1.", str(outcome))
            )
        else:
            _confirm(outcome)
    if _answers():
        ui.button("Undo my answers", on_click=lambda: _keep_answers({})).props("flat")


def _ask(question: socialcore.Question, cells: pd.DataFrame | None) -> None:
    """Show a question. A choice that is a column is that column's header."""
    picked: set[int] = set()

    def answer(picks: list[int], typed: str = "") -> None:
        if picks:
            _keep_answers(question.answer(picks, typed, _answers()))
        else:
            ui.notify("First tick a column.")

    def offer(place: int) -> None:
        choice = question.choices[place]
        if choice.needs_text:
            with ui.row():
                typed = ui.input(choice.label)
                ui.button("Use this", on_click=lambda: answer([place], typed.value))
        elif question.takes_several and choice.cells:
            ui.checkbox(choice.label, on_change=lambda: picked.symmetric_difference_update({place}))
        else:
            ui.button(choice.label, on_click=lambda: answer([place])).props("outline")

    widgets.say(question.text, "question")
    columns = [] if cells is None else list(cells)[:_MOST_COLUMNS]
    places = {c.label: n for n, c in enumerate(question.choices) if c.label in columns}
    if places:
        ui.label("Click the column's header.").classes("hint")
    _cells(cells, {label: lambda n=n: offer(n) for label, n in places.items()})
    for place, choice in enumerate(question.choices):
        if place not in places.values():
            offer(place)
            ui.label(choice.cells).classes("hint")
    if question.takes_several:
        ui.button("Use the ticked ones", on_click=lambda: answer(sorted(picked)))
    ui.label("If no answer fits, this may be the wrong file.").classes("hint")


def _cells(cells: pd.DataFrame | None, headers: dict[str, Any]) -> None:
    """Show the file's first rows. `headers` has what draws each header that can be clicked."""
    if cells is None:
        return
    shown = cells.iloc[:, :_MOST_COLUMNS]
    frame = ui.element("div").classes("cells").props("tabindex=0 aria-label='The first rows'")
    with frame, ui.element("table"):
        with ui.element("tr"):
            for name in shown:
                with ui.element("th"):
                    headers.get(name, lambda name=name: ui.label(name))()
        for row in shown.to_numpy():
            with ui.element("tr"):
                for cell in row:
                    with ui.element("td"):
                        ui.label(str(cell)[:40])


def _confirm(study: Any) -> None:
    lines = study.summary.splitlines()
    warnings = [line for line in lines if line.startswith("Warning")]
    # These two outlast a change of rating file, and lie in a part that may be folded away.
    if state()["groups"]:
        lines.append(f"The groups come from {_dropped('groups')}.")
    if settings := state()["settings"].strip():
        lines.append(f"Your further settings apply: {settings}")
    widgets.say("\n".join(line for line in lines if line not in warnings), "summary")
    for line in warnings:
        widgets.say(line)
    ratings = state()["ratings"]
    fields = {"title": widgets.kept(ui.input("The study's name", value=""), f"title of {ratings}")}
    if study.traits == ["rating"]:
        ui.label("The file does not name its trait. A name helps the model to learn it.")
        name = ui.input("What was rated, such as attractive", value="")
        fields["trait"] = widgets.kept(name, f"trait of {ratings}")
    elif len(study.traits) > 1:
        chosen = ui.select(study.traits, label="Traits to fit", value=study.traits, multiple=True)
        fields["traits"] = widgets.kept(chosen, f"traits of {ratings} {study.traits}")

    def begin() -> str:
        given = json.loads(json.dumps({key: field.value for key, field in fields.items()}))
        if given.get("traits") == []:
            raise socialcore.SocialcoreError("Choose one trait or more.")
        widgets.use("study_photos", "the rated photos")
        return _begin(_keys() | {k: v for k, v in given.items() if v and v != study.traits})

    widgets.start_button("This is right: fit the model", "studies", begin)


def _begin(keys: dict[str, Any]) -> str:
    folder = work.new_folder("studies")
    name = f"study-{Path(folder).name}"
    keys = {"title": Path(keys["ratings"]).stem} | keys
    config = {"study": name, "studies": {name: keys}}
    text = yaml.safe_dump(config, sort_keys=False, allow_unicode=True)
    Path(folder, "config.yaml").write_text(text, encoding="utf-8")

    def task(job: work.Job) -> None:
        job.doing = "Fitting…"
        fitted = socialcore.fit(**keys)
        job.add_rows(fitted.accuracy.assign(ceiling=fitted.ceiling).reset_index())
        for face in fitted.faces.query("status != 'ok'").head(20).itertuples():
            job.notes.append(f"{face.file or face.face} is left out: {face.status}.")
        job.doing = "Writing the report…"
        fitted.report(f"{folder}/report.html")
        fitted.save(f"{folder}/model.npz")

    work.start(folder, str(keys["title"]), ["run", "--configfile", f"{folder}/config.yaml"], task)
    return folder


def _outcome(job: work.Job) -> None:
    def score_with_it() -> None:
        state()["score_model"] = f"{job.folder}/model.npz"
        state()["part"] = "Score"
        state()["scores"] = None  # which another model gave
        ui.navigate.reload()

    ui.label("How well the model agrees with your raters, on faces that it was not fitted on:")
    titles = {"pearson": "r", "pearson_low": "From (95%)", "pearson_high": "To (95%)"}
    titles = {"trait": "Trait", **titles, "ceiling": "The best possible r"}
    widgets.table(lambda: [{titles[k]: row[k] for k in titles} for row in job.rows], lambda: 1)
    with ui.row():
        ui.button("Score other photos with this model", on_click=score_with_it)
        ui.button("Open the report").props(f"href=/files/{job.folder}/report.html target=_blank")
        widgets.download("Download the report", f"{job.folder}/report.html")
        widgets.download("Download config.yaml, for the workflow", f"{job.folder}/config.yaml")
    ui.element("iframe").props(f"src=/files/{job.folder}/report.html title=Report")

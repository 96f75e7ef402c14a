"""Stimuli: edits, averages, morphs, transforms and prepared photos, each set as a zip."""

import zipfile
from collections.abc import Callable
from functools import lru_cache, partial
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import pandas as pd
from nicegui import run, ui

import socialcore
from socialcore.app import widgets, work
from socialcore.app.routes import edit_preview
from socialcore.app.widgets import kept, state, step

Plan = tuple[Callable[..., pd.DataFrame], list[str], dict[str, Any]]
"""The function to call, its photos, and its options but for the output."""
_COMMAND_LINE = {"edit_photos": "edit", "start": "from", "end": "to"}
"""The names that a command spells in another way than Python does."""
_MOST_SHOWN = 60


def stimuli_part() -> None:
    with step("1. Photos"):
        widgets.drop_zone("faces", "photos or a folder")
    with step("2. What to make"):
        kept(ui.radio(list(_KINDS), value="Edit a trait").props("inline"), "kind")
        widgets.redraw_on(
            lambda: (state()["kind"], _count(state()["faces"], state().get("drops"))), _form
        )
    widgets.result("stimuli", _gallery, _download)


@lru_cache(1)
def _count(folder: str | None, drops: int | None) -> tuple[str | None, int]:
    """Return a set with its number of files, which only a further drop can change."""
    return folder, len(work.files_in(folder))


def _form() -> None:
    hint, form = _KINDS[state()["kind"]]
    ui.label(hint).classes("hint")
    if not (photos := socialcore.list_photos(state()["faces"] or [])):
        ui.label("First add some photos, above.")
        return
    plan = form({file.as_posix(): "/".join(file.parts[2:]) for file in photos})
    widgets.start_button("Make the set", "stimuli", lambda: _begin(*plan()))


def _photos() -> str:
    return widgets.use("faces", "some photos")


def _choice(options: dict[str, str], label: str, key: str, usual: str) -> Any:
    if state().get(key) not in options:
        state()[key] = usual if usual in options else next(iter(options))
    return kept(ui.select(options, label=label, with_input=True), key)


def _number(label: str, key: str, usual: float, **limits: Any) -> Callable[[], float]:
    """Return a function that gives the number that the user has typed."""
    field = kept(ui.number(label, value=usual, **limits), key)

    def value() -> float:
        if field.value is None:
            raise socialcore.SocialcoreError(f"Fill in “{label}”.")
        return round(field.value) if isinstance(usual, int) else float(field.value)

    return value


def _edit(photos: dict[str, str]) -> Callable[[], Plan]:
    widgets.model_choice("edit_model")

    def trait_choice() -> None:
        _choice(widgets.traits_of(state()["edit_model"]), "Trait", "edit_trait", "trustworthy")

    widgets.redraw_on(lambda: state()["edit_model"], trait_choice)
    _choice(photos, "The photo to try it on", "edit_photo", "")
    state().setdefault("strength", 1.5)
    widgets.redraw_on(_tried, _slider)
    steps = _number("How many pictures of each face", "edit_steps", 3, min=2, max=99)

    def plan() -> Plan:
        if not (strength := abs(state()["strength"])):
            raise socialcore.SocialcoreError("Move the slider away from 0.")
        options = {key: _tried()[key] for key in ("trait", "model")}
        options |= {"strength": strength, "steps": steps()}
        return socialcore.edit_photos, [_photos()], options

    return plan


def _tried() -> dict[str, Any]:
    return {key: state()[f"edit_{key}"] for key in ("photo", "trait", "model")}


def _slider() -> None:
    tried = _tried()
    place = ui.column().classes("full-width")

    def address(strength: float) -> str:
        return "/preview?" + urlencode(tried | {"strength": strength})

    def draw() -> None:
        with ui.element("div").classes("pair"):
            for title in ("Original", "Edited"):
                with ui.element("figure"):
                    image = ui.element("img").props(f"alt={title}")
                    image.props["src"] = address(0)
                    caption = ui.label(title)

        def move() -> None:
            strength = state()["strength"]
            image.props["src"] = address(strength)
            caption.text = f"Edited at a strength of {strength:+g}"
            reach.text = f"The set will run from {-abs(strength):+g} to {abs(strength):+g}."

        ui.label("Strength, from −3 (less of the trait) to +3 (more)")
        slider = ui.slider(min=-3, max=3, step=0.25).props("markers label aria-label=Strength")
        reach = ui.label().classes("hint")
        kept(slider, "strength").on_value_change(move)
        move()

    async def open_face() -> None:
        show = draw
        try:
            await run.io_bound(edit_preview, *tried.values())
        except socialcore.SocialcoreError as error:
            show = partial(widgets.problem, str(error))
        if not place.is_deleted:
            with place:
                show()

    ui.timer(0, open_face, once=True)


def _average(_: dict[str, str]) -> Callable[[], Plan]:
    return lambda: (socialcore.average, [_photos()], {})


def _morph(photos: dict[str, str]) -> Callable[[], Plan]:
    ends = [
        _choice(photos, "From this photo", "morph_first", ""),
        _choice(photos, "To this photo", "morph_last", list(photos)[-1]),
    ]
    steps = _number("How many pictures, counting the two photos", "morph_steps", 7, min=2, max=999)

    return lambda: (socialcore.morph, [end.value for end in ends], {"steps": steps()})


def _transform(_: dict[str, str]) -> Callable[[], Plan]:
    widgets.drop_zone("start", "the set to move away from, such as women,", "Away from")
    widgets.drop_zone("end", "the set to move towards, such as men,", "Towards")
    share = _number(
        "How much of their difference to add (1 is all of it)",
        "share",
        0.5,
        min=-3,
        max=3,
        step=0.25,
    )

    def plan() -> Plan:
        options = {
            "by": share(),
            "start": widgets.use("start", "the set to move away from"),
            "end": widgets.use("end", "the set to move towards"),
        }
        return socialcore.transform, [_photos()], options

    return plan


def _prepare(_: dict[str, str]) -> Callable[[], Plan]:
    with ui.row():
        width = _number("Width in pixels", "width", 600, min=128, max=4096)
        height = _number("Height in pixels", "height", 800, min=128, max=4096)
    masks = {"none": "The whole head", "oval": "An oval", "face": "The face, cut along its jaw"}
    mask = _choice(masks, "Show", "mask", "none")
    ticks = {
        "grey": "Take out the colour",
        "match": "Give all faces one luminance and contrast, which makes skin tones alike",
    }
    boxes = {name: kept(ui.checkbox(label), name) for name, label in ticks.items()}

    def plan() -> Plan:
        options: dict[str, Any] = {"size": (width(), height())}
        options |= {name: True for name, box in boxes.items() if box.value}
        if mask.value != "none":
            options["mask"] = mask.value
        return socialcore.prepare, [_photos()], options

    return plan


_KINDS = {
    "Edit a trait": (
        "Change each face so that raters would see less or more of a trait. At a strength of 1, "
        "a face changes by as much as real faces usually differ in that respect. Other traits "
        "often change too, and the notes under the result say which. Have the pictures rated "
        "before you rely on them.",
        _edit,
    ),
    "Average": ("Make one face of the photos' mean shape and colour.", _average),
    "Morph": ("Make even steps from one face to another.", _morph),
    "Transform": (
        "Give two further sets, such as women and men. Their average difference in shape and "
        "skin is added to each of your photos.",
        _transform,
    ),
    "Prepare": ("Align the photos, and crop them to one size.", _prepare),
}


def _begin(make: Callable[..., pd.DataFrame], photos: list[str], options: dict[str, Any]) -> str:
    folder = work.new_folder("stimuli")
    name = "/average.png" if make is socialcore.average else ""

    def task(job: work.Job) -> None:
        job.add_rows(made := make(*photos, output=f"{folder}/pictures{name}", **options))
        if (made["status"] != "ok").all():
            raise socialcore.SocialcoreError("None of the photos could be used.")
        with zipfile.ZipFile(_zip_in(folder), "w") as archive:
            for file in work.files_in(f"{folder}/pictures"):
                archive.write(file)  # under the path that the manifest gives

    kind = f"Edit {options['trait']}" if "trait" in options else state()["kind"]
    title = f"{kind}, {work.short(state()['faces'])}"
    words = [
        _COMMAND_LINE.get(make.__name__, make.__name__),
        *photos,
        *map(_option, options, options.values()),
    ]
    work.start(folder, title, [*words, f"--output={folder}/again{name}"], task)
    return folder


def _zip_in(folder: str) -> str:
    return f"{folder}/stimuli-{Path(folder).name}.zip"


def _option(name: str, value: Any) -> str:
    """Return an argument as the command takes it."""
    option = f"--{_COMMAND_LINE.get(name, name)}"
    if value is True:
        return option
    return f"{option}={value[0]}x{value[1]}" if name == "size" else f"{option}={value}"


def _gallery(job: work.Job) -> None:
    def pictures() -> list[Path]:
        made = Path(job.folder, "pictures").rglob("[!.]*.png")
        return sorted(made, key=lambda file: file.stat().st_mtime_ns)

    gallery = ui.element("div").classes("gallery")
    shown: set[Path] = set()

    def add_new() -> None:
        timer.active = bool(job.doing) and len(shown) < _MOST_SHOWN
        for file in [file for file in pictures() if file not in shown][: _MOST_SHOWN - len(shown)]:
            shown.add(file)
            with gallery, ui.element("figure"):
                ui.element("img").props("alt").props["src"] = widgets.picture_of(file, 480)
                ui.label(file.name)

    timer = ui.timer(1, add_new)


def _download(job: work.Job) -> None:
    made = {row["file"] for row in job.rows if row["status"] == "ok"}
    first = f" The first {_MOST_SHOWN} are shown." if len(made) > _MOST_SHOWN else ""
    ui.label(f"Pictures made: {len(made):,}.{first}").props("role=status")
    ui.label("The zip also has their manifest, and a paragraph for your methods.").classes("hint")
    widgets.download("Download the set", _zip_in(job.folder))
    for row in job.rows:
        if row["status"] != "ok":
            widgets.problem(f"{Path(row['source']).name} is left out: {row['status']}.")

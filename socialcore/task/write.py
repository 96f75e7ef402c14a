"""Writing a task's folder: the page with its wording, its settings, and the photos' copies."""

import html
import json
import math
import re
import shutil
import uuid
from collections.abc import Sequence
from pathlib import Path
from string import Template
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import pandas as pd

from socialcore.common.arguments import as_tuple, checked
from socialcore.common.errors import SocialcoreError
from socialcore.common.files import list_files, write_text
from socialcore.common.messages import log
from socialcore.faces.photo_sets import AnyPath, Paths, check_empty
from socialcore.ratings import names
from socialcore.task import hosts
from socialcore.task.photos import copy_for_the_web, list_faces, write_key

_ID_PARAMETERS = "participant PROLIFIC_PID workerId id pid subject participant_id"
_COLUMNS = (
    "socialcore_task {} submission started deal task trait {} response repeat expected rt shown_ms "
    "trial_type trial_index time_elapsed"
)
COLUMNS = {
    "rate": _COLUMNS.format("participant", "face").split(),
    "choose": _COLUMNS.format("rater", "left right chosen").split(),
}
_SECONDS_A_TRIAL = 2.5
_PAGE = Path(__file__).parent / "page"
CONSENT = """\
  <h1>First impressions of faces</h1>
  <p>[Researcher: replace this page with the text that your ethics board approved.]</p>
  <p>You will see photos of faces and say how they strike you. We record your answers, how long
  they take, and your participant id. Taking part is voluntary. You may stop at any time by closing
  this page. Until you finish, your answers stay in your browser.</p>"""
INSTRUCTIONS = """\
  <h1>What to do</h1>
  <p>You will see <span data-fill="faces"></span> faces, and may see some more than once.
  Go by your first impression: there are no right answers.</p>
  <p>Now and then, a screen may ask for a given answer.</p>
  <p>If this page closes, open your link again in the same browser to go on.</p>"""
_USUAL = {
    "age": ("How old are you, in years?", []),
    "gender": ("What is your gender?", ["Woman", "Man", "Another gender"]),
}


class Question(NamedTuple):
    """A question about the rater. Without options, the answer is typed."""

    column: str
    text: str
    options: list[str]


@checked
def write_task(
    photos: Paths,
    traits: str | Sequence[str],
    output: AnyPath,
    *,
    design: str = "rate",
    scale: tuple[int, int] | None = None,
    faces_each: int = 120,
    traits_each: int | None = None,
    identity: str | None = None,
    exposure: float | None = None,
    ask: str | Sequence[str] = (),
    repeats: float = 0.1,
    checks: int = 1,
    consent: str | None = None,
    instructions: str | None = None,
    id_parameter: str | None = None,
    host: str | None = None,
    experiment_id: str | None = None,
    send_to: str | None = None,
    finish_url: str | None = None,
    jspsych: AnyPath | None = None,
) -> pd.DataFrame:
    """Write a rating experiment that runs in a browser. Participants open its `index.html`.

    Parameters
    ----------
    photos : path or iterable of paths
        Photos, or folders of them.
    traits : str or sequence of str
        Each is a block that asks "How … does this face look?"
    output : path
        A new or empty folder. The key to the photos' codes is written beside it.
    design : {"rate", "choose"}
        Rate one face at a time, or say which of two looks more so.
    scale : (lowest, highest), default (1, 7)
        The ratings on offer, within 0 to 10. A choice has none.
    faces_each : int
        The most faces that one participant rates. From more, they are dealt in turn.
    traits_each : int, optional
        The most traits that one participant rates. By default, all.
    identity : str, optional
        A pattern that finds the person in a file's name, or a manifest that gives its source.
        A participant sees one photo of each person. Pictures that socialcore made from the same
        photo are one person, unless this is "none".
    exposure : int, optional
        Milliseconds for which a face is shown. By default, until the answer.
    ask : str or sequence of str
        Questions about the rater: "age", "gender", or "COLUMN: QUESTION=OPTION|OPTION".
    repeats : float
        The share of a block's faces that are shown twice.
    checks : int
        Attention checks in each block.
    consent, instructions : str, optional
        Plain text for those pages. The default consent page is a draft for you to replace.
    id_parameter : str, optional
        The name of the participant's id in the URL. By default `participant`, `PROLIFIC_PID`…
    host : {"datapipe", "jatos"}, optional
        The service that stores the answers. Without it or `send_to`, they are downloaded.
    experiment_id : str, optional
        The experiment's id on DataPipe.
    send_to, finish_url : str, optional
        URLs to post the answers to, and to go to once they are stored.
    jspsych : path, optional
        An npm install of jsPsych to copy, in place of the one that socialcore holds.

    Returns
    -------
    pandas.DataFrame
        A row a photo: `face`, its `file`, `image` (its copy) and, with `identity`, `person`.

    Examples
    --------
    >>> faces = socialcore.write_task("photos", ["trustworthy", "dominant"], "task", scale=(1, 9))
    """
    traits = [trait.strip() for trait in as_tuple(traits)]
    questions = list(map(parse_question, as_tuple(ask)))
    _check_names(traits, [question.column for question in questions])
    _check_trials(design, scale, repeats, checks, exposure)
    saving = hosts.host_settings(host, experiment_id, send_to, finish_url)
    output = Path(output)
    check_empty(output)
    scripts = hosts.installed_scripts(Path(jspsych)) if jspsych else {}
    faces = list_faces(photos, identity)
    dealing = _dealing(faces, len(traits), faces_each, traits_each)
    if design == "choose" and dealing["facesEach"] < 2:
        raise SocialcoreError("`design=choose` needs two faces or more, of different people.")
    # Built apart, so that a bad photo leaves no half of a task.
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        faces["code"] = copy_for_the_web(faces, folder / "images")
        settings = {
            "id": uuid.uuid4().hex,
            "design": design,
            "traits": traits,
            "scale": scale or (1, 7),
            **dealing,
            "exposure": exposure,
            "repeats": repeats,
            "checks": checks,
            "columns": COLUMNS,
            "ask": [question.column for question in questions],
            "idParameters": [id_parameter] if id_parameter else _ID_PARAMETERS.split(),
            **saving,
            # In the order of the codes, since that of the names would show the conditions.
            "people": sorted(sorted(codes) for _, codes in faces.groupby("person")["code"]),
        }
        _copy_files(_PAGE, folder)
        for name, script in scripts.items():
            shutil.copyfile(script, folder / name)
        write_text(folder / "settings.js", f"const SETTINGS = {json.dumps(settings, indent=1)};\n")
        write_text(folder / "index.html", _page(host, consent, instructions, questions))
        if host == "jatos":
            hosts.pack_for_jatos(folder)
        key = write_key(faces, output)
        _copy_files(folder, output)
    _say_workload(settings, len(faces))
    log.warning(
        "The task names the photos by codes, and you need their key to read the answers. Keep "
        f"this file with the data, and do not publish it: {key}"
    )
    faces["image"] = "images/" + faces["code"] + ".jpg"
    return faces[["face", "file", "image", "person"] if identity else ["face", "file", "image"]]


def _check_trials(
    design: str, scale: tuple[int, int] | None, repeats: float, checks: int, exposure: float | None
) -> None:
    if design not in COLUMNS:
        raise SocialcoreError(f"`design` must be rate or choose, not '{design}'.")
    if scale and design == "choose":
        raise SocialcoreError("A choice between two faces has no `scale`. Leave it out.")
    if scale and not 0 <= scale[0] < scale[1] <= 10:
        raise SocialcoreError(
            "The scale must rise, and lie within 0 to 10, so that each answer has a key on the "
            "keyboard."
        )
    if not (0 <= repeats <= 1 and checks >= 0):
        raise SocialcoreError("`repeats` must be from 0 to 1, and `checks` must be 0 or more.")
    if exposure is not None and exposure < 16:
        raise SocialcoreError("`exposure` is in milliseconds, and a screen needs at least 16.")


def _dealing(
    faces: pd.DataFrame, traits: int, faces_each: int, traits_each: int | None
) -> dict[str, int]:
    """Return the settings for how much of the task one participant gets."""
    faces_each = min(faces_each, faces["person"].nunique())
    traits_each = traits if traits_each is None else min(traits_each, traits)
    if min(faces_each, traits_each) < 1:
        raise SocialcoreError("`faces_each` and `traits_each` must be 1 or more.")
    is_dealt = faces_each < len(faces) or traits_each < traits
    return {"facesEach": faces_each, "traitsEach": traits_each, "isDealt": is_dealt}


def _page(
    host: str | None, consent: str | None, instructions: str | None, questions: list[Question]
) -> str:
    return Template((_PAGE / "index.html").read_text(encoding="utf-8")).substitute(
        host_script='<script src="jatos.js"></script>' if host == "jatos" else "",
        consent=as_html(consent) if consent else CONSENT,
        instructions=as_html(instructions) if instructions else INSTRUCTIONS,
        questions=questions_html(questions),
    )


def _check_names(traits: Sequence[str], asked: Sequence[str]) -> None:
    if not all(traits) or not 0 < len(traits) == len(set(map(names.trait_key, traits))):
        raise SocialcoreError("Name each trait only once, and give at least one.")
    if "face" in map(names.trait_key, traits):
        raise SocialcoreError("'face' has a meaning of its own in rating files. Reword it.")
    taken = {*COLUMNS["rate"], *COLUMNS["choose"], "rating", "shown_again"}
    taken.update(map(names.fold, traits))
    for column in asked:
        if names.fold(column) in taken:
            raise SocialcoreError(
                f"`ask` cannot add '{column}', since the data have a column of that name already. "
                "Rename it."
            )
        taken.add(names.fold(column))


def _copy_files(source: Path, folder: Path) -> None:
    """Copy contents alone: a scratch folder's permissions would shut a web server out."""
    for file in list_files(source):
        target = folder / file.relative_to(source)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, target)


def _say_workload(settings: dict[str, Any], faces: int) -> None:
    each = settings["facesEach"]
    blocks = settings["traitsEach"]
    traits = len(settings["traits"])
    seconds = _SECONDS_A_TRIAL + (settings["exposure"] or 0) / 1000
    minutes = math.ceil(each * (1 + settings["repeats"]) * blocks * seconds / 60)
    on = "each trait" if blocks == traits else f"{blocks} of {traits} traits"
    log.info(
        f"Each participant judges {each:,} of {faces:,} faces on {on}, in about {minutes} min."
    )
    if not settings["isDealt"]:
        return
    rounds = max(faces / each, *map(len, settings["people"])) * traits / blocks
    log.info(f"For 20 raters of each face on each trait, recruit {math.ceil(20 * rounds):,}.")
    if settings["host"] == "datapipe":
        log.info(
            "So that all faces get equally many ratings, turn on DataPipe's condition "
            "assignment, with 1000 conditions."
        )
    elif not settings["host"]:
        log.info(
            "So that all faces get equally many ratings, number the links: end them with "
            "?participant=1, ?participant=2 and so on. If participants have ids already, number "
            "the links with ?deal=1, ?deal=2 and so on."
        )


def as_html(text: str) -> str:
    """Return plain text as HTML, with a paragraph at each blank line."""
    parts = (html.escape(part.strip()) for part in re.split(r"\n\s*\n", text.strip()))
    return "\n".join(f'  <p style="white-space: pre-line">{part}</p>' for part in parts)


def parse_question(written: str) -> Question:
    """Return the question in `COLUMN[: QUESTION][=OPTION|OPTION…]`. Commas will do for `|`."""
    asked, has_options, listed = written.partition("=")
    column, _, text = (part.strip() for part in asked.partition(":"))
    options = [option.strip() for option in listed.split("|" if "|" in listed else ",")]
    if not column or (has_options and (len(options) < 2 or not all(options))):
        raise SocialcoreError(f"`ask` '{written}' should be like 'hand: Which hand?=Left|Right'.")
    usual_text, usual_options = _USUAL.get(column.lower(), (column[0].upper() + column[1:], []))
    return Question(column, text or usual_text, options if has_options else usual_options)


def questions_html(questions: Sequence[Question]) -> str:
    """Return the fields of the form that asks about the rater."""
    lines = []
    for number, (column, text, options) in enumerate(questions):
        field = f'<input name="question-{number}"'
        label = html.escape(text)
        kind = 'type="number" min="1" max="120"' if column.lower() == "age" else 'maxlength="500"'
        typed = f'    {field} {kind} aria-label="{label}" autocomplete="off">'
        radios = [
            f'    <label>{field} type="radio" value="{option}"> {option}</label>'
            for option in map(html.escape, options)
        ]
        lines += [f"  <fieldset><legend>{label}</legend>", *(radios or [typed]), "  </fieldset>"]
    return "\n".join(lines)

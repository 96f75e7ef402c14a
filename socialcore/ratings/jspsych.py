"""jsPsych's data: a row a trial, whose face may be in HTML and whose answers may be in JSON."""

import html
import json
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from statistics import median

import numpy as np
import pandas as pd

from socialcore.arrays import Mask
from socialcore.config.study import TableSettings
from socialcore.errors import SocialcoreError
from socialcore.ratings import names
from socialcore.ratings.ambiguity import Doubt
from socialcore.ratings.cells import numeral
from socialcore.ratings.selection import other_tasks
from socialcore.ratings.sheets import as_text
from socialcore.ratings.table import Table

RESPONSES = ("response", "responses", "buttonpressed", "keypress")  # the last three: version 6
_ID_COLUMNS = ("face", "face_id", "image", "image_id", "photo", "picture", "stimulus_id")
_TEXT = "(text shown)"
_IMG = re.compile(r"""<img\b[^<>]*?\bsrc\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]+))""", re.IGNORECASE)


def response_columns(table: Table, settings: TableSettings) -> list[int]:
    if settings.columns.rating:
        return [table.column(settings.columns.rating)]
    return table.named("rating") or table.named(*RESPONSES) or table.named(*names.RATING)


def unfold(table: Table, settings: TableSettings) -> Table:
    """A row for each answer, with plain columns of the face, the trait and the answer."""
    chosen, responses = settings.columns, response_columns(table, settings)
    shown = [table.column(name) for name in chosen.faces] or table.named(*names.FACE)
    shown, further = (shown[:1], shown[1:]) if chosen.face else (shown, [])
    ids = shown if chosen.face else table.named(*_ID_COLUMNS)
    faces = _first(table, *(map(_image, table.cells(c)) for c in shown), *map(table.cells, ids))
    for parts in map(table.cells, further):
        faces = [f and f"{names.without_suffix(f)}_{p}" for f, p in zip(faces, parts, strict=True)]
    questions = [table.column(chosen.trait)] if chosen.trait and chosen.trait != _TEXT else []
    texts = _first(table, *(map(_text, table.cells(c)) for c in table.named("stimulus")))
    asked = _first(table, *map(table.cells, questions or table.named(*names.TRAIT)))
    said = _first(table, *(_keys(table, column) for column in responses))
    answers = list(map(_answers, said, texts if chosen.trait == _TEXT else asked))
    table = table.adding(_TEXT, texts)
    faces, table = _with_earlier_faces(table, faces, answers, other_tasks(table, settings))
    wanted = {names.squash(trait) for trait in settings.traits or []}
    unwanted = {names.squash(name) for name in chosen.ignore}
    rows = [
        (row, faces[row], trait, answer)
        for row, own in enumerate(answers)
        for trait, answer in own or [("", "")]
        if (key := names.squash(trait)) not in unwanted
        if not (faces[row] and trait and wanted and key not in wanted and not settings.trait)
    ]
    table = table.keep(np.array([row for row, *_ in rows], dtype=int))
    shown = [c for c in shown if c in ids or any(map(_image, table.distinct(c)))]
    table = table.deriving("face", [row[1] for row in rows], [*shown, *further])
    table = table.deriving(
        "trait", [row[2] for row in rows], questions or table.named(*names.TRAIT) or responses
    )
    table = table.adding(table.header[responses[0]], [row[3] for row in rows], "rating")
    # The columns that these were made from would only say the same again.
    header = [f"({h} as saved)" if c == responses[0] else h for c, h in enumerate(table.header)]
    return replace(table, header=header, derived=table.derived | set(responses))


def _first(table: Table, *columns: Iterable[str]) -> list[str]:
    """Each row's first cell that holds something, since each plugin has columns of its own."""
    rows = zip([""] * len(table), *columns, strict=True)
    return [next(filter(None, cells), "") for cells in rows]


def _keys(table: Table, column: int) -> list[str]:
    """Version 6 saves the code of a digit's key."""
    cells = table.cells(column)
    if table.header[column] != "key_press":
        return cells
    return [chr(int(cell)) if re.fullmatch(r"4[89]|5[0-7]", cell) else cell for cell in cells]


@lru_cache(maxsize=100_000)
def _image(stimulus: str) -> str:
    """The one image in a stimulus, which is a path, a URL or HTML."""
    sources = {html.unescape("".join(found)) for found in _IMG.findall(stimulus)} or {stimulus}
    (source, *more) = sources
    return source if not more and names.is_image(names.as_path(source)) else ""


@lru_cache(maxsize=100_000)
def _text(stimulus: str) -> str:
    """The words of a stimulus, without numbers such as those of a trial counter."""
    if "<" not in stimulus and (_image(stimulus) or " " not in stimulus):
        return ""
    return " ".join(html.unescape(re.sub(r"<[^<>]*>|(?<![#\d])\d+", " ", stimulus)).split())


def _answers(response: str, asked: str) -> list[tuple[str, str]]:
    """Each trait with its answer. A survey's response is JSON with a key a question."""
    try:
        parsed = json.loads(response.replace("\xa0", " ")) if response.startswith("{") else None
    except (ValueError, RecursionError):
        parsed = None  # it is then reported as a cell that holds no number
    if parsed is None:
        return [(asked, response)] if response not in ("", "null") else []
    if len(parsed) == 1 and (asked or next(iter(parsed)) in ("Q0", "rating", "response")):
        return [(asked, as_text(*parsed.values()))]
    return [(f"{asked} {key}".strip(), as_text(value)) for key, value in parsed.items()]


def _with_earlier_faces(
    table: Table, faces: list[str], answers: list[list[tuple[str, str]]], practice: Mask
) -> tuple[list[str], Table]:
    """Where the questions come after the trial that shows the face, give them that face."""
    counts = Counter(filter(None, faces))
    most = 3 * median(counts.values()) if counts else 0  # a mask is shown far more than a face
    raters, texts = table.cells(table.roles["rater"]), table.cells(table.column(_TEXT))
    kinds = _first(table, *map(table.cells, table.named("trial_type")))
    records, last = [], ""
    for row, (face, own) in enumerate(zip(faces, answers, strict=True)):
        last = last if row and raters[row] == raters[row - 1] else ""
        if face and counts[face] <= most:
            last = "" if practice[row] else face
        if (face or last) and own and not practice[row]:
            question = str((kinds[row], "" if face else texts[row], [t for t, _ in own]))
            records.append((row, face or last, not face, raters[row], question, str(own)))
    trials = pd.DataFrame(records, columns=["row", "face", "later", "rater", "question", "said"])
    # What is no number is read too, and so reported, where its question mostly gets numbers.
    has_number = pd.Series([any(numeral(a) for _, a in answers[row]) for row in trials["row"]])
    is_broken = pd.Series(
        ["{" in answers[row][0][1] and not answers[row][0][0] for row in trials["row"]]
    )
    broken = trials[is_broken.astype(bool) & trials["later"].astype(bool)]
    trials = trials[has_number.astype(float).groupby(trials["question"]).transform("mean") > 0.5]
    # A `Next` button never varies, and a question about the rater follows one face only.
    trials = trials[trials.groupby(["later", "question"])["said"].transform("nunique") > 1]
    asked_of = trials.groupby(["later", "question", "rater"])["face"].transform("nunique")
    trials = trials[asked_of >= max(2, asked_of.max() / 4)]
    later = trials[trials["later"].astype(bool)]
    if later.empty:
        return faces, table
    if later["face"].nunique() <= trials.drop(later.index)["face"].nunique():
        return faces, table.noting(
            f"Warning: {len(later):,} trials that follow a rated face have an answer but no face, "
            "and are not read. If they rate it too, save the face in their `data`."
        )
    if len(broken):
        where = table.origin(row := broken["row"].iloc[0])
        raise SocialcoreError(f"{where}, row {table.lines[row]}: the response is not valid JSON.")
    known = dict(zip(later["row"], later["face"], strict=True))
    note = "Each answer is taken to be about the face of an earlier trial, the last one shown."
    return [known.get(row, "") for row in range(len(faces))], table.noting(note)


def only_ratings(table: Table, settings: TableSettings) -> Table:
    """Leave out an instruction page with an example face, whose `Next` button reads as 0."""
    cells = {role: table.cells(table.roles[role]) for role in ("face", "trait", "rating")}
    kinds = _first(table, *map(table.cells, table.named("trial_type")))
    trials = pd.DataFrame(cells, dtype=object).assign(kind=kinds)
    pictures = trials["face"].nunique()
    trials = trials[trials["rating"] != ""]
    kept = np.zeros(len(table), dtype=bool)
    is_named = (trials["trait"] != "").any()  # then a trial that names no trait is no rating
    for _, own in trials[(trials["trait"] != "") | (not is_named)].groupby("trait"):
        varies = own.groupby("kind", sort=False)[["face", "rating"]].nunique() > 1
        choices = (varies.all(axis=1), varies["face"], varies["face"] | True)
        main = next(list(varies.index[fits]) for fits in choices if fits.any())
        if len(main) > 1:
            raise Doubt(
                f"{table.source}: faces get responses in several kinds of trial "
                f"({names.listing(main)}).",
                [{"select": {"trial_type": kind}} for kind in main],
                "Use `select` to say which are the ratings.",
            )
        kept[own.index[own["kind"] == main[0]]] = True
    table = table.without(~kept, "trials that rate no face")
    rated = len(table.distinct(table.roles["face"]))
    if 2 * rated < pictures:
        problem = f"{table.source} shows {pictures:,} pictures, but only {rated:,} get an answer."
        if len(table.distinct(table.roles["rating"])) < 2:
            raise Doubt(problem, otherwise="Save each rating's face in its trial's `data`.")
        table = table.noting(f"Warning: {problem}")
    has_zero = "0" in table.distinct(table.roles["rating"])
    if has_zero and any(re.search("button|likert", kind) for kind in set(np.array(kinds)[kept])):
        return table.noting(
            "jsPsych counts buttons and Likert options from 0. They are read as saved."
        )
    return table

"""Propose: guess the settings that were not given. What was given always prevails."""

import re

import numpy as np
import pandas as pd

from socialcore.common.messages import listed
from socialcore.common.study_settings import TableSettings
from socialcore.ratings import headers, names, vocabulary
from socialcore.ratings.answers import ROW, chosen_rows, named_columns, read, require_selected
from socialcore.ratings.cells import Cells, numeral
from socialcore.ratings.doubt import Doubt, Keys, merged
from socialcore.ratings.platforms import Platform
from socialcore.ratings.propose_ratings import Numbers, grids, holds_images, numbers, rating_columns
from socialcore.ratings.propose_rows import rows_to_skip
from socialcore.ratings.table import Table

_MOMENT = re.compile(r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}[ T,]+\d{1,2}[:.]\d\d.*")
_MAY_HAVE_A_ROLE = (None, "identity", "picks rows")
_QUESTION = re.compile(r"(^|_)(Q|QID)\d|^[A-Z]{1,2}\d+_\d+$")


def propose(
    table: Table, platform: Platform, given: TableSettings
) -> tuple[TableSettings, dict[int, str]]:
    """Return complete settings, and why each column that could hold ratings is passed over."""
    for name in [] if platform.is_log or given.questions else given.columns.ignore:
        table.named(name) or table.column(name)
    require_selected(table, given)
    preset = platform.preset(chosen_rows(table, given), given)
    spoken_for = {*given.select, *given.columns.ignore}
    for key in preset.keys() & {"skip", "select"}:
        preset[key] = {name: own for name, own in preset[key].items() if name not in spoken_for}
    preset["skip"] = {name: own for name, own in preset.get("skip", {}).items() if own}
    preset |= table.keys | ({} if platform.key == "none" else {"platform": platform.key})
    settings = _filled(given, preset)
    settings = _filled(settings, _roles(chosen_rows(table, settings), platform, settings))
    if platform.key == "socialcore" or settings.layout == "choices":
        return settings, {}
    skipped = rows_to_skip(chosen_rows(table, settings), platform, settings, given)
    settings = _filled(settings, {"skip": skipped})
    keys, reasons = rating_columns(chosen_rows(table, settings), platform, settings, given)
    settings = _filled(settings, keys)
    if platform.key == "sosci" or table.value_labels:
        settings = _filled(settings, {"missing": _no_answers(table, settings)})
    return settings, reasons


def _filled(settings: TableSettings, guesses: Keys) -> TableSettings:
    return TableSettings.model_validate(merged(guesses, settings.model_dump(exclude_defaults=True)))


def _roles(table: Table, platform: Platform, settings: TableSettings) -> Keys:
    """Return the columns that name the rater, the face and the trait."""
    chosen, form, taken = settings.columns, settings.headers or "", named_columns(table, settings)
    free = [
        column
        for column in table.original
        if table.codes[:, column].any()
        and taken.get(column) in _MAY_HAVE_A_ROLE
        and table.titles[column] not in (settings.traits or [])
    ]

    def named(*spellings: str) -> list[int]:
        return [column for column in table.named(*spellings) if column in free]

    found: Keys = {}
    by_rater = settings.layout in ("means", "rater_columns") or "{rater}" in form
    is_wide = settings.layout == "face_columns" or settings.questions or (form and not by_rater)
    if not (chosen.rater or by_rater or platform.key == "us10k"):
        own = [c for c in table.find(platform.rater) if taken.get(c) != "ignore"]
        raters = own or named(*vocabulary.RATER) or named(*vocabulary.RATER_NUMBER)[:1]
        raters = [column for column in raters if taken.get(column) != "identity"]
        found["rater"] = _one(table, raters[:1] if is_wide else raters, "rater")
    rater = chosen.rater or found.get("rater")
    free = [column for column in free if table.titles[column] != rater]
    sides = {side: getattr(chosen, side) or side for side in ("left", "right", "chosen")}
    is_choice = not (settings.layout or chosen.face) and all(map(table.find, sides.values()))
    keys: Keys = {}
    if is_choice or settings.layout == "choices":
        keys["layout"], found = "choices", found | sides
    elif not (is_wide or chosen.face or chosen.pictures):
        found |= _face_column(table, platform, settings, free, rater)
        is_wide = not found.keys() & {"face", "pictures"}
    face = [*chosen.faces, found.get("face")][0]
    if is_wide:
        keys["layout"] = "face_columns"
        found["rater"] = rater or _one(table, named("id"), "rater") or ROW
    elif face and not rater and settings.layout in (None, "trials") and named("id"):
        pairs = pd.DataFrame(table.codes[:, [table.column(face), named("id")[0]]])
        if len(pairs.drop_duplicates()) >= 2 * pairs.nunique().max():
            found["rater"] = table.titles[named("id")[0]]
    are_columns = settings.traits and not chosen.rating and all(map(table.find, settings.traits))
    is_lone = settings.trait and (chosen.rating or (is_wide and settings.layout))
    if not (chosen.trait or are_columns or is_lone or settings.questions or "{trait}" in form):
        asked = [c for c in named(*vocabulary.TRAIT) if _may_name_traits(table, c, face)]
        if is_wide or settings.layout == "rater_columns":  # numbers are then ratings
            asked = [c for c in asked if not any(map(numeral, table.distinct(c)))]
        found["trait"] = _one(table, asked, "trait")
    for column in [] if is_wide or by_rater else named(*vocabulary.REPEAT)[:1]:
        if set(filter(numeral, table.distinct(column))) <= {"0", "1"}:
            found["repeat"] = table.titles[column]
    return keys | {"columns": {role: name for role, name in found.items() if name}}


def _may_name_traits(table: Table, column: int, face: str | None) -> bool:
    """Tell a column of traits from one that is rated, or that numbers a question for each face."""
    labels = table.distinct(column)
    if all(map(numeral, labels)) and not table.named(*vocabulary.RATING):
        return False
    if not face or len(labels) != len(table.distinct(table.column(face))) or len(labels) < 4:
        return True
    pairs = np.unique(table.codes[:, [column, table.column(face)]], axis=0)
    return len(pairs) > len(labels) + 1


def _one(table: Table, columns: list[int], role: str) -> str | None:
    """Return the first candidate, provided that the others only say the same in other words."""
    titles = [table.titles[column] for column in columns]
    rows = pd.DataFrame(table.codes[:, columns])
    if len(columns) > 1 and (rows.nunique() < len(rows.drop_duplicates())).any():
        raise Doubt(
            f"{table.source}: several columns could hold the {role} ({listed(titles)}). "
            f"Set `columns: {role}` to the right one.",
            [{"columns": {role: titles[i]}} for i in rows.nunique().nlargest(4).index],
        )
    return titles[0] if titles else None


def _face_column(
    table: Table, platform: Platform, settings: TableSettings, free: list[int], rater: str | None
) -> Keys:
    """Return the column of faces, or several pictures a row, or none if headers name the faces."""
    rated = numbers(table, platform, settings, free)
    titles = table.headers(rated)
    if platform.key in ("qualtrics", "sosci") and not settings.layout:
        if any(map(names.is_image, table.header)):
            return {}
        are_coded = 2 * sum(bool(_QUESTION.search(name)) for name in titles.values()) > len(titles)
        raise Doubt(
            f"{table.source} is a {'Qualtrics' if platform.key == 'qualtrics' else 'SoSci'} "
            "export, whose columns may not say which face and trait they are about. Set "
            "`questions` to a table with the header `column,face,trait` and rows such as "
            "`12_Q3,face12.jpg,trustworthy`.",
            [] if are_coded else grids(titles, "face") or [{"layout": "face_columns"}],
        )
    named = [column for column in table.named(*vocabulary.FACE) if column in free]
    named = [c for c in named if not table.distinct(c)[0].endswith((".csv", ".txt", ".xlsx"))]
    named = [c for c in named if c not in table.find(settings.identity or "")] or named
    pictures = [column for column in free if holds_images(table, column)]
    pictures = [column for column in pictures if len(table.distinct(column)) > 1] or pictures
    if len(pictures) > 1 and _are_side_by_side(table, pictures, titles):
        return {"pictures": [table.titles[column] for column in pictures]}
    if found := [c for c in named if c in pictures] or named or pictures:
        return {"face": _one(table, found, "face")}
    if not rater and all(map(numeral, table.header[1:])) and not table.named("id"):
        raise Doubt(
            f"{table.source} seems to have no header: its first row is {listed(table.header)}. "
            "Add a row that names the columns, or set `header_rows: 0`.",
            [{"header_rows": 0}] if "." in "".join(table.header) else [],
        )
    return {} if _headers_are_faces(table, titles, rater) else _by_place(table, free, rated, rater)


def _are_side_by_side(table: Table, pictures: list[int], answers: dict[int, str]) -> bool:
    """Tell whether a row shows several pictures, each with answers that are named after it."""
    shown = table.headers(pictures)
    if {picture for picture, _ in headers.beside(shown, answers).values()} == set(pictures):
        return True
    if len({re.sub(r"(?i)\d+|left|right", "", name) for name in shown.values()}) > 1:
        return False
    sides = dict(zip(("left", "right"), shown.values(), strict=False))
    said = [name for name in table.header if re.search("(?i)cho[si]|select|resp|pick|win", name)]
    raise Doubt(
        f"{table.source} has several pictures a row ({listed(shown.values())}), and its "
        "headers do not say which rating is about which. "
        "Give each rating's header the number of its picture, or set `columns: face` if only one "
        "was rated, or `layout: choices` if raters chose between them.",
        [{"layout": "choices", "columns": sides | {"chosen": name}} for name in said],
    )


def _headers_are_faces(table: Table, titles: dict[int, str], rater: str | None) -> bool:
    """Numbered headers could be traits or raters too, so something else must point to faces."""
    faces = list(filter(vocabulary.is_face, titles.values()))
    others = [n for n in titles.values() if n not in faces and not _is_background(n)]
    if len(faces) <= max(1, len(others)) or all(map(vocabulary.is_account, faces)):
        return False
    if rater or all(map(names.is_image, faces)):
        return True
    about_raters = table.named(*vocabulary.TRAIT) or any(map(vocabulary.is_personal, table.header))
    is_plain = len(faces) == len(table.header) or len(faces) >= 20
    return bool(about_raters or is_plain) and not all(map(vocabulary.is_numbered_rater, faces))


def _is_background(header: str) -> bool:
    """Tell whether a header describes the rater or the trial, as `age` and `block` do."""
    return vocabulary.is_personal(header) or vocabulary.is_detail(header)


def _may_name_faces(header: str, texts: list[str]) -> bool:
    """Tell a column of ids from one of times, facts about raters, traits or answers in words."""
    return not (
        _MOMENT.fullmatch(texts[0])
        or vocabulary.is_personal(header)
        or vocabulary.are_impressions(texts)
        or vocabulary.usual_numbers(texts)
    )


def _by_place(table: Table, free: list[int], rated: Numbers, rater: str | None) -> Keys:
    """Return the face column that no name marks: `id`, or the first, if it lists each face once."""
    labels = [c for c in free if c not in rated or not table.header[c] or c in table.named("id")]
    labels = [c for c in labels if _may_name_faces(table.header[c], table.distinct(c))]
    titles = [table.header[column] for column in rated if column not in labels]
    first = [c for c in table.named("id", "name") + free[:1] if c in labels][:1]
    asked = [len(table.distinct(column)) for column in table.named(*vocabulary.TRAIT)]
    is_wide = rater or sum(map(vocabulary.is_face, titles)) > 2 / 3 * len(titles)
    for column in [] if is_wide else first:
        if 1.5 * len(table.distinct(column)) * max([1, *asked]) > len(table):
            return {"face": table.titles[column]}
    labels += [c for c in rated if vocabulary.numbers_faces(table.header[c])]
    labels.sort(key=lambda column: -len(table.distinct(column)))
    options = table.options("face", labels[:3] if labels or len(rated) > 3 else rated)
    titles = [name for name in titles if not _is_background(name)]
    has_traits = vocabulary.are_impressions(titles) and not any(map(vocabulary.is_face, titles))
    if rater:  # with a column a face, a rater has only a row a trait
        has_traits |= len(table) > len(table.header) * len(table.distinct(table.column(rater)))
    wide = grids(table.headers(rated), "face")
    if not (wide or has_traits):
        wide = [{"layout": "face_columns"}]
    raise Doubt(
        f"{table.source} has no column that clearly names the faces: its columns are "
        f"{listed(table.header, 30)}. "
        "Set `columns: face`, or `layout: face_columns` if each column is a face.",
        wide + options if len(titles) > 5 else options + wide,
    )


def _no_answers(table: Table, settings: TableSettings) -> list[str]:
    """Return the value labels and SoSci's codes that mean no answer."""
    reading = read(table, settings.model_copy(update={"scale": None}))
    given, found = set(reading.answers["rating"].unique()), list[str]()
    for column in reading.rated:
        found += filter(vocabulary.is_no_answer, table.codebook(column).values())
        _doubt_last_label(table, column, settings)
    if settings.platform == "sosci":  # -1 to -3 are its ways out, -8 is invalid and -9 unanswered
        rest = given - {-9, -8} or {1}
        is_bipolar = min(rest) < -3 or (max(rest) <= 3 and (0 in rest or -max(rest) in rest))
        lowest = settings.scale[0] if settings.scale else min(rest) if is_bipolar else 0
        found += [str(code) for code in (-9, -8, -3, -2, -1) if code < lowest and code in given]
    return list(dict.fromkeys(found))


def _doubt_last_label(table: Table, column: int, settings: TableSettings) -> None:
    """Stop at a labelled value beyond the scale's ends, such as 9 = Unsure: it may be missing."""
    cells, labels = Cells.of(settings), table.codebook(column)
    kept = {float(c): own for c, own in labels.items() if numeral(c) and not cells.is_missing(own)}
    codes = sorted(code for code, own in kept.items() if not vocabulary.is_no_answer(own))
    is_apart = len(codes) > 2 and codes[-1] - codes[-2] < codes[-2] - codes[-3] - 1
    if is_apart and f"{codes[-1]:g}" in table.distinct(column) and not settings.scale:
        raise Doubt(
            f"{table.source}: in column '{table.header[column]}', {codes[-1]:g} is labelled "
            f"'{kept[codes[-1]]}', which may mean no answer. Set `missing`, or else `scale`.",
            [{"missing": [kept[codes[-1]]]}],
        )

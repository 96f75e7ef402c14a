"""The rating columns of a table with a row a rater, such as a survey or the London set."""

import re
from dataclasses import replace

from socialcore.config.study import TableSettings
from socialcore.ratings import headers, keywords, names
from socialcore.ratings.ambiguity import Doubt, Keys
from socialcore.ratings.cells import Cells
from socialcore.ratings.headers import Parts
from socialcore.ratings.questions import map_columns
from socialcore.ratings.reading import Rated, Reading, label
from socialcore.ratings.roles import Roles
from socialcore.ratings.table import Table


def with_face_columns(
    reading: Reading, roles: Roles, free: list[int], settings: TableSettings
) -> Reading:
    found, notes = _parts(reading.table, free, reading.cells, settings)
    trait, rater = label(roles.trait, "rating"), label(roles.rater)
    rated = [Rated(c, own["face"], own.get("trait") or trait, rater) for c, own in found.items()]
    table = replace(reading.table, notes=(*reading.table.notes, *notes))
    return replace(reading, table=table, layout="face_columns", rated=rated)


def _parts(
    table: Table, free: list[int], cells: Cells, settings: TableSettings
) -> tuple[dict[int, Parts], list[str]]:
    """Each rating column's face, and its trait if the header gives one; and notes."""
    if settings.questions:
        mapped = map_columns(table, free, settings.questions, settings.encoding)
        return {column: {"face": f, "trait": t} for column, (f, t) in mapped.items()}, []
    found = {column: table.header[column] for column in free if cells.hold_ratings(table, column)}
    if settings.headers:
        return headers.split(found, settings.headers), []
    found = {column: header for column, header in found.items() if not _is_about_rater(header)}
    if numbered := headers.by_position(found):
        return numbered, [
            "Warning: the columns repeat one question, so the faces are numbered in their order. "
            "Check that the images are numbered likewise, or name them with `questions`."
        ]
    notes = _refuse_hidden_traits(table, found, settings)
    ids = {column: header for column, header in found.items() if names.is_face(header)}
    found = ids if len(ids) >= 0.75 * len(found) else found
    return {column: {"face": header} for column, header in found.items()}, notes


def _is_about_rater(header: str) -> bool:
    name = re.sub(r":\d+$", "", header)  # PsyToolkit numbers even a question of one item
    if names.is_face(name) and not re.match(r"(?i)(age|sex|gender|condition)[._]1$", name):
        return False
    name = re.sub(r"[._]1$", "", name)  # as R rewrites it
    is_personal = names.squash(name) in names.PERSONAL
    is_item = name != header and not header.endswith(":1")
    return not is_item and (is_personal or names.is_detail(name) or names.is_summary(name))


def _refuse_hidden_traits(
    table: Table, found: dict[int, str], settings: TableSettings
) -> list[str]:
    grids = list(headers.grids(found, "face"))
    if not grids:
        return []
    form, traits = grids[0]
    problem = f"the headers may each name a face and a trait ({names.listing(traits, 4)})"
    may_be_ids = ":" not in form and not keywords.are_impressions(traits)
    if settings.layout and may_be_ids:
        return [f"Warning: {problem}, but each is read as a face. `headers` can split them."]
    options: list[Keys] = [{"headers": form} for form, _ in grids]
    if all(names.is_numbered_rater(p["face"]) for p in headers.split(found, form).values()):
        by_rater = {
            "headers": form.replace("{face}", "{rater}"),
            "columns": {"face": table.name(0)},
        }
        if not table.named(*names.RATER):
            options = [by_rater, *options]
    raise Doubt(
        f"{table.source}: {problem}. `headers` splits them by their form, and `questions` maps "
        "them one by one.",
        [*options, {"layout": "face_columns"}] if may_be_ids else options,
    )

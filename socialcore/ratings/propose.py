"""From a table and a study's keys to a `Reading`. Nothing after this step looks at the keys."""

from dataclasses import replace

from socialcore.config.study import TableSettings
from socialcore.errors import SocialcoreError
from socialcore.ratings import keywords, names, published
from socialcore.ratings.ambiguity import Doubt, Keys, merged
from socialcore.ratings.cells import Cells
from socialcore.ratings.face_columns import with_face_columns
from socialcore.ratings.face_rows import with_face_rows
from socialcore.ratings.platforms import Platform
from socialcore.ratings.reading import Reading
from socialcore.ratings.roles import Roles, find_roles, free_columns, set_aside
from socialcore.ratings.screening import check_table
from socialcore.ratings.selection import rating_trials, selected, without_foot
from socialcore.ratings.table import Table


def propose(table: Table, platform: Platform, settings: TableSettings) -> Reading:
    table = platform.prepare(table, settings)
    reading = Reading(
        table,
        "trials",
        [],
        _cells(table, platform, settings),
        platform.name,
        set_aside=set_aside(table, platform, settings),
        trait=settings.trait,
        traits=settings.traits,
        screening=settings.screening,
        adjust_leniency=settings.adjust_leniency,
        keys=settings.model_dump(
            mode="json", include=set(TableSettings.model_fields), exclude_defaults=True
        ),
    )
    if published.is_us10k(table):
        return published.with_us10k_columns(reading)
    roles = find_roles(table, platform, settings)
    if not roles.face and roles.rater is None:
        roles = replace(roles, rater=len(table.header))
        table = table.adding("(row)", [f"row {line}" for line in table.lines])
    reading = _with_rows(replace(reading, table=table), roles, platform, settings)
    if roles.trait is not None and not reading.table.distinct(roles.trait):
        roles = replace(roles, trait=None)
    free = free_columns(reading.table, roles, platform, settings)
    if roles.face:
        reading = with_face_rows(reading, roles, free, platform, settings)
    else:
        reading = with_face_columns(reading, roles, free, settings)
    if not reading.rated:
        raise _no_ratings(reading.table, free)
    told = {"layout": settings.layout, "face": settings.columns.face, "trait": settings.trait}
    others = {"repeat": roles.repeat, "identity": roles.identity}
    return replace(
        reading,
        others={role: column for role, column in others.items() if column is not None},
        guessed=reading.guessed | {key for key, value in told.items() if not value},
        keys=merged(_pins(reading, roles), reading.keys),
    )


def _cells(table: Table, platform: Platform, settings: TableSettings) -> Cells:
    lowest = settings.scale[0] if settings.scale else 0
    codes = [code for code in platform.missing if float(code) < lowest]
    words = {
        names.fold(word): value for word, value in {**platform.words, **settings.words}.items()
    }
    has_ticks = platform.is_survey and table.delimiter == ","  # 1,2 is two ticked boxes
    decimal = settings.decimal or ("." if has_ticks else None)
    return Cells((*codes, *settings.missing), words, settings.scale, decimal)


def _with_rows(
    reading: Reading, roles: Roles, platform: Platform, settings: TableSettings
) -> Reading:
    """Keep the rows that count, and note who failed the attention checks among the others."""
    table = reading.table
    label = roles.face[0] if roles.face else None if roles.rater in table.derived else roles.rater
    table = table.without(table.passing(label or 0, names.is_summary), "totals or means")
    if roles.face and not platform.is_log and not roles.side_by_side:
        table = without_foot(table, roles.face[0], roles.rater)
    raters = None if roles.rater is None else table.labels(roles.rater)
    answered = (
        next(iter(table.named(*names.RATING)), None) if roles.rating is None else roles.rating
    )
    answered = None if settings.questions else answered
    failures, checks = check_table(table, raters, answered, settings.screening, reading.cells)
    choose = selected if settings.questions else rating_trials
    table = choose(table.without(checks, "attention checks"), settings)
    if platform.is_log and roles.face:
        shows_face = table.codes[:, list(roles.face)].max(axis=1) > 0
        table = table.without(~shows_face, "trials without a face")
    table = platform.finish(table, settings)
    if not len(table):
        raise SocialcoreError(
            f"{table.source} has no trial with both a face and a response. Set `columns: face` to "
            "the column that names each trial's image."
        )
    return replace(reading, table=table, failures=failures)


def _no_ratings(table: Table, free: list[int]) -> Doubt:
    """Answers in words show as several columns, or many rows, with the same few texts."""
    few = [column for column in free if not keywords.is_circumstance(table.header[column])]
    few = [column for column in few if len(table.distinct(column)) <= min(11, len(table) - 1)]
    said = {
        column: [t for t in table.distinct(column) if not Cells().is_missing(t)] for column in few
    }
    known = [text for texts in said.values() if keywords.usual_numbers(texts) for text in texts]
    words = list(dict.fromkeys(known or [text for texts in said.values() for text in texts]))
    own = [name for column, name in enumerate(table.header) if column not in table.derived]
    return Doubt(
        f"{table.source} has no column of numeric ratings among "
        f"{names.listing(dict.fromkeys(filter(None, own)), 30)}."
        + (f" Some columns hold words ({names.listing(words, 11)})." if words else ""),
        [{"words": numbers} for numbers in keywords.usual_numbers(known)],
        "Give each answer's number under `words`, as in `--words Never=1 --words Always=5`."
        if words
        else "Name the columns under `traits`, or their form under `headers`.",
    )


def _pins(reading: Reading, roles: Roles) -> Keys:
    """The keys that would give this reading even if the guesses changed."""
    table = reading.table
    if roles.side_by_side or "face" in table.roles:  # its columns were made from others
        return {"layout": reading.layout}
    found = {
        "face": roles.face,
        "rater": [roles.rater],
        "trait": [roles.trait],
        "rating": [roles.rating],
    }
    columns: Keys = {}
    for role, own in found.items():
        named = [table.unique_header[c] for c in own if c is not None and c not in table.derived]
        if named and all(named):
            columns[role] = named if len(named) > 1 else named[0]
    keys: Keys = {"layout": reading.layout} | ({"columns": columns} if columns else {})
    if reading.layout in ("means", "trials") and roles.rating is None and not reading.trait:
        keys["traits"] = [table.name(rated.column) for rated in reading.rated]
    return keys

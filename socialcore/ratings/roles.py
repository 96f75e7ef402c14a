"""Which columns of a table name the face, the rater, the trait and the rating."""

import re
from dataclasses import dataclass, replace
from itertools import chain

from socialcore.config.study import TableSettings
from socialcore.errors import SocialcoreError
from socialcore.ratings import keywords, names
from socialcore.ratings.ambiguity import Doubt, Keys
from socialcore.ratings.cells import has_numbers, numeral
from socialcore.ratings.headers import beside
from socialcore.ratings.platforms import Platform
from socialcore.ratings.table import Table

_MOMENT = re.compile(r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}[ T,]+\d{1,2}[:.]\d\d.*")


@dataclass(frozen=True)
class Roles:
    face: tuple[int, ...] = ()
    """Empty where each face has a column of its own."""
    rater: int | None = None
    trait: int | None = None
    rating: int | None = None
    """None where each trait or rater has a column of its own."""
    repeat: int | None = None
    identity: int | None = None
    side_by_side: bool = False
    """Whether each of `face` holds a picture with ratings of its own, and not a part of one id."""

    @property
    def taken(self) -> set[int]:
        single = (self.rater, self.trait, self.rating, self.repeat, self.identity)
        return {*self.face, *(column for column in single if column is not None)}


def find_roles(table: Table, platform: Platform, settings: TableSettings) -> Roles:
    chosen = settings.columns
    given = {role: [getattr(chosen, role)] for role in ("rater", "trait", "rating")}
    given["face"] = chosen.faces
    spoken_for = set(table.named(*filter(None, chain(*given.values()))))
    spoken_for |= set(table.derived) | set(_ignored(table, platform, settings))
    identity = next(iter(table.named(settings.identity)), None) if settings.identity else None

    def usable(headers: tuple[str, ...]) -> list[int]:
        return [c for c in table.named(*headers) if c not in spoken_for and table.distinct(c)]

    def candidates(role: str, spellings: tuple[str, ...]) -> list[int]:
        if role in table.roles:
            return [table.roles[role]]
        if told := [name for name in given.get(role, []) if name]:
            return [table.column(name) for name in told]
        return usable(platform.columns.get(role, ()))[:1] or usable(spellings)

    raters = candidates("rater", names.RATER) or usable(names.RATER_NUMBER)[:1]
    raters = [column for column in raters if column != identity or chosen.rater]
    is_mapped = settings.questions or "{face}" in (settings.headers or "")
    rater = next(iter(raters), None) if is_mapped else _one(table, raters, "rater")
    if settings.questions:
        return Roles(rater=rater, trait=table.column(chosen.trait) if chosen.trait else None)
    roles = Roles(rater=rater, identity=identity)
    if not (is_mapped or settings.layout == "face_columns"):
        faces = candidates("face", names.FACE)
        if chosen.face:
            roles = replace(roles, face=tuple(faces))
        elif platform.is_survey and not settings.layout:
            _require_named_columns(table, platform)
        else:
            roles = _with_face(table, roles, faces, spoken_for)
    if not roles.face and rater is None:
        roles = replace(roles, rater=next(iter(table.named("id")), None))
    trait = _one(table, candidates("trait", names.TRAIT), "trait")
    roles = replace(roles, trait=trait, repeat=next(iter(candidates("repeat", names.REPEAT)), None))
    if not roles.face:
        return replace(roles, repeat=None)
    ratings = candidates("rating", names.RATING)
    is_given = chosen.rating or "rating" in {*platform.columns, *table.roles}
    if is_given or (trait is not None and ratings):
        rating = _one(table, [c for c in ratings if has_numbers(table, c)] or ratings, "rating")
        return replace(roles, rating=rating)
    return roles if trait is None else _with_rating(table, roles, platform, settings)


def _ignored(table: Table, platform: Platform, settings: TableSettings) -> list[int]:
    """In a log, `ignore` may also name a key of the responses."""
    ignore = settings.columns.ignore
    strict = [name for name in ignore if "#" in name or not table.named(name)]
    is_lenient = platform.is_log or settings.questions
    return table.named(*ignore) + [table.column(name) for name in strict if not is_lenient]


def set_aside(table: Table, platform: Platform, settings: TableSettings) -> frozenset[int]:
    """The columns that are ignored, that select the rows, or that are attention checks."""
    checks = settings.screening.attention
    answers = [answer for answer in checks.values() if isinstance(answer, str)]
    others = table.named(*settings.select, *checks, *answers)
    return frozenset(others + _ignored(table, platform, settings))


def free_columns(
    table: Table, roles: Roles, platform: Platform, settings: TableSettings
) -> list[int]:
    """The columns that could yet hold ratings."""
    taken = roles.taken | set_aside(table, platform, settings) | table.derived
    free = [
        c for c, name in enumerate(table.header) if not (c in taken or platform.is_detail(name))
    ]
    answers = [column for column in free if platform.holds_answers(table.header[column])]
    is_rated = any(platform.words or has_numbers(table, column) for column in answers)
    return answers if is_rated else free


def _with_rating(table: Table, roles: Roles, platform: Platform, settings: TableSettings) -> Roles:
    """Beside a column of trait names, the ratings are the only other column of numbers."""
    table = table.keep(table.codes[:, roles.face[0]] > 0)
    numeric = [c for c in free_columns(table, roles, platform, settings) if has_numbers(table, c)]
    numbered = sum(names.is_numbered_rater(table.header[column]) for column in numeric)
    if settings.layout == "rater_columns" or numbered > 1:
        return roles
    likely = [column for column in numeric if not names.is_detail(table.header[column])]
    if platform.answers:  # its other columns come from the experimenter's own lists
        likely = [column for column in likely if platform.holds_answers(table.header[column])]
    if len(likely) != 1:
        raise Doubt(
            f"{table.source} names a trait in each row, but it is unclear which column holds the "
            f"rating. Its columns are {names.listing(table.header, 30)}.",
            [{"columns": {"rating": table.name(column)}} for column in likely],
            "Set `columns: rating` to one of them.",
        )
    return replace(roles, rating=likely[0])


def _one(table: Table, columns: list[int], role: str) -> int | None:
    """The first candidate, provided that the others only say the same in other words."""
    if len(columns) > 1 and (role == "rating" or not _say_the_same(table, columns)):
        headers = [table.name(column) for column in columns]
        raise Doubt(
            f"{table.source}: several columns could hold the {role} ({names.listing(headers)}).",
            [{"columns": {role: header}} for header in headers],
            f"Set `columns: {role}` to the right one.",
        )
    return columns[0] if columns else None


def _say_the_same(table: Table, columns: list[int]) -> bool:
    together = len(set(map(tuple, table.codes[:, columns].tolist())))
    return all(len(set(table.codes[:, column].tolist())) == together for column in columns)


def holds_images(table: Table, column: int) -> bool:
    first = table.codes[:, column]
    texts = [table.texts[code] for code in first[first > 0][:200]]
    return 2 * sum(names.is_image(names.as_path(text)) for text in texts) > len(texts)


def _require_named_columns(table: Table, platform: Platform) -> None:
    if not any(map(names.is_image, table.header)):
        raise SocialcoreError(
            f"{table.source} is a {platform.name} export, whose columns do not say which face and "
            "trait they are about. Set `questions` to a table with the header "
            "`column,face,trait` and rows such as `12_Q3,face12.jpg,trustworthy`."
        )


def _with_face(table: Table, roles: Roles, named: list[int], spoken_for: set[int]) -> Roles:
    """With the column of faces, or with none if the headers themselves are faces."""
    named = [column for column in named if column != roles.identity] or named
    if len(named) == 1:
        return replace(roles, face=(named[0],))
    filled = [c for c in range(len(table.header)) if c not in table.derived and table.distinct(c)]
    free = [column for column in filled if column not in spoken_for]
    pictures = [column for column in named or free if holds_images(table, column)]
    pictures = [column for column in pictures if len(table.distinct(column)) > 1] or pictures
    if found := pictures or named:
        if names.is_image(table.header[found[0]]):
            raise _no_header(table)
        if len(pictures) > 1 and _are_side_by_side(table, pictures):
            return replace(roles, face=tuple(pictures), side_by_side=True)
        _one(table, found, "face")
        return replace(roles, face=(found[0],))
    headers = [table.header[column] for column in filled]
    if roles.rater is None and all(map(numeral, headers[1:])) and not table.named("id"):
        raise _no_header(table)
    if _headers_are_faces(table, filled, roles.rater):
        return roles
    labels = [
        column for column in free if _could_name_faces(table, column) and column != roles.rater
    ]
    if roles.rater is None and not all(map(names.is_face, headers[1:])):
        if ids := table.named("id", "name"):
            return replace(roles, face=(ids[0],))
        if labels[:1] == filled[:1]:
            return replace(roles, face=(filled[0],))
    labels = [c for c in labels if not keywords.is_personal(table.header[c]) and _is_text(table, c)]
    most = max((len(table.distinct(column)) for column in labels), default=0)
    labels = [column for column in labels if 2 * len(table.distinct(column)) > most]
    options: list[Keys] = [{"columns": {"face": table.name(c)}} for c in labels + table.named("id")]
    has_traits = keywords.are_impressions(
        name
        for column in filled
        if not (keywords.is_personal(name := table.header[column]) or names.is_detail(name))
        if has_numbers(table, column) and not names.is_face(name)
    ) and not any(map(names.is_face, headers))
    if roles.rater is not None:  # with a column a face, a rater has only a row a trait
        has_traits |= len(table) > len(filled) * len(table.distinct(roles.rater))
    raise Doubt(
        f"{table.source} has no column that clearly names the faces: its columns are "
        f"{names.listing(headers, 30)}.",
        options[:4] if has_traits else [*options[:4], {"layout": "face_columns"}],
        "Set `columns: face`, or `layout: face_columns` if each column is a face.",
    )


def _are_side_by_side(table: Table, pictures: list[int]) -> bool:
    """Whether a row shows several pictures, each with answers that are named after it."""
    rows = table.codes[:, pictures]
    first = rows[(rows > 0).sum(axis=1) > 1][:20]
    if all(len({names.bare(table.texts[code]) for code in row if code}) < 2 for row in first):
        return False
    shown = {column: table.header[column] for column in pictures}
    if beside(shown, {c: name for c, name in enumerate(table.header) if c not in pictures}):
        return True
    if len({re.sub(r"(?i)\d+|left|right", "", name) for name in shown.values()}) == 1:
        raise SocialcoreError(
            f"{table.source} has several pictures a row ({names.listing(shown.values())}), and "
            "its headers do not say which rating is about which. Give each rating's header the "
            "number of its picture, or set `columns: face` if only one was rated."
        )
    return False


def _could_name_faces(table: Table, column: int) -> bool:
    texts, header = table.distinct(column), table.header[column]
    if (
        _MOMENT.fullmatch(texts[0])
        or keywords.are_impressions(texts)
        or keywords.usual_numbers(texts)
    ):
        return False
    return not header or not all(map(numeral, texts))


def _is_text(table: Table, column: int) -> bool:
    texts = table.distinct(column)
    return 2 * sum(bool(numeral(text)) for text in texts) < len(texts)


def _no_header(table: Table) -> SocialcoreError:
    return SocialcoreError(
        f"{table.source} seems to have no header: its first row is {names.listing(table.header)}. "
        "Add a row that names the columns, such as `face,trustworthy`."
    )


def _headers_are_faces(table: Table, filled: list[int], rater: int | None) -> bool:
    """Numbered headers could be traits or raters too, so something else must point to faces."""
    headers = [table.header[column] for column in filled if has_numbers(table, column)]
    faces = [header for header in headers if names.is_face(header)]
    others = [h for h in headers if not (names.is_face(h) or names.is_detail(h))]
    others = [header for header in others if names.squash(header) not in names.PERSONAL]
    if len(faces) <= max(1, len(others)) or all(map(keywords.is_account, faces)):
        return False
    if rater is not None or all(map(names.is_image, faces)):
        return True
    about_raters = any(names.squash(h).endswith(names.PERSONAL) for h in table.header)
    unlabelled = len(faces) == len(filled)
    many = len(faces) >= 20
    return not all(map(names.is_numbered_rater, faces)) and (about_raters or unlabelled or many)

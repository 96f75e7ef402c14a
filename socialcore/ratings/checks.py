"""Check: judge a reading by its values, the default one and each suggestion alike."""

import re
from collections import defaultdict

import numpy as np
import pandas as pd

from socialcore.common.messages import listed
from socialcore.common.study_settings import TableSettings
from socialcore.ratings import names, vocabulary
from socialcore.ratings.agreement import chance_of_agreement, groups, is_constant_within
from socialcore.ratings.answers import Reading
from socialcore.ratings.doubt import Doubt, Keys
from socialcore.ratings.propose_ratings import grids, holds_images
from socialcore.ratings.scale import check_raters_scales, check_scale
from socialcore.ratings.splits import check_groups

_OTHER_SCALE = "is on another scale than the other traits"
_FEWEST = 4  # rows or columns, below which their pattern is not judged


def check(reading: Reading, given: TableSettings, by_user: TableSettings) -> list[str]:
    """Raise a `Doubt`, or return notes. `given` adds a suggestion's keys to those `by_user`."""
    is_ours, notes = reading.settings.platform == "socialcore", []
    checks = (
        ("faces", lambda: _check_faces(reading, given, by_user)),
        ("scale", lambda: check_scale(reading)),
        ("groups", lambda: check_groups(reading, given)),
        ("scale", lambda: check_raters_scales(reading)),
        ("", lambda: _check_ids(reading)),
        ("traits", lambda: _check_traits(reading, given)),
        ("agreement", lambda: _check_agreement(reading, given, by_user)),
    )
    for name, run in () if reading.settings.layout == "choices" else checks:
        try:
            if name not in given.accept and (name == "agreement" or not is_ours):
                notes += run() or []
        except Doubt as doubt:
            doubt.check = name
            raise
    return notes


def _is_guess(reading: Reading, by_user: TableSettings) -> bool:
    """Tell whether neither the user, a known header nor images' names say which the faces are."""
    table, faces = reading.table, reading.settings.columns.faces
    if by_user.columns.face or by_user.layout or by_user.headers or by_user.questions:
        return False
    if not faces:
        return not all(map(vocabulary.is_face, reading.ids))
    column = table.column(faces[0])
    return column not in table.named(*vocabulary.FACE) and not holds_images(table, column)


def _check_faces(reading: Reading, given: TableSettings, by_user: TableSettings) -> None:
    table, answers, columns = reading.table, reading.answers, reading.settings.columns
    if reading.settings.layout == "face_columns":
        return _check_face_columns(reading, given)
    if not columns.face:
        return None
    faces, rows, unread = answers["face"].nunique(), answers["row"].unique(), reading.unread()
    for column in set(unread) - set(table.named(*given.columns.ignore)):
        if holds_images(table, column) and not by_user.columns.face:
            pictures = set(map(names.bare, table.keep(rows).distinct(column)))
            if len(pictures) >= 1.5 * faces:
                raise Doubt(
                    f"{table.source} would have {faces:,} faces, but column "
                    f"'{table.titles[column]}' names {len(pictures):,} pictures.",
                    table.options("face", [column]),
                )
    raters = answers["rater"].nunique()
    is_code = len(reading.rated) > 5 or len(rows) >= 3 * raters * answers["trait"].nunique()
    is_code = is_code and raters >= 2 * faces
    is_code = is_code and is_constant_within(answers["face"], answers["rater"], 3 * raters)
    is_few = faces < 3 and len(answers) >= 12 * faces and _is_guess(reading, by_user)
    if (is_code or is_few) and not by_user.columns.face:
        raise Doubt(
            f"{table.source}: column '{columns.faces[0]}' ({listed(reading.ids, 4)}) looks "
            "like a code for the rater's group or condition, and not like faces.",
            [{"layout": "face_columns"}, *table.options("face", unread)],
        )
    return _check_raters_as_traits(reading, given, by_user)


def _check_raters_as_traits(reading: Reading, given: TableSettings, by_user: TableSettings) -> None:
    """Several columns of whole numbers, with a row a face, are single ratings and not means."""
    if given.traits or given.layout or reading.settings.layout != "means" or len(reading.rated) < 2:
        return
    values = _by_row(reading.answers)
    titles = reading.table.headers(reading.rated)
    whole = values.loc[:, (values.fillna(0) % 1 == 0).all()]
    is_guess, count, forms = _is_guess(reading, by_user), whole.shape[1], []
    if count > 1 and all(re.search(r"(?i)\b(r|p|s|rater) ?\d", names.words(t)) for t in whole):
        forms = grids(titles, "rater")
    elif is_guess and count >= _FEWEST:
        forms = grids(titles, "face")
    is_open = count >= max(3, values.shape[1] - 2) and len(values) >= _FEWEST
    is_open |= count == values.shape[1] == 2 and len(values) >= 8 and whole.corr().iat[0, 1] > 0.5
    is_open &= whole.nunique().min() > 1 and not any(map(vocabulary.is_impression, whole))
    if is_open or forms or all(map(vocabulary.is_account, values)):
        wide: list[Keys] = [{"layout": "rater_columns"}]
        if is_guess:  # the faces are what differs more, the rows or the columns
            rows_differ = whole.mean(axis=1).var() > whole.mean().var()
            wide.insert(int(rows_differ), {"layout": "face_columns"})
        raise Doubt(
            f"{reading.table.source}: the columns {listed(whole, 4)} hold single ratings, "
            "so they look like raters or faces, and not like the means of traits.",
            forms or [*wide, {"layout": "means"}],
        )


def _check_face_columns(reading: Reading, given: TableSettings) -> None:
    """Among columns of faces, find those of traits, of the rater and of a questionnaire."""
    table, settings = reading.table, reading.settings
    if settings.questions or settings.headers:
        return
    titles = table.headers(reading.rated)
    forms = grids(titles, "face")
    is_clear = forms and (":" in forms[0]["headers"] or vocabulary.are_impressions(titles.values()))
    if is_clear or (forms and not given.layout):
        raise Doubt(
            f"{table.source}: the headers may each name a face and a trait. `headers` splits "
            "them by their form, and `questions` maps them one by one.",
            forms if is_clear else [*forms, {"layout": "face_columns"}],
        )
    by_column = reading.answers.groupby("column")["rating"]
    low, middle, high = by_column.min(), by_column.median(), by_column.max()
    bottom, top = low.quantile(0.25, "higher"), high.quantile(0.75, "lower")
    odd, families = set(), defaultdict(list)  # by the form of their names, such as f9 and PHQ_9
    if len(middle) >= _FEWEST and not settings.scale and top > bottom:
        odd = set(middle.index[middle > max(10, top + 1.5 * (top - bottom))])
    for column, name in titles.items():
        stem = re.split(r"[\W_\d]", name)[0]
        is_id = vocabulary.is_kind_of_face(stem) and vocabulary.is_face(name) and stem != "Q"
        form = re.sub(r"[a-z]+", "a", re.sub(r"[A-Z]+", "A", re.sub(r"\d+", "9", name)))
        families["faces" if is_id or names.is_image(name) else form].append(column)
    main = families.get("faces") or max(families.values(), key=len)
    if vocabulary.is_face(titles[main[0]]) and 2 * len(main) >= len(titles) >= _FEWEST:
        is_firm = given.layout and given.columns.rater
        odd |= {c for c in titles.keys() - main if not is_firm or vocabulary.is_face(titles[c])}
    stems = pd.Series(titles).str.replace(r"\d+", "", regex=True)
    if (counts := stems.value_counts()).max() >= max(8, 0.75 * len(titles)):  # face1 to face9, SC0
        lone = stems.index[stems.map(counts) == 1]
        odd |= {c for c in lone if vocabulary.is_face(titles[c]) and not names.is_image(titles[c])}
    if odd:
        ignored = [table.titles[column] for column in sorted(odd)]
        raise Doubt(
            f"{table.source}: {listed(ignored)} would be read as faces, but are unlike the "
            "other columns, as the items of a questionnaire would be.",
            [{"columns": {"ignore": ignored}}],
        )


def _check_ids(reading: Reading) -> None:
    """A table of means has each face once."""
    table, settings = reading.table, reading.settings
    if settings.layout != "means":
        return
    keys = ["face", "trait"] if settings.columns.trait else ["face"]
    places = reading.answers.drop_duplicates([*keys, "row"])
    if not (twice := places.duplicated(keys, keep=False)).any():
        return
    face, rows = places["face"][twice].iloc[0], places["row"].to_numpy()
    unread = sorted([*reading.unread(), *reading.rated])
    pairs = {c: groups(places["face"], table.codes[rows, c]).max() + 1 for c in unread}
    raters = [c for c in unread if pairs[c] >= len(places) / 2 >= len(table.distinct(c))]
    raters = [c for c in raters if c not in reading.rated or pairs[c] == len(places)]
    raters.sort(key=lambda c: (vocabulary.is_personal(table.header[c]), -pairs[c]))
    are_single = twice.mean() > 0.5 and not settings.spreads
    raise Doubt(
        f"{table.source}: face '{face}' is in rows "
        f"{listed(table.lines[rows[twice & (places['face'] == face)]])}, but a table of "
        "means has each face once. Remove the extra row, or use `select` to keep one.",
        [*table.options("rater", raters[:1]), {"layout": "trials"}] if are_single else [],
    )


def _by_row(answers: pd.DataFrame) -> pd.DataFrame:
    """Return (the table's first rows, traits)."""
    first = answers[answers["row"] < answers["row"].min() + 5000]
    wide = first.pivot_table("rating", "row", "trait")
    return wide.set_axis(list(wide.columns), axis=1)


def _check_traits(reading: Reading, given: TableSettings) -> None:
    """Find guessed traits that are codes, clocks, statistics or copies."""
    settings, answers = reading.settings, reading.answers
    if given.traits or len(settings.traits or []) < 2 or settings.platform in ("cfd", "us10k"):
        return
    values = _by_row(answers)
    varies = (values.nunique() > 1) | (settings.layout == "trials" and values.count() >= 24)
    values = values.loc[:, (values.count() >= _FEWEST) & varies]
    if values.shape[1] < 2:
        return
    fractions = (values % 1 > 0).sum() / values.count()
    # A scale is bipolar or not, and reaches 1, 11, 101 or more.
    sizes = 10 * (values.min() < 0) + np.searchsorted([1, 11, 101], values.abs().quantile(0.9))
    usual = set(sizes[list(filter(vocabulary.is_impression, values))]) or {sizes.mode()[0]}
    chance = 1 - fractions[fractions > 0].mean() + 2 / values.count().sum()  # of a whole mean
    odd = {}
    for trait in values:
        is_off = sizes[trait] not in usual and sizes[trait] + 10 not in usual
        if settings.layout == "means":
            if fractions[trait] == 0 and chance ** values[trait].count() < 0.005:
                odd[trait] = "holds only whole numbers, like a code or a count"
            elif fractions[trait] > 0 and is_off:
                odd[trait] = _OTHER_SCALE
            continue
        own = answers[(answers["trait"] == trait) & answers["row"].isin(values.index)]
        steps = own.groupby("rater", dropna=False)["rating"].diff().dropna()
        if len(steps) >= 8 and ((steps > 0).all() or (steps == 0).all()):
            odd[trait] = "never falls within a rater, like a clock, a counter or a code"
        is_off &= values[trait].abs().max() > 11 or fractions[trait] > 0 or sizes[trait] == 0
        is_off |= fractions.min() == 0 and fractions[trait] > 0.75
        if is_off and not (chance_of_agreement(own) < 0.001 or vocabulary.is_impression(trait)):
            odd[trait] = "is on another scale, and raters do not agree on it, like a time"
    is_z = (values.mean().abs() < 0.01) & ((values.std() - 1).abs() < 0.2)
    order = sorted(values.columns[values.nunique() >= _FEWEST], key=lambda t: (is_z[t], len(t)))
    same = np.tril(values[order[:200]].corr(min_periods=_FEWEST).abs().to_numpy() > 0.99995, -1)
    for copy, first in ((order[i], order[j]) for i, j in np.argwhere(same)):
        is_derived = names.squash(first) in names.squash(copy) or vocabulary.is_detail(copy)
        if first not in odd and (is_z[copy] or is_derived):
            odd[copy] = f"is '{first}' on another scale"
    if odd:
        kept = [trait for trait in settings.traits or [] if trait not in odd]
        said = "; ".join(f"'{trait}' {why}" for trait, why in list(odd.items())[:8])
        option = {"traits": kept} if len(kept) <= len(odd) + 3 else {"columns": {"ignore": [*odd]}}
        options: list[Keys] = [option] if kept else []
        if set(odd.values()) == {_OTHER_SCALE}:  # which a real trait may be
            options.append({"traits": settings.traits})
        raise Doubt(
            f"{reading.table.source} has columns that do not look like ratings: {said}.",
            options,
        )


def _check_agreement(reading: Reading, given: TableSettings, by_user: TableSettings) -> list[str]:
    """Raters may really disagree. If they do on every trait, a guess of the faces is wrong."""
    answers = reading.answers[~reading.answers["repeat"]]
    if given.traits != by_user.traits and len(answers) >= 8 and answers["rating"].nunique() == 1:
        raise Doubt(f"{reading.table.source}: as it is read, the ratings do not vary.")
    if reading.settings.layout == "means":
        return []
    by_trait = answers.groupby("trait")
    chances = pd.Series({trait: chance_of_agreement(own) for trait, own in by_trait}, dtype=float)
    is_flat = len(answers) >= 24 and answers["rating"].nunique() == 1
    is_tried = given.columns.rating != by_user.columns.rating
    is_chance = len(answers) >= 40 * len(chances) > 0 and chances.min() > 0.1
    is_chance = is_chance and (is_tried or _is_guess(reading, by_user))
    if is_chance or (is_flat and not by_user.columns.rating):
        raise Doubt(
            f"{reading.table.source}: as it is read, the faces' ratings differ no more than by "
            "chance, so the faces or the ratings may be in other columns. Name them in `columns`."
        )
    traits = chances.index[(chances > 0.05) & (by_trait["face"].nunique() >= 10)[chances.index]]
    warning = (
        f"Warning: raters do not agree beyond chance on {listed(traits)}. Check that it is "
        "a rating, and that each answer is with the face that was shown."
    )
    return [warning] if len(traits) else []

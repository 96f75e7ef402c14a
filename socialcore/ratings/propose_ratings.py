"""Guessing which columns hold ratings. A name raises a doubt, which the values must bear out."""

import re
from collections import Counter
from collections.abc import Mapping
from itertools import product
from typing import TypeAlias

import numpy as np
import pandas as pd

from socialcore.common.errors import SocialcoreError
from socialcore.common.messages import listed
from socialcore.common.study_settings import TableSettings
from socialcore.ratings import headers, names, vocabulary
from socialcore.ratings.agreement import chance_of_agreement, groups, is_constant_within
from socialcore.ratings.answers import named_columns
from socialcore.ratings.cells import MISSING, Cells
from socialcore.ratings.doubt import Doubt, Keys
from socialcore.ratings.platforms import Platform
from socialcore.ratings.table import Table

Numbers: TypeAlias = dict[int, pd.Series]
"""The first numbers of each column, by row."""
_SAMPLE = 5000
_UNLIKE = "both the name and the values are unlike those of ratings"
_MARKS = r"(?:_|[^\w{}?])+"  # what parts the words of a header
_MEAN = re.compile(r"\b(mean|avg|average|m)\b")
_SD = re.compile(r"\b(sd|std|stdev|stddev)\b")
_COUNT = re.compile(r"\b(n|nu|num|count|n ?raters|n ?ratings|number ?of ?(raters|ratings))\b")


def numbers(table: Table, platform: Platform, settings: TableSettings, free: list[int]) -> Numbers:
    """Return the columns that hold numbers, or a few words among numbers, as a scale's ends are."""
    cells, found, words = Cells.of(settings), {}, {}
    is_filled = np.array([len(text) > 9 or text.lower() not in MISSING for text in table.texts])
    for column in free:
        if not re.fullmatch(platform.details, names.squash(table.header[column])):
            rows = np.flatnonzero(is_filled[table.codes[:, column]] | bool(cells.words))
            codes, used = pd.factorize(table.codes[rows[:_SAMPLE], column])
            values = np.array([cells.value(table.texts[code]) for code in used])
            found[column] = pd.Series(values[codes], rows[:_SAMPLE], dtype=float).dropna()
            words[column] = set(used[np.isinf(values)])
    shares = {c: np.isfinite(own).mean() for c, own in found.items() if len(own)}
    mostly = [column for column, share in shares.items() if share >= 0.5]
    known = set().union(*(words[column] for column in mostly))
    kept = [c for c in shares if words[c] <= known or (shares[c] >= 0.1 and len(words[c]) <= 2)]
    answers = [c for c in kept if re.fullmatch(platform.answers, names.fold(table.titles[c]))]
    return {column: found[column][np.isfinite(found[column])] for column in answers or kept}


def holds_images(table: Table, column: int) -> bool:
    texts = [text for text in table.distinct(column)[:200] if text.lower() not in MISSING]
    return 2 * sum(names.is_image(names.as_path(text)) for text in texts) > len(texts)


def rating_columns(
    table: Table, platform: Platform, settings: TableSettings, given: TableSettings
) -> tuple[Keys, dict[int, str]]:
    """Return the keys that say which columns are read, and why the others of numbers are not."""
    chosen, taken = settings.columns, named_columns(table, settings)
    free = [column for column in table.original if column not in taken]
    is_named = settings.traits and not chosen.trait and all(map(table.find, settings.traits))
    is_wide = settings.layout in ("face_columns", "rater_columns") or settings.headers
    if settings.questions:
        return {}, {}
    if (chosen.rating or is_named) and not (is_wide or chosen.pictures):
        titles = [chosen.rating] if chosen.rating else settings.traits or []
        return _with_traits(table, platform, settings, list(map(table.column, titles))), {}
    found = numbers(table, platform, settings, free)
    reasons = {column: "they hold no ratings" for column in free if column not in found}
    if not found:
        raise _no_numbers(table, free)
    numbered = [c for c in found if vocabulary.is_numbered_rater(table.header[c])]
    others = [table.header[column] for column in found if column not in numbered]
    plain = [name for name in others if not (_is_suspect(name) or vocabulary.is_summary(name))]
    by_rater = len(numbered) > max(1, len(plain)) and not (settings.layout or chosen.rater)
    if is_wide or by_rater or chosen.pictures:
        keys, dropped = _many_columns(table, found, settings, given)
        ignored = [table.titles[column] for column in sorted(reasons | dropped)]
        layout = "trials" if chosen.pictures else "rater_columns"
        return keys | {"layout": layout, "columns": {"ignore": ignored}}, reasons | dropped
    reasons |= _not_traits(table, found, settings)
    kept = [column for column in found if column not in reasons]
    if chosen.trait:
        kept = [c for c in table.named(*vocabulary.RATING) if c in found] or kept
    if not kept or (chosen.trait and len(kept) > 1):
        options = table.options("rating", kept or found)
        raise Doubt(
            f"{table.source}: it is unclear which column holds the rating. Its columns are "
            f"{listed(table.header, 30)}. Set `columns: rating` to one of them.",
            [*(options if len(kept) < 4 else []), {"layout": "rater_columns"}],
        )
    return _with_traits(table, platform, settings, kept), reasons


def _with_traits(
    table: Table, platform: Platform, settings: TableSettings, kept: list[int]
) -> Keys:
    """Return the keys that read these columns, as means or as single ratings."""
    chosen, titles = settings.columns, [table.header[column] for column in kept]
    if twice := [name for name in titles if titles.count(name) > 1]:
        raise SocialcoreError(f"{table.source} has two columns named '{twice[0]}'. Rename one.")
    is_unnamed = len(kept) == 1 and names.squash(titles[0]) in vocabulary.RATING
    keys: Keys = {"layout": "trials", "traits": [table.titles[column] for column in kept]}
    if chosen.trait or chosen.rating or is_unnamed or (settings.trait and len(kept) == 1):
        keys = {"layout": "trials", "columns": {"rating": table.titles[kept[0]]}}
        is_platforms = platform.key == "jspsych" or (platform.is_log and is_unnamed)
        if not chosen.trait and (is_platforms or titles[0] in ("Rating", "RATING")):
            keys["trait"] = "rating"
    if not (settings.layout or chosen.rater or chosen.repeat or platform.is_log):
        owners = [table.column(name) for name in [*chosen.faces, chosen.trait] if name]
        recurs = (np.bincount(groups(*table.codes[:, owners].T)) > 1).mean() > 0.5
        keys["layout"] = "trials" if recurs and (is_unnamed or chosen.trait) else "means"
    if (settings.layout or keys["layout"]) == "means":
        pairs = {table.titles[c]: _spread_columns(table, c, len(kept) == 1) for c in kept}
        keys["spreads"] = {name: pair for name, pair in pairs.items() if all(pair)}
    return keys


def _spread_columns(table: Table, mean: int, is_alone: bool) -> list[str]:
    """Return the SD and count beside a column of means: `kind_sd`, with `kind_n` or a lone `n`."""
    stem, pair = _MEAN.sub("", names.words(table.header[mean])).split(), []
    words = {c: names.words(name) for c, name in enumerate(table.header) if c != mean}
    for kind, may_be_shared in ((_SD, is_alone), (_COUNT, True)):
        rests = {c: kind.sub("", own).split() for c, own in words.items() if kind.search(own)}
        found = [c for c in rests if rests[c] == stem or (may_be_shared and not rests[c])]
        pair.append(table.titles[max(found, key=rests.__getitem__)] if found else "")
    return pair


def _is_suspect(header: str) -> bool:
    is_label = names.squash(header) in vocabulary.FACE + vocabulary.RATER or header in ("X", "...1")
    return is_label or vocabulary.is_detail(header)


def _scale_of(anchors: list[pd.Series]) -> tuple[float, float, float]:
    """Return the usual lowest and highest of these columns, and their share of fractions."""
    ends = [np.quantile(own, [0.05, 0.95], method="nearest") for own in anchors if len(own)]
    usual = pd.DataFrame(ends or [np.arange(2)]).quantile([0.2, 0.8], interpolation="lower")
    low, high = np.diag(usual)
    return low, max(high, low + 1), float(np.median([(own % 1 != 0).mean() for own in anchors]))


def _is_off(own: pd.Series, scale: tuple[float, float, float], margin: float) -> bool:
    low, high, fractions = scale
    is_inside = low - margin * (high - low) <= own.median() <= high + margin * (high - low)
    is_finer = fractions < 0.05 and (own % 1 != 0).mean() > 0.25
    is_counter = len(own) > 4 and (np.diff(own) == 1).all()
    return bool(not is_inside or is_finer or is_counter or own.quantile(0.75) > 2 * high - low)


def _not_traits(table: Table, found: Numbers, settings: TableSettings) -> dict[int, str]:
    """Return the columns of numbers that describe a rater, face or trial, each with the reason."""
    titles, chosen = table.headers(found), settings.columns
    suspects = {column for column, name in titles.items() if _is_suspect(name)}
    suspects |= found.keys() & table.named("height") if table.named("width") else set()
    faces, reasons = groups(*table.codes[:, list(map(table.column, chosen.faces))].T), {}
    raters = table.codes[:, table.column(chosen.rater)] if chosen.rater else np.zeros_like(faces)
    are_single = chosen.rater or (len(table) >= 2 * (faces.max() + 1) and not chosen.trait)
    for column, own in found.items():
        is_fact = vocabulary.is_personal(titles[column]) or column in suspects
        if names.squash(titles[column]) in ("sex", "gender") and own.nunique() <= 2:
            reasons[column] = _UNLIKE
        elif chosen.rater and len(own) and column not in table.named(*vocabulary.RATING):
            for owner, ids in {"rater": raters, "face": faces}.items():
                if is_constant_within(own, ids[own.index], 1 if is_fact else 15):
                    reasons.setdefault(column, f"they never vary within a {owner}")
    anchors = [c for c in found if c not in suspects and c not in reasons and len(found[c])]
    if not anchors and set(reasons) >= set(found) - suspects > set():
        return dict.fromkeys(suspects, _UNLIKE)  # the raters agree perfectly
    scale = _scale_of([found[c] for c in anchors]) if anchors else None
    stems = [set(_MEAN.sub("", names.words(titles[c])).split()) for c in anchors]
    is_settled = anchors and (settings.trait or set(anchors) & set(table.named(*vocabulary.RATING)))
    unsure = []
    for column in sorted(suspects - set(reasons)):
        own, name = found[column], titles[column]
        is_off = is_settled or len(own) < (12 if are_single else 4)
        is_off = is_off or any(stem and stem < set(names.words(name).split()) for stem in stems)
        if scale and not is_off:
            is_off = _is_off(own, scale, 0.25) or own.std() < (scale[1] - scale[0]) / 8
            is_off = is_off or (not are_single and scale[2] > 0.5 and (own % 1 == 0).all())
        is_fact = vocabulary.is_statistic(name) or names.words(name).endswith(" age") or not name
        if are_single and not is_off:
            answers = own.to_frame("rating").assign(face=faces[own.index], rater=raters[own.index])
            pairs = groups(answers["rater"], answers["face"])
            owners = (
                pairs if chosen.rater and len(own) >= 3 * (pairs.max() + 1) else answers["rater"]
            )
            is_off = bool(scale) and groups(own, owners).max() + 1 == len(own)  # a counter
            if not is_off and chance_of_agreement(answers) < 0.05:
                continue
            is_off = is_off or is_fact or " " in names.words(name) or vocabulary.is_design(name)
        elif not (is_off or is_fact):
            continue
        unsure += [name] if name and not is_off else []
        reasons[column] = _UNLIKE
    if unsure and (kept := [titles[column] for column in found if column not in reasons]):
        options: list[Keys] = [{"traits": kept}, {"traits": kept + unsure}]
        raise Doubt(
            f"{table.source}: {listed(unsure)} may be no traits by their names, but their "
            "values are like ratings. List the traits under `traits`.",
            [{"columns": {"rating": kept[0]}}] if chosen.trait else options,
        )
    return reasons


def _many_columns(
    table: Table, found: Numbers, settings: TableSettings, given: TableSettings
) -> tuple[Keys, dict[int, str]]:
    """For a column a face or a rater: return any further keys, and the columns that are neither."""
    titles = table.headers(found)
    plain = {c: re.sub(r":1$", "", name) for c, name in titles.items()}  # PsyToolkit's ending
    suspects = {
        column
        for column, name in plain.items()
        if _is_suspect(name) or vocabulary.is_personal(name) or vocabulary.is_summary(name)
        if not (vocabulary.is_numbered_rater(titles[column]) or names.is_image(titles[column]))
    }
    anchors = [own for column, own in found.items() if column not in suspects and len(own)]
    scale, dropped = _scale_of(anchors or [*found.values()]), {}
    for column in suspects:
        own, name = found[column], plain[column]
        is_code = own.nunique() <= 3 and own.max() <= 3 < scale[1] and not vocabulary.is_face(name)
        is_code &= vocabulary.is_personal(name) or vocabulary.names_task(name) or "group" in name
        is_alike = vocabulary.is_check(name) and own.value_counts().max() >= 0.75 * len(own)
        if not len(own) or is_code or is_alike or not name or _is_off(own, scale, 0.5):
            dropped[column] = _UNLIKE
    titles = {column: name for column, name in titles.items() if column not in dropped}
    keys: Keys = {}
    odd = {column for column, name in titles.items() if not vocabulary.is_face(name)}
    if settings.headers:
        odd = set(titles) - set(_in_grid(titles, settings.headers))
    elif settings.layout == "face_columns" and (asked := _repeated_questions(titles)):
        odd, keys = set(titles) - asked, {"headers": headers.BY_POSITION}
    elif given.layout or settings.columns.pictures or 2 * len(odd) >= len(titles):
        odd = set()
    elif 4 * len(odd) > len(titles) and settings.layout == "face_columns":
        odd &= suspects
    return keys, dropped | dict.fromkeys(odd, "their headers lack the form of the ratings' headers")


def _repeated_questions(titles: Mapping[int, str]) -> set[int]:
    """Return the columns of a form that asks the same questions under each picture."""
    counts = Counter(titles.values())
    ids = {h for h in counts if vocabulary.is_face(h) and " " not in h.strip("0123456789 ")}
    asked = {h: n for h, n in counts.items() if n > 1 and h not in ids and not names.is_image(h)}
    if 2 * sum(asked.values()) <= len(titles) or (set(asked.values()) == {2} and len(asked) > 2):
        return set()
    if len(set(asked.values())) > 1:
        raise SocialcoreError(
            f"The questions {listed(asked, 3)} are asked unequally often, so their order "
            "does not tell which face each is about. Map them with `questions`, where the second "
            "column named `Q` is `Q#2`."
        )
    return {column for column, name in titles.items() if name in asked}


def _in_grid(titles: Mapping[int, str], form: str) -> dict[int, headers.Parts]:
    """Return the headers of a form, less those such as `rater_age`, whose parts do not recur."""
    found = headers.split(titles, form)
    for role in ("trait", "face", "rater") if form != headers.BY_POSITION else ():
        counts = Counter(parts.get(role) for parts in found.values())
        shared = {c: parts for c, parts in found.items() if counts[parts.get(role)] > 1}
        traits = {parts.get("trait") for parts in shared.values()} if role != "trait" else set()
        ids = {
            column: parts
            for column, parts in found.items()
            if vocabulary.is_face(parts.get(role, "")) and parts.get("trait") in traits
        }
        found = shared | ids if 2 * len(shared) > len(found) else found
    return found


def grids(titles: Mapping[int, str], role: str) -> list[Keys]:
    """Return the `headers` under which most columns cross words with the `role`, best first."""
    plain = {
        column: name
        for column, name in titles.items()
        if not names.is_image(name) or vocabulary.is_impression(name)
        if not vocabulary.is_personal(name)
    }

    def usual(pattern: str, share: float) -> list[str]:
        counts = Counter(text for name in plain.values() for text in {*re.findall(pattern, name)})
        found = [text for text, count in counts.items() if count >= share * len(plain)]
        return [*sorted(found, key=lambda t: (-len(t), t != "_", t == " ", t)), ""]

    starts, ends = usual(rf"^[^\W_]+{_MARKS}", 0.6)[::-1], usual(rf"{_MARKS}\d?$", 0.6)
    for start, end, join in product(starts, ends, usual(_MARKS, 0.5)):
        fitting = {}
        for first, last in (("trait", role), (role, "trait")):
            found = _in_grid(plain, form := f"{start}{{{first}}}{join}{{{last}}}{end}").values()
            traits, others = ({parts[part] for parts in found} for part in ("trait", role))
            is_full = len(found) >= 0.75 * len(traits) * len(others)
            is_full |= all(map(vocabulary.is_numbered_rater, others))
            is_grid = min(len(traits), len(others)) > 1 and 2 * len(found) >= len(plain)
            # A code before a number sorts the faces (M_01). After an id it may be a question's.
            are_items = last == "trait" and len(traits) < len(others)
            are_items &= all(map(vocabulary.is_face, others)) and all(len(t) < 3 for t in traits)
            are_traits = are_items or not any(map(vocabulary.is_kind_of_face, traits))
            # Initials may be a trait's (T01), unless they suit a sex, set B, neutral or young.
            are_traits |= all(re.fullmatch(r"(?i)[^\W\d_bfmny]{1,2}", trait) for trait in traits)
            if any(map(names.is_image, plain.values())):
                are_traits = vocabulary.are_impressions(traits)
            if is_grid and is_full and are_traits:
                fitting[form] = (vocabulary.are_impressions(traits), len(others))
        if fitting:
            best = sorted(fitting, key=fitting.__getitem__, reverse=True)
            return [{"headers": form} for form in best[: 1 if fitting[best[0]][0] else 2]]
    return []


def _no_numbers(table: Table, free: list[int]) -> Doubt:
    """Answers in words show as several columns, or many rows, with the same few texts."""
    few = [column for column in free if not vocabulary.is_circumstance(table.header[column])]
    said = [[t for t in table.distinct(column) if t.lower() not in MISSING] for column in few]
    said = [texts for texts in said if len(texts) <= min(11, len(table) - 1)]
    known = [text for texts in said if vocabulary.usual_numbers(texts) for text in texts]
    words = list(dict.fromkeys(known or [text for texts in said for text in texts]))
    return Doubt(
        f"{table.source} has no column of numeric ratings among {listed(table.header, 30)}."
        + (f" Some columns hold words ({listed(words, 11)})." if words else "")
        + " Give the number of each answer in words under `words`, such as 1 for Never.",
        [{"words": vocabulary.usual_numbers(known)}] if known else [],
    )

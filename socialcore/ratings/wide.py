"""The columns of a wide table that are faces or raters, and those that are neither."""

import re
from collections import Counter

import pandas as pd

from socialcore.common.errors import SocialcoreError
from socialcore.common.messages import listed
from socialcore.ratings import headers, names, vocabulary
from socialcore.ratings.answers import rating_columns
from socialcore.ratings.cells import numbers, numeral
from socialcore.ratings.question import BLANK, Choice, Question, accepting
from socialcore.ratings.table import Table, header, sample

FEWEST = 8  # rows, below which only a column far off the others' range is unlike them
_may_be_code = re.compile(r"(?i)\b(sex|gender|group|grp|cond|block)|^#").search
BY_PATTERN = Choice("Read those that fit a pattern, such as Rater*", {"columns": {"rating": BLANK}})


def unlike(values: pd.DataFrame, usual: list[str]) -> pd.Series:
    """Return which columns lie outside the `usual` ones' range, or differ in having decimals.

    A column such as `Total` or pandas' `All` is also unlike the others, if it sums them up.
    """
    low = values[usual].min().quantile(0.2, "higher")
    high = values[usual].max().quantile(0.8, "lower")
    is_long = len(values) >= FEWEST
    margin = max((high - low) / 10, 1) if is_long else max(high, 8)
    decimals = (values % 1 > 0).sum() / values.count()
    is_finer = ((decimals - decimals[usual].median()).abs() > 0.6) & is_long
    odd = is_finer | (values.median() < low - margin) | (values.quantile(0.75) > high + margin)
    for title in filter(vocabulary.is_summary, values if values.shape[1] > 2 else []):
        for summed in (usual, values.columns[~odd]):
            others = values[[other for other in summed if other != title]].mean(axis=1)
            varies = min(others.nunique(), values[title].nunique()) > 2
            odd[title] |= varies and values[title].corr(others) > 0.95
    return odd


def _strays(values: pd.DataFrame) -> list[str]:
    """Return the columns that do not go with the others, where most do."""
    varying = values.loc[:, values.nunique() > 1]
    if varying.empty or len(values) < FEWEST or varying.isna().mean(axis=None) > 0.5:
        return []
    fit = varying.corrwith(varying.median(axis=1))
    is_clear = fit.index.map(vocabulary.is_personal).astype(bool) | (len(values) >= 2 * FEWEST)
    return list(fit.index[(fit < fit.median() / 2) & (fit.median() > 0.5) & is_clear])


def settle_wide(table: Table) -> None:
    """Fill in the columns to ignore, so that the rest are ratings."""
    declared = rating_columns(table)
    values = numbers(table, declared or table.free())
    plain = [t for t in values if not (vocabulary.is_background(t) or vocabulary.is_summary(t))]
    if table.settings.layout == "face_columns" and not table.settings.headers:
        _settle_form(table, plain or table.free())
    # Where no column holds numbers, the answers may be in words.
    in_words = (
        t for t in table.free() if len(table.distinct(t)) < 12 and not vocabulary.is_background(t)
    )
    titles = declared or _alike(table, values, plain) or list(in_words)
    table.fill(layout="trials", columns={"ignore": [t for t in table.free() if t not in titles]})


def _alike(table: Table, values: pd.DataFrame, plain: list[str]) -> list[str]:
    """Return the columns that belong together by name and by value, or ask about the others."""
    family = _family(table, list(values), plain)
    odd = unlike(values, family or plain or list(values))
    odd |= (values.max() <= 3) & values.max().index.map(_may_be_code).notna()
    kept = [title for title in family or values if title in plain or not odd[title]]
    doubtful = [title for title in plain if _is_doubtful(table, title, family, odd[title])]
    if table.settings.layout == "rater_columns" and not family:
        doubtful = list(dict.fromkeys(doubtful + _strays(values[kept])))
    if doubtful and "faces" not in table.given.accept:
        raise Question(
            f"{table.source}: {listed(doubtful)} may not belong with the other columns of ratings, "
            f"such as {sample(pd.Index(kept).difference(doubtful))}. Should they be read?",
            [
                Choice("No, leave them out", {"columns": {"ignore": doubtful}}),
                accepting("faces", "Yes, they are like the others"),
                BY_PATTERN,
            ],
        )
    return list(dict.fromkeys(kept + doubtful))


def _is_doubtful(table: Table, title: str, family: list[str], is_odd: bool) -> bool:
    """Return whether a column has odd values, or is no member of the family but could be one."""
    if not family:
        return is_odd
    could_be_face = not table.photos and re.search(r"\d", title)
    could_be_one = table.settings.layout == "rater_columns" or could_be_face
    return bool(could_be_one) and not (is_odd or title in family or table.settings.headers)


def _family(table: Table, titles: list[str], plain: list[str]) -> list[str]:
    """Return the columns that the form of their headers marks as ratings, if there are such."""
    if table.settings.headers:
        return _in_grid(headers.split(titles, table.settings.headers))
    is_by_face = table.settings.layout == "face_columns"
    family = list(filter(table.photos.find, titles)) if table.photos and is_by_face else []
    if not family:
        usual = vocabulary.is_face_id if is_by_face else vocabulary.is_numbered_rater
        family = list(filter(usual, plain))
        if 2 * len(family) < len(plain) and not any(map(names.is_image, family)):
            family = []
    shapes = Counter(map(names.shape, family or plain))
    return [
        t
        for t in titles
        if t in family or shapes[names.shape(t)] > (0 if family else max(1, len(plain) / 2))
    ]


def _in_grid(parts: dict[str, headers.Parts]) -> list[str]:
    """Return the columns of traits that share their faces or raters, as `rater_age` does not."""
    grid = pd.DataFrame(parts.values(), list(parts), ["trait", "face", "rater"]).fillna("")
    recurring = grid[grid.duplicated("trait", keep=False)]
    shared = recurring[recurring.duplicated(["face", "rater"], keep=False)]
    traits = set(shared["trait"]) or set(recurring["trait"]) or set(grid["trait"])
    return list(grid.index[grid["trait"].isin(traits)])


def _settle_form(table: Table, titles: list[str]) -> None:
    """Find a form that repeats its questions under each picture. Ask if headers may name traits."""
    counts = Counter(name for name in map(header, titles) if not vocabulary.is_face_id(name))
    asked = [count for count in counts.values() if count > 1]
    is_settled = "faces" in table.given.accept or (table.photos and table.photos.count(titles))
    if 2 * sum(asked) > len(titles):
        if len(set(asked)) > 1:
            raise SocialcoreError(
                f"{table.source} asks its questions unequally often, so their order does not tell "
                "which face each is about. Give each column's face in a table, and name that "
                "with `questions`. There, the second column called Q is Q#2."
            )
        table.fill(headers=headers.BY_POSITION)
    elif titles and not is_settled and (choices := grids(titles, "face")):
        raise Question(
            f"{table.source}: do headers such as {sample(titles)} name a trait as well as a face?",
            [*choices, accepting("faces", "No, each names one photo")],
        )


def grids(titles: list[str], role: str) -> list[Choice]:
    """Return the forms by which these headers cross traits with faces or raters, the best first."""
    found = {}
    for form in headers.forms(titles, role):
        parts = headers.split(titles, form).values()
        traits, owners = (dict.fromkeys(part[key] for part in parts) for key in ("trait", role))
        is_full = 2 * len(parts) >= max(len(titles), 1.5 * len(traits) * len(owners))
        is_known = vocabulary.are_impressions(traits)
        are_photos = any(map(vocabulary.is_kind_of_face, traits)) or names.is_image(titles[0])
        are_raters = role == "rater" and all(map(numeral, traits))
        if (
            is_full
            and min(len(traits), len(owners)) > 1
            and (is_known or not (are_photos or are_raters))
        ):
            label = f"They name the traits {sample(traits)}"
            found[is_known, len(parts), len(owners), len(form)] = Choice(
                label, {"headers": form}, sample(owners)
            )
    return [found[rank] for rank in sorted(found, reverse=True)[:2]]

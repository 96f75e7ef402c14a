"""jsPsych's data: a row a trial, whose face may be in HTML and whose answers may be in JSON."""

import html
import json
import re
from collections.abc import Iterable
from functools import lru_cache

import numpy as np
import pandas as pd

from socialcore.common.errors import SocialcoreError
from socialcore.common.study_settings import TableSettings
from socialcore.ratings import names, vocabulary
from socialcore.ratings.cells import MISSING, Cells, numeral
from socialcore.ratings.doubt import Keys
from socialcore.ratings.sheets import as_text
from socialcore.ratings.table import Table

RESPONSES = ("response", "responses", "buttonpressed", "keypress")  # the last three: version 6
FACE, RATER, TRAIT, TEXT, KIND = "(face)", "(rater)", "(trait)", "(text shown)", "(kind of trial)"
_ID_COLUMNS = ("face", "face_id", "image", "image_id", "photo", "picture", "stimulus_id")
_IMG = re.compile(r"""<img\b[^<>]*?\bsrc\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]+))""", re.IGNORECASE)
_DIGIT_KEYS = {str(zero + digit): str(digit) for zero in (48, 96) for digit in range(10)}


def unpack(table: Table, given: TableSettings) -> Table:
    """Return a row for each answer, with plain columns of its face, trait and kind of trial.

    A trial without a picture is about the last one shown, and takes that trial's labels.
    """
    chosen, responses = given.columns, _responses(table, given)
    if not responses:
        return table
    shown = [table.column(name) for name in chosen.faces[:1] if name != FACE]
    ids, shown = shown or table.named(*_ID_COLUMNS), shown or table.named(*vocabulary.FACE)
    own = _first(table, *(map(_image, table.cells(c)) for c in shown), *map(table.cells, ids))
    own = own.mask(own.str.startswith("<") & own.str.contains(">"), "")
    texts = _first(table, *(map(_text, table.cells(c)) for c in table.named("stimulus")))
    counts = own[own != ""].value_counts()
    is_face = own.map(counts) <= 3 * counts.median()  # a mask is shown far more than any face
    raters = table.cells(table.column(chosen.rater or RATER))
    rows = pd.Series(np.arange(len(table)))
    source = rows.where(is_face).groupby(raters).ffill().where(own == "").fillna(rows).astype(int)
    is_label = np.array([bool(text) and not numeral(text) for text in table.texts])
    earlier, table = table.codes[source], table.put(TEXT, texts)
    inherited = (table.codes[:, : earlier.shape[1]] == 0) & is_label[earlier]
    inherited[:, responses] = False
    table.codes[:, : earlier.shape[1]][inherited] = earlier[inherited]
    declared = [table.column(chosen.trait)] if chosen.trait not in (None, TRAIT) else []
    asked = _first(table, *map(table.cells, declared or table.named(*vocabulary.TRAIT)))
    said = _first(table, *(_pressed(table, column) for column in responses))
    answers = [
        (row, *answer)
        for row, pair in enumerate(zip(said, asked, strict=True))
        for answer in _answers(*pair, table, row, responses[0])
    ]
    kept, traits, ratings = map(list, zip(*answers, strict=True))
    kinds = _first(table, *map(table.cells, table.named("trial_type")))
    kinds = kinds.where(own != "", (kinds + " without a picture " + texts.str[:60]).str.strip())
    table = table.keep(np.array(kept)).put(table.titles[responses[0]], ratings)
    table = table.put(
        table.titles[shown[0]] if shown == ids and chosen.face else FACE, own[source[kept]]
    )
    table = table.put(
        table.titles[declared[0]] if declared else TRAIT, [t or "rating" for t in traits]
    )
    return table.put(KIND, map(" ".join, zip(kinds[kept], traits, strict=True)))


def preset(table: Table, given: TableSettings) -> Keys:
    """Return the columns, and the kinds of trial that rate faces, as a `Next` button does not."""
    if KIND not in table.header:
        return {}
    chosen, cells = given.columns, Cells.of(given)
    rating = table.titles[_responses(table, given)[0]]
    columns: Keys = {"face": chosen.face or FACE, "trait": chosen.trait or TRAIT, "rating": rating}
    roles: Keys = columns | {
        "face": [*chosen.faces, FACE][0],
        "rater": chosen.rater or RATER,
        "kind": KIND,
    }
    trials = pd.DataFrame({role: table.cells(table.column(name)) for role, name in roles.items()})
    values = trials["rating"].map({text: cells.value(text) for text in trials["rating"].unique()})
    is_wanted = values.notna() & (trials["face"] != "") & ~trials["trait"].isin(chosen.ignore)
    trials = trials.assign(number=np.isfinite(values))[is_wanted]
    kinds = trials.groupby("kind").agg(numbers=("number", "mean"), answers=("rating", "nunique"))
    kinds["faces"] = trials.groupby(["kind", "rater"])["face"].nunique().groupby("kind").max()
    kinds = kinds[kinds["faces"] >= min(2, kinds["faces"].max())]
    for fits in (kinds["numbers"] >= 0.5, kinds["answers"] > 1):
        kinds = kinds[fits[kinds.index]] if fits[kinds.index].any() else kinds
    in_own_columns = not chosen.rating and given.traits and all(map(table.find, given.traits))
    if kinds.empty or in_own_columns or (kinds["answers"].max() < 2 <= len(trials) / 4):
        return {"columns": {"face": columns["face"]}}
    keys: Keys = {"select": {KIND: list(kinds.index[4 * kinds["faces"] >= kinds["faces"].max()])}}
    if not chosen.trait and set(trials["trait"][trials["kind"].isin(kinds.index)]) == {"rating"}:
        del columns["trait"]
    if any("-1" in table.distinct(column) for column in table.named("rt")):  # time ran out
        keys["skip"] = {"rt": "-1"}
    return keys | {"columns": columns}


def _responses(table: Table, given: TableSettings) -> list[int]:
    usual = table.named("rating") or table.named(*RESPONSES) or table.named(*vocabulary.RATING)
    declared = [table.column(given.columns.rating)] if given.columns.rating else usual[:1]
    return usual if declared == usual[:1] else declared


def _first(table: Table, *columns: Iterable[str]) -> pd.Series:
    """Return each row's first cell that holds something: each plugin has columns of its own."""
    rows = zip([""] * len(table), *columns, strict=True)
    return pd.Series([next((c for c in row if c.lower() not in MISSING), "") for row in rows])


def _pressed(table: Table, column: int) -> list[str]:
    """Return the responses. Version 6 saves the code of a key."""
    keys = _DIGIT_KEYS if table.header[column] == "key_press" else {}
    return [keys.get(cell, cell) for cell in table.cells(column)]


@lru_cache(maxsize=100_000)
def _image(stimulus: str) -> str:
    """Return the one image in a stimulus, which is a path, a URL or HTML."""
    source, *more = {html.unescape("".join(found)) for found in _IMG.findall(stimulus)} or {
        stimulus
    }
    return source if not more and names.is_image(names.as_path(source)) else ""


@lru_cache(maxsize=100_000)
def _text(stimulus: str) -> str:
    """Return the words of a stimulus, without numbers such as those of a trial counter."""
    if "<" not in stimulus and (_image(stimulus) or " " not in stimulus):
        return ""
    return " ".join(html.unescape(re.sub(r"<[^<>]*>|(?<![#\d])\d+", " ", stimulus)).split())


def _answers(said: str, asked: str, table: Table, row: int, column: int) -> list[tuple[str, str]]:
    """Return each trait with its answer. A survey's response is JSON with a key a question."""
    try:
        parsed = json.loads(said.replace("\xa0", " ")) if said.startswith('{"') else {}
    except (ValueError, RecursionError):
        raise SocialcoreError(f"{table.where(row, column)} is not valid JSON.") from None
    if len(parsed) == 1 and (asked or next(iter(parsed)) in ("Q0", "rating", "response")):
        return [(asked, as_text(*parsed.values()))]
    return [(f"{asked} {key}".strip(), as_text(v)) for key, v in parsed.items()] or [(asked, said)]

"""The face, trait or rater that each rating column is about: by its header, or by `questions`."""

import re
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from socialcore.common.errors import SocialcoreError
from socialcore.common.messages import listed
from socialcore.common.study_settings import TableSettings
from socialcore.ratings import names, vocabulary
from socialcore.ratings.sheets import read_table
from socialcore.ratings.table import Table

Parts = dict[str, str]  # by role
Questions = dict[str, tuple[str, str]]  # a column or a part of its name: (face, trait)
BY_POSITION = "{trait}"
"""A form repeats a question under each picture, so its n-th column is about face n."""
_SEAM = r"(?-i:(?<=[^\W_])(?:(?=[A-Z][a-z])|(?<=\d)(?=[^\W\d_])|(?<=\D)(?=\d)))"


def split(headers: Mapping[int, str], form: str) -> dict[int, Parts]:
    """Return the parts of each header that has a form such as `{trait}_{face}`."""
    if form == BY_POSITION:
        seen, found = Counter[str](), {}
        for column, header in headers.items():
            seen[header] += 1
            found[column] = {"face": str(seen[header]), "trait": header}
        return found if len(seen) > 1 else {c: {"face": own["face"]} for c, own in found.items()}
    trait = r"[^\W\d_]+?" if "}{" in form else ".+?"
    pattern = re.sub(
        r"\\\{(face|trait|rater)\\\}",
        lambda role: f"(?P<{role[1]}>{trait if role[1] == 'trait' else '.+'})",
        re.escape(form).replace(r"\}\{", rf"\}}{_SEAM}\{{"),
    )
    try:
        matches = {c: re.fullmatch(pattern, h, re.I | re.S) for c, h in headers.items()}
    except re.error as error:
        raise SocialcoreError(f"`headers` is '{form}', which names a part twice.") from error
    return {column: match.groupdict() for column, match in matches.items() if match}


def beside(pictures: Mapping[int, str], answers: Mapping[int, str]) -> dict[int, tuple[int, str]]:
    """Return each answer's picture and trait, as `Answer.pic2.kind` goes with `Input.pic2`."""
    tokens = {column: set(_tokens(header.lower())) for column, header in pictures.items()}
    shared, found = set.intersection(*tokens.values()), {}
    for column, header in answers.items():
        own = _tokens(header)
        fits = [p for p, t in tokens.items() if t > shared and t - shared <= {*map(str.lower, own)}]
        if len(fits) == 1:
            trait = " ".join(t for t in own if t.lower() not in {*tokens[fits[0]], "answer"})
            found[column] = (fits[0], trait or "rating")
    return found


def _tokens(header: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|\d+", header)


def _read_questions(path: Path, encoding: str | None) -> Questions:
    table = read_table(path, TableSettings(encoding=encoding))
    keys = table.named("column") or table.named("loop", "question")
    face, trait = table.named(*vocabulary.FACE)[:1], table.named(*vocabulary.TRAIT[:6])[:1]
    if not keys or not face:
        raise SocialcoreError(
            f"{table.source} needs the header `column,face,trait`, but has {listed(table.header)}."
        )
    questions: Questions = {}
    for row in range(len(table)):
        cells = table.row(row)
        key = names.fold("_".join(filter(None, (cells[column] for column in keys))))
        if not key or key in questions:
            raise SocialcoreError(f"{table.where(row, keys[0])} is empty or repeats another.")
        questions[key] = (cells[face[0]], cells[trait[0]] if trait else "")
    spelling = names.one_spelling((trait for _, trait in questions.values()), names.trait_key)
    return {key: (face, spelling[trait]) for key, (face, trait) in questions.items()}


def map_columns(
    table: Table, columns: list[int], path: Path, encoding: str | None
) -> dict[int, tuple[str, str]]:
    """The face and trait of each rating column. `12_Q3` may get them from `12` and `Q3`.

    The second column named `12_Q3` is `12_Q3#2`, of the loop `12#2` and the question `Q3#2`.
    """
    questions = _read_questions(path, encoding)
    names_traits = any(trait for _, trait in questions.values())
    mapped, seen, unnamed = {}, set(), set()
    for column, header in enumerate(table.header):
        name = names.fold(header)
        loop, _, question = name.partition("_")
        again = table.titles[column].removeprefix(header) if header else ""
        whole = [names.fold(alias) for alias in table.aliases[column : column + 1]] + [name + again]
        own = {*whole, loop + again, question + again}
        seen |= own
        face = _look_up(questions, [*whole, loop + again, name, loop], 0)
        trait = _look_up(questions, [*whole, question + again, name, question], 1)
        if column not in columns or not (trait if names_traits else face):
            continue
        if again and not own & questions.keys():
            raise SocialcoreError(
                f"{table.source} has several columns named '{header}', as when two blocks loop "
                f"over different faces, and {path} does not tell them apart. In that `questions` "
                f"table, add a row for '{header}{again}' with its face and trait, or one for each "
                f"loop of that block, such as `{loop}{again},face.jpg,`."
            )
        if not face:
            raise SocialcoreError(
                f"{path} gives no face for column '{header}' of {table.source}. "
                "Add a row for it, or list it under `columns: ignore`."
            )
        mapped[column] = (face, trait)
        unnamed |= {question} if not trait and not questions.keys() & {name, *whole} else set()
    if unknown := [key for key in questions if key not in seen]:
        raise SocialcoreError(
            f"{path} lists {listed(unknown)}, which {table.source} lacks. "
            "Use the names in the export's first row."
        )
    if len(unnamed) > 1 or not mapped:
        raise SocialcoreError(
            f"{path} does not say which trait each question asks about. "
            "Add rows with a question and its trait, such as `Q3,,trustworthy`."
        )
    return mapped


def _look_up(questions: Questions, keys: list[str], part: int) -> str:
    return next(filter(None, (questions[key][part] for key in keys if key in questions)), "")

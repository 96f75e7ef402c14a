"""Splitting the headers of rating columns into the face, trait or rater that each is about."""

import re
from collections import Counter
from collections.abc import Mapping

from socialcore.common.errors import SocialcoreError

Parts = dict[str, str]  # by role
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

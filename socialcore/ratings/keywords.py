"""Words that suggest what a column holds. They guide guesses, and never set a rating's value."""

import re
from collections.abc import Iterable

from socialcore.ratings import names

_IMPRESSION = re.compile(
    r"\b(un|dis|in)?(trust|attract|attrak|domina|competen|kompeten|intellig|warm|friendl|likab"
    r"|likeab|aggress|threat|approach|masculin|feminin|confiden|honest|sociab|caring|responsib"
    r"|weird|typical|distinct|memorab|familiar|babyfac|youth|health|beaut|extr[ao]ver|introver"
    r"|agreeab|neurotic|conscientious|valence|arousal|symmetr|sympath|vertrau|pleasant|submiss)"
    r"|\b(kind|kindness|bold|calm|smart|nice|cute|strong|strength|cold|shy|age|weight|liking)\b"
)
_ASKS = re.compile(
    r"(\w+ )?(trait|attribute|dimension|adjective|judge?ment|question|prompt|construct)s?( \w+)?"
    r"|(rating )?(scale|measure)( name| type)?|rating ?type"
)
_PICTURE = re.compile(r"(\w+ )?(pose|view|viewpoint|angle|morph|expression|manipulation)( \w+)?")
_AGAIN = re.compile(
    r"\b(block|session|run|wave|round|rep|repeat\w*|repetition|presentation|day|visit|trial"
    r"|order|half|attempt|look|occasion|timepoint)\d*\b"
)
_TURN = re.compile(r"first|second|third|(re)?test|repeat\w*|main|normal|original|fillin|rating|")
_CIRCUMSTANCE = re.compile(
    r"^(rater|partic|subj|respondent|worker|prolific|note|comm)|\b(browser|os|device|mobile"
    r"|platform|agent|language|lang|hand|handedness|date|time|timestamp|timezone|start|rt|status"
    r"|ip|email|frame|resolution|(session|study|assignment|hit|schedule) id)\b"
)
_ASIDE = re.compile(
    r"\b(proportion|percent|percentage|pct|cat|category|code|coded|nu|started|stopped|onset"
    r"|offset|order|kg|lb|trialnum\w*|reactiontime|responsetime)\b"
)
_GROUP = re.compile(
    r"(fe)?males?|(wo)?m[ae]n|boys?|girls?|black|white|asian|latin[oax]|old|young|[a-z]{0,2}"
)
_SCALES = (
    ("no", "yes"),
    ("false", "true"),
    ("strongly disagree", "disagree", "neutral", "agree", "strongly agree"),
    ("strongly disagree", "disagree", "neither agree nor disagree", "agree", "strongly agree"),
    ("not at all", "slightly", "moderately", "very", "extremely"),
)


def is_impression(name: str) -> bool:
    """Whether a name is one of the field's usual traits."""
    return bool(_IMPRESSION.search(names.words(name)))


def are_impressions(labels: Iterable[str]) -> bool:
    found = [is_impression(label) and not names.is_image(label) for label in labels]
    return 2 * sum(found) >= len(found) > 0


def names_traits(header: str) -> bool:
    is_numbered = header[-1:].isdigit()  # one of a survey's questions
    return bool(_ASKS.fullmatch(names.words(header))) and not (
        is_numbered or names.is_detail(header)
    )


def names_pictures(header: str) -> bool:
    """Whether a column tells one face's pictures apart."""
    return bool(_PICTURE.fullmatch(names.words(header))) and not header[-1:].isdigit()


def is_about_face(header: str) -> bool:
    """Whether a header is such as `imgMood` or `target_sex`."""
    first, _, rest = names.words(header).partition(" ")
    return first in names.FACE and bool(rest) and not names.is_detail(rest)


def counts_looks(header: str) -> bool:
    """Whether a column may number a rater's looks at one face."""
    return bool(_AGAIN.search(names.words(header)))


def are_turns(labels: Iterable[str]) -> bool:
    """Whether labels only tell a first look from a later one."""
    return all(_TURN.fullmatch(names.squash(label)) for label in labels)


def is_circumstance(header: str) -> bool:
    """Whether a column says who rated, when or on what device."""
    return bool(_CIRCUMSTANCE.search(names.words(header)))


def is_personal(header: str) -> bool:
    """Whether a column is a rater's age, sex or the like."""
    key = names.squash(header).rstrip("0123456789")
    is_named = key.endswith(names.PERSONAL) or key.startswith(("age", "sex", "gender", "ethnic"))
    return is_named and not is_about_face(header)


def is_aside(header: str) -> bool:
    """Whether a column is a share, a code or a clock, which is no trait where others are."""
    return bool(_ASIDE.search(names.words(header)))


def is_kind_of_face(word: str) -> bool:
    """Whether a part of a face's name says what kind of face it is, as `female` or `WF`."""
    key = names.squash(word)
    return key in names.FACE or bool(_GROUP.fullmatch(key)) or (word.isupper() and len(key) < 5)


def is_account(header: str) -> bool:
    """Whether a header is a worker's id on MTurk or Prolific."""
    return bool(re.fullmatch(r"A(?=.*\d)[0-9A-Z]{9,20}|[0-9a-f]{24}", header))


def usual_numbers(answers: Iterable[str]) -> list[dict[str, int]]:
    """The numbers that these words stand for, if they are of a well-known scale."""
    given = {names.fold(answer): answer for answer in answers}
    fitting = (scale for scale in _SCALES if given and set(given) <= set(scale))
    return [
        {given[word]: i for i, word in enumerate(scale, len(scale) > 2) if word in given}
        for scale in fitting
    ][:1]

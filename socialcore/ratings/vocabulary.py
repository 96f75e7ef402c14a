"""What the names of columns and labels suggest. They guide guesses, and never a rating's value."""

import re
from collections.abc import Callable, Iterable

from socialcore.ratings import names


def _spellings(words: str, endings: str = "") -> tuple[str, ...]:
    return tuple(word + ending for word in words.split() for ending in ["", *endings.split()])


def _finder(pattern: str) -> Callable[[str], bool]:
    """Return a test of whether a name, as plain words, holds the pattern."""
    return lambda name: bool(re.search(pattern, names.words(name)))


# Headers as `squash` leaves them, the likeliest first.
FACE = _spellings(
    "face image img filename file stimulus stim photo picture pic target model item",
    "id name file filename path url",
)
RATER = _spellings(
    "rater participant subject subj sub respondent observer judge worker annotator ppt", "id code"
) + _spellings("responseid prolificpid prolificid pid userid runid ratersid")
RATER_NUMBER = _spellings("rater participant subject subj sub vp", "num number no nr")
TRAIT = _spellings("trait attribute dimension question adjective variable", "name")
RATING = _spellings("rating response score value answer judgment judgement resp")
REPEAT = _spellings("repeat isrepeat repeated ratingtype")
KNOWN = frozenset(FACE + RATER + TRAIT + RATING)

_CHECK = r"catch( ?ans\w*)?|attn|imc|(attention|attn) ?check\w*|attention(?= ?\d)"
_PERSONAL = r"(age|sex|gender|race|ethnicity|education|country|sexpref|alter|geschlecht)"
_PICTURE = r"\b(pose|view|viewpoint|angle|morph|expression|manipulation)\b"
_OF_FACE = r"^(face|image|img|stimulus|stim|photo|picture|pic|target|model|item|actual|true|real) "
_CIRCUMSTANCE = (
    r"^(rater|partic|subj|respondent|worker|observer|prolific|notes?$|comments?$|remarks?$)"
    r"|\b(browser|os|device|mobile|language|handedness|date|time|timestamp|timezone|rt|ip|email)\b"
)
is_check = _finder(rf"^({_CHECK})( (trial|question|item))? ?\d*$")
is_summary = _finder(r"^(grand |overall )?(totals?|sum|means?|average|ave|avg|median|sd|stdev)$")
is_practice = _finder(
    r"^(is )?(prac|practi[cs]e|training|(ü|ue?)bung|example|instructions?|fixation) ?"
    r"(trials?|block|phase|list|proc|\d+)?$"
)
is_numbered_rater = _finder(r"^(r|p|s|pp|rater|participant|subject|subj|sub|judge) ?\d+$")
is_personal = _finder(rf"(?!{_OF_FACE})^(\w+ )?(sub|subj|rater)?{_PERSONAL}( ?1)?$")
is_fact = _finder(rf"({_OF_FACE}|^(rater |participant )?){_PERSONAL}( group| code)?$")
is_negation = _finder(r"\b(not|never|low|least|un\w+|dis\w+)\b")
is_circumstance = _finder(_CIRCUMSTANCE)
names_task = _finder(r"\b(phase|task|block|part|stage|type|display|procedure|running|condition)\b")
names_pictures = _finder(rf"({_PICTURE}|{_OF_FACE}(?!id|n[or]|num|index|order|name))\D*$")
numbers_faces = _finder(rf"{_OF_FACE}(n[or]|num|number|index|code)$")
names_traits = _finder(
    r"\b(trait|attribute|dimension|adjective|judge?ment|question|prompt|construct)s?( [a-z]+)?$"
    r"|^(rating )?(scale|measure)( name| type)?$"
)
counts_repeats = _finder(r"\b(rep|repeat\w*|repetition|presentation|retest|attempt|look)\d*\b")
counts_blocks = _finder(r"\b(block|session|run|wave|round|day|visit|trial|order|half|occasion)")
is_turn = _finder(r"^(first|second|third|(re)?test|repeat\w*|main|normal|original|fill in)$")
_STATISTIC = (
    r"^(n|num)\b|\bnu?$|^n(raters|ratings)$|^number ?of|\b(counts?|votes|prop|prob|proportion)\b"
    r"|\b(sd|std|stdev|se|sem|stderr|var|variance|ci|ci95|iqr|min|max|diff|difference|rank)\b"
    r"|\b(percent|percentage|pct|cat|category|code|coded)\b"
    r"|\b(width|length|luminance|distance|ratio|px|pixels|mm|cm|kg|lb|f ?whr)\b|\w height$"
)
is_statistic = _finder(_STATISTIC)
is_detail = _finder(
    rf"^({_CHECK})\d*\b|\bcatch\b|\bcheck$|^$|^unnamed\b|{_CIRCUMSTANCE}|{_PICTURE}|{_OF_FACE}\D"
    r"|^sub(age|male|race|sex|gender)?\b|\b(id|index|order|version|seed)$|^(correct|accuracy|key)$"
    r"|^(trial|block|session|order|run|row|wave|batch|list|cond|condition|group|set|fold|split"
    r"|rep|repetition) ?(n|no|nr|num|number|type|order|\d+)?$"
    r"|\b(duration|latency|elapsed|ms|sec|seconds|started|stopped|onset|offset|reactiontime)\b"
    r"|^(year|progress|finished|consent|identity|person|no|nr|button|attention|original rating)$"
    rf"|{_STATISTIC}"
)
is_impression = _finder(
    r"\b(un|dis|in)?(trust|attract|attrak|domina|competen|kompeten|intellig|warm|friendl|likab"
    r"|likeab|aggress|threat|approach|masculin|feminin|confiden|honest|sociab|caring|responsib"
    r"|weird|typical|distinct|memorab|familiar|babyfac|youth|health|beaut|extr[ao]ver|introver"
    r"|agreeab|neurotic|conscientious|valence|arousal|symmetr|sympath|vertrau|pleasant|submiss)"
    r"|\b(kind|kindness|bold|calm|smart|nice|cute|strong|strength|cold|shy|age|weight|liking)\b"
)
is_no_answer = _finder(
    r"\b(don ?t know|do not know|dk|refus\w+|not applicable|n ?a|no (answer|response|opinion)"
    r"|not answered|missing|skip(ped)?|prefer not|can ?(no)?t (say|tell|judge)|weiss nicht"
    r"|keine angabe|nicht beantwortet|ne sai[st] pas|no sabe|weet niet|timed? ?out)\b"
)
is_kind_of_face = _finder(
    rf"^((fe)?males?|(wo)?m[ae]n|boys?|girls?|black|white|asian|latin[oax]|old|young|[a-z]{{0,2}}"
    rf"|{'|'.join(FACE)}) ?\d*$"
)
_SCALES = (
    ("no", "yes"),
    ("false", "true"),
    ("strongly disagree", "disagree", "neutral", "agree", "strongly agree"),
    ("strongly disagree", "disagree", "neither agree nor disagree", "agree", "strongly agree"),
    ("not at all", "slightly", "moderately", "very", "extremely"),
)


def is_face(header: str) -> bool:
    """Tell whether a header could be a face's id: an image's name, or a name with a number."""
    is_timer = re.search(r"\b(rt|time|click|submit|unnamed)\b", names.words(header))
    is_other = is_timer or header == "...1" or is_check(header) or is_personal(header)
    return names.is_image(header) or bool(re.search(r"\d", header) and not is_other)


def is_design(header: str) -> bool:
    """Tell whether a header is of a study's design, such as `block`, `pose` or `catch`."""
    tests = (is_check, counts_blocks, counts_repeats, names_pictures, names_task)
    return any(test(header) for test in tests)


def is_account(header: str) -> bool:
    """Tell whether a header is a worker's id on MTurk or Prolific."""
    return bool(re.fullmatch(r"A(?=.*\d)[0-9A-Z]{9,20}|[0-9a-f]{24}", header))


def are_impressions(labels: Iterable[str]) -> bool:
    found = [is_impression(label) and not names.is_image(label) for label in labels]
    return 2 * sum(found) >= len(found) > 0


def usual_numbers(answers: Iterable[str]) -> dict[str, int]:
    """Return the numbers that these words stand for, if they are of a well-known scale."""
    given = {names.fold(answer): answer for answer in answers}
    scale = next((scale for scale in _SCALES if set(given) <= set(scale)), ())
    return {given[word]: i for i, word in enumerate(scale, len(scale) > 2) if word in given}

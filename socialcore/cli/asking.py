"""The reader's questions on the command line: asked at a terminal, or else shown with options."""

import shlex
import sys
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, TypeVar

from socialcore.common.errors import SocialcoreError
from socialcore.common.messages import launcher, say
from socialcore.common.study_settings import TableSettings

if TYPE_CHECKING:
    from socialcore.ratings.question import Question

T = TypeVar("T")
_OPTIONS = {"rater_groups": "by", "pictures-column": "picture-column"}


def with_answers(read: Callable[[TableSettings], T], settings: TableSettings, *words: object) -> T:
    """Return what `read` does, once each of its questions is answered.

    `words` are the command without the reader's options. Away from a terminal, a question stops it.
    """
    from socialcore.ratings.question import BLANK, Question

    given = keys = settings.model_dump(mode="json", exclude_defaults=True)

    def whole(keys: dict[str, Any]) -> str:
        """Return the end of a sentence, and then the command on a line of its own."""
        after = f" after {launcher()}" if launcher() else ""
        line = f"socialcore {shlex.join(map(str, words))} {as_options(keys)}".strip()
        return f"type this{after}:\n\n{line}"

    while True:
        try:
            result = read(TableSettings.from_keys(keys))
        except Question as question:
            if sys.stdin.isatty() and sys.stderr.isatty():
                keys = _ask(question, keys)
                continue
            advice = "Add the option of your answer to the command."
            if any(choice.needs_text for choice in question.choices):
                advice += f" Put your own value in place of {BLANK}"
            if question.is_obvious:
                advice = f"If it is the first, {whole(question.answer([0], earlier=keys))}"
            raise SocialcoreError(f"{question.show(as_options)}\n\n{advice}") from None
        if keys != given:
            say(f"\nTo read it in this way again without questions, {whole(keys)}\n")
        return result


def _ask(question: "Question", earlier: dict[str, Any]) -> dict[str, Any]:
    """Show a question with its choices numbered, and return the keys with the user's answer."""
    choices = question.choices
    numbered = [c._replace(label=f"{n:2}. {c.label}") for n, c in enumerate(choices, 1)]
    say("\n" + type(question)(question.text, numbered).show(lambda keys: "") + "\n")
    allowed = [str(number) for number in range(1, len(choices) + 1)]
    prompt = f"Type a number from 1 to {len(choices)}" + ", or several" * question.takes_several
    while True:
        picks = _typed(prompt).replace(",", " ").split()
        if picks and set(picks) <= set(allowed) and (question.takes_several or len(picks) == 1):
            break
    places = list(map(allowed.index, picks))
    typed = ""
    while choices[places[0]].needs_text:
        typed = _typed(choices[places[0]].label)
        try:
            TableSettings.from_keys(question.answer(places, typed))
            break
        except SocialcoreError as error:
            say(str(error))
    return question.answer(places, typed, earlier)


def _typed(prompt: str) -> str:
    """Return a line from the user. The prompt stays out of the table on standard output."""
    print(prompt, end=": ", file=sys.stderr, flush=True)
    return input().strip()


def as_options(keys: dict[str, Any]) -> str:
    """Return a study's keys as options of the command line."""
    return shlex.join(_arguments(keys))


def _arguments(keys: dict[str, Any]) -> Iterator[str]:
    from socialcore.ratings.question import as_list

    for key, value in keys.items():
        option = "--" + _OPTIONS.get(key, key).replace("_", "-")
        if key == "columns":
            yield from _arguments({r if r == "ignore" else f"{r}-column": value[r] for r in value})
        elif value is True:
            yield option
        elif key == "scale":
            yield from [option, *(f"{end:g}" for end in value)]
        else:
            if isinstance(value, dict):
                value = [f"{name}={item}" for name in value for item in as_list(value[name])]
            yield from (part for item in as_list(value) for part in (option, str(item)))

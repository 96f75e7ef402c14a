"""The consent, the instructions and the questions about the rater, as HTML."""

import html
import re
from collections.abc import Sequence
from typing import NamedTuple

from socialcore.common.errors import SocialcoreError

CONSENT = """\
  <h1>First impressions of faces</h1>
  <p>[Researcher: replace this page with the text that your ethics board approved.]</p>
  <p>You will see photos of faces and say how they strike you. We record your answers, how long
  they take, and your participant id. Taking part is voluntary. You may stop at any time by closing
  this page. Until you finish, your answers stay in your browser.</p>"""
INSTRUCTIONS = """\
  <h1>What to do</h1>
  <p>You will see <span data-fill="faces"></span> faces, and may see some more than once.
  Go by your first impression: there are no right answers.</p>
  <p>Now and then, a screen may ask for a given answer.</p>
  <p>If this page closes, open your link again in the same browser to go on.</p>"""
_USUAL = {
    "age": ("How old are you, in years?", []),
    "gender": ("What is your gender?", ["Woman", "Man", "Another gender"]),
}


class Question(NamedTuple):
    """A question about the rater. Without options, the answer is typed."""

    column: str
    text: str
    options: list[str]


def as_html(text: str) -> str:
    """Turn plain text into HTML, with a paragraph at each blank line."""
    parts = (html.escape(part.strip()) for part in re.split(r"\n\s*\n", text.strip()))
    return "\n".join(f'  <p style="white-space: pre-line">{part}</p>' for part in parts)


def parse_question(written: str) -> Question:
    """Read `COLUMN[: QUESTION][=OPTION|OPTION…]`. Commas do for options that hold no `|`."""
    asked, has_options, listed = written.partition("=")
    column, _, text = (part.strip() for part in asked.partition(":"))
    options = [option.strip() for option in listed.split("|" if "|" in listed else ",")]
    if not column or (has_options and (len(options) < 2 or not all(options))):
        raise SocialcoreError(f"--ask '{written}' should be like 'hand: Which hand?=Left|Right'.")
    usual_text, usual_options = _USUAL.get(column.lower(), (column[0].upper() + column[1:], []))
    return Question(column, text or usual_text, options if has_options else usual_options)


def questions_html(questions: Sequence[Question]) -> str:
    """Return the fields of the form that asks about the rater."""
    lines = []
    for number, (column, text, options) in enumerate(questions):
        field, label = f'<input name="question-{number}"', html.escape(text)
        kind = 'type="number" min="1" max="120"' if column.lower() == "age" else 'maxlength="500"'
        typed = f'    {field} {kind} aria-label="{label}" autocomplete="off">'
        radios = [
            f'    <label>{field} type="radio" value="{option}"> {option}</label>'
            for option in map(html.escape, options)
        ]
        lines += [f"  <fieldset><legend>{label}</legend>", *(radios or [typed]), "  </fieldset>"]
    return "\n".join(lines)

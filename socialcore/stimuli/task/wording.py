"""The consent and instructions that a task starts with."""

import html
import re

CONSENT = """\
  <h1>First impressions of faces</h1>
  <p>[Researcher: replace this page with the text that your ethics board approved.]</p>
  <p>You will see photos of faces and say how each one strikes you. We record your answers, how
  long they take, and your participant id. Taking part is voluntary. You may stop at any time by
  closing this page, and nothing is kept if you do.</p>"""
INSTRUCTIONS = """\
  <h1>What to do</h1>
  <p>You will see <span data-fill="faces"></span> faces, one at a time, and some more than once.
  Go by your first impression: there are no right answers.</p>
  <p>Tap or click a number, or press its key.
  Now and then, a screen may ask for a given number.</p>"""


def as_html(text: str) -> str:
    """Turn plain text into HTML, with a paragraph at each blank line."""
    parts = (html.escape(part.strip()) for part in re.split(r"\n\s*\n", text.strip()))
    return "\n".join(f'  <p style="white-space: pre-line">{part}</p>' for part in parts)

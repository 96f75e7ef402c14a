"""What a run's, a registered model's and a version's page say.

MLflow draws it as Markdown on a page and as it is in a table, so it is plain text that suits both.
"""

import html
import re
from collections.abc import Mapping, Sequence

from socialcore.common.messages import listed
from socialcore.models.methods import method_of
from socialcore.models.model import FittedModel
from socialcore.models.wording import (
    SIMULATED,
    cautions,
    common_terms,
    describe_features,
    ready_limits,
    terms,
)

_ROOM = 4900  # MLflow's column holds 5,000 characters, and a version may be marked out of date
_NAMED_TRAITS = 12
_OTHER_PHOTOS = (
    "r is for faces and raters like this study's. On other kinds of photo it is likely to be lower."
)
_DEVELOPED = "This study's scores guided the design of this fit, so r may be a little too high."


def describe_score(scores: Mapping[str, float]) -> str:
    """Return the report's r as text, with its interval if that analysis has run."""
    r, low, high = (scores.get(f"cv_pearson{end}") for end in ("", "_low", "_high"))
    if r is None:
        return "r is undefined"
    return f"r = {r:z.2f}" + ("" if low is None else f" [{low:z.2f}, {high:z.2f}]")


def describe_version(model: FittedModel, scores: Mapping[str, float], notes: Sequence[str]) -> str:
    """Return a version's page, from its mean scores and the study's notes on its faces."""
    method = method_of(model.fit)
    study = model.study
    single = len(model.traits) == 1
    counts = [round(summary.scores["faces"]) for summary in model.summaries]
    fewest = min(counts)
    most = max(counts)
    faces = f"{fewest:,}" if fewest == most else f"{fewest:,} to {most:,} a trait"
    accuracy = f"{describe_score(scores)} with the mean rating, for faces left out of the fit"
    spread = (
        f"Nine in ten such predictions lie within {model.summaries[0].half_width:.2g} of the "
        "mean rating."
    )
    facts = {
        "Trait" if single else "Traits": listed(model.traits, _NAMED_TRAITS),
        "Fit": f"{model.fit} ({method.summary}), on {describe_features(model)}.",
        "Faces": f"{faces}, from {study['title']}.",
        "Accuracy": f"{accuracy}. {spread}" if single else f"{accuracy}, averaged over traits.",
    }
    limits = [*cautions(study, model.traits), _OTHER_PHOTOS, *ready_limits(study)]
    if study.get("source") in method.developed_on:
        limits.append(_DEVELOPED)
    return _page(model, facts, [*limits, *notes])


def describe_ready(name: str, scores: Mapping[str, float]) -> str:
    """Return the page of a run of the ready model."""
    return (
        f"The ready model {name}, fitted to none of this study's ratings: {describe_score(scores)}."
    )


def describe_model(model: FittedModel) -> str:
    """Return a registered model's page, which holds for every version."""
    study = model.study | {"landmarks": None}
    paragraphs = [
        f"From {study['title']}. Use the version whose alias is champion. Each version's page "
        "gives its accuracy, its limits and all its terms.",
        *cautions(study, model.traits),
        *common_terms(study),
    ]
    return "\n\n".join(map(_plain, paragraphs))[:_ROOM]


def _page(model: FittedModel, facts: Mapping[str, str], limits: Sequence[str]) -> str:
    """Return the text. The limits come last, since only they can be too long."""
    lists = {"Terms": terms(model), "Limits": [text for text in limits if text != SIMULATED]}
    lines = [f"{label}: {_plain(text)}" for label, text in facts.items()]
    parts = [SIMULATED] if model.study["simulated"] else []
    parts.append("  \n".join(lines))
    for label, items in lists.items():
        parts += [f"{label}:", "\n".join(f"- {_plain(item)}" for item in items)]
    page = "\n\n".join(parts)
    return page if len(page) <= _ROOM else f"{page[:_ROOM]}…"


def _plain(text: str) -> str:
    """Escape only what Markdown would take for markup, since a table shows the escapes."""
    text = re.sub(r"&(?=#?\w+;)|<(?![\s\d=])", lambda m: html.escape(m[0]), " ".join(text.split()))
    text = text.replace("@", "&#64;")
    return re.sub(r"[\\`*~]|(?<![^\W_])_|_(?![^\W_])|(?<=\])[(\[]", r"\\\g<0>", text)

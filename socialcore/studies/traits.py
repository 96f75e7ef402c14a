"""Telling which names mean one trait."""

import difflib
import re
import unicodedata
from collections.abc import Mapping, Sequence

from socialcore.common.errors import SocialcoreError

_ENDINGS = re.compile(r"(?<=\w{2})(?:[ei]?ness|ility|ity|[ae]n(?:ce|t)|ed|le|th|y|e)$")
# Words round a trait's name that say only what kind of number it is, as in `Trust_mean`.
_AFFIXES = re.compile(
    r"(?i)^(?:mean|avg|m)[\W_]+(?=\w)|(?<=\w)[\W_]+(?:mean|avg|m|ratings?|score)$"
)
# The field's short forms and other spellings, beyond those that `stem` joins.
_SPELLINGS = {
    "aggressive": "agg aggr aggress aggression",
    "approachable": "approach",
    "attractive": "attr attract",
    "competent": "comp",
    "dominant": "dom",
    "emotStable": "emotional_stability emotionally_stable",
    "intelligent": "intel",
    "likeable": "likable",
    "threatening": "threat",
    "trustworthy": "trust trustw",
}


def stem(trait: str) -> str:
    """What `Attractive` shares with `attractiveness`, and `dominant` with `dominance`."""
    return _ENDINGS.sub("", re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", trait).casefold()))


def apply_like(traits: Sequence[str], like: Mapping[str, str]) -> dict[str, str]:
    """The name that each trait goes by: the one that `like` gives it, or its own."""
    spelt = {trait.casefold(): trait for trait in traits} | {trait: trait for trait in traits}
    names = {trait: trait for trait in traits}
    for trait, other in like.items():
        if not (own := spelt.get(trait) or spelt.get(trait.casefold())):
            raise _unknown(trait, "the study", traits)
        names[own] = other
    return names


def counterparts(
    traits: Sequence[str], known: Sequence[str], like: Mapping[str, str]
) -> dict[str, str]:
    """For each trait that has one, its counterpart among a model's `known` traits."""
    by_name = {stem(other): name for name in known for other in _SPELLINGS.get(name, "").split()}
    by_name |= {stem(name): name for name in known} | {name: name for name in known}
    if unknown := [
        name for name in like.values() if name not in by_name and stem(name) not in by_name
    ]:
        raise _unknown(unknown[0], "the model", known)
    found = {
        t: by_name.get(name) or by_name.get(stem(name)) or by_name.get(stem(_AFFIXES.sub("", name)))
        for t, name in apply_like(traits, like).items()
    }
    if not like and set(found.values()) <= {"mean", None}:  # alone, that is an average
        return {}
    return {trait: name for trait, name in found.items() if name}


def _unknown(name: str, owner: str, known: Sequence[str]) -> SocialcoreError:
    nearest = difflib.get_close_matches(name, known, n=1)
    hint = f"Did you mean {nearest[0]!r}?" if nearest else f"It has {', '.join(known[:40])}."
    return SocialcoreError(f"`like` names {name!r}, which is no trait of {owner}. {hint}")

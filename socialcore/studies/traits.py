"""Pairing a study's traits with a model's, by their names or as the study's `like` says."""

import difflib
from collections.abc import Mapping, Sequence

from socialcore.common.errors import SocialcoreError
from socialcore.models.vocabulary import find_trait


def apply_like(traits: Sequence[str], like: Mapping[str, str]) -> dict[str, str]:
    """Return the name that each trait goes by: the one that `like` gives it, or its own."""
    names = {trait: trait for trait in traits}
    for spelling, name in like.items():
        if not (trait := find_trait(spelling, traits)):
            raise _unknown(spelling, "the study", traits)
        names[trait] = name
    return names


def counterparts(
    traits: Sequence[str], known: Sequence[str], like: Mapping[str, str]
) -> dict[str, str]:
    """Return each trait's counterpart among a model's `known` traits, where it has one."""
    for name in like.values():
        if not find_trait(name, known):
            raise _unknown(name, "the model", known)
    found = {trait: find_trait(name, known) for trait, name in apply_like(traits, like).items()}
    if not like and set(found.values()) <= {"mean", None}:  # alone, that is an average
        return {}
    return {trait: name for trait, name in found.items() if name}


def _unknown(name: str, owner: str, known: Sequence[str]) -> SocialcoreError:
    nearest = difflib.get_close_matches(name, known, n=1)
    hint = f"Did you mean {nearest[0]!r}?" if nearest else f"It has {', '.join(known[:40])}."
    return SocialcoreError(f"`like` names {name!r}, which is no trait of {owner}. {hint}")

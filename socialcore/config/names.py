"""Names of fits and of trait files. Standard library only."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from socialcore.files import digest

FUSIONS = {"fusion": "features", "fusion-accurate": "accurate_features"}
SUFFIXES = ("ridge", "finetuned")
_RESERVED_ON_WINDOWS = re.compile(r"con|prn|aux|nul|com\d|lpt\d", re.IGNORECASE)


class FitName(NamedTuple):
    method: str
    feature_sets: list[str]


def parse_fit(name: str, config: Mapping[str, Any]) -> FitName:
    """`geometry` is the paper's regression on that set, `geometry-ridge` another method on it."""
    if name in FUSIONS:
        return FitName("fusion", list(config[FUSIONS[name]]))
    features, _, suffix = name.partition("-")
    return FitName(suffix or "paper", [features])


def slugs(traits: Sequence[str]) -> dict[str, str]:
    """A name for each trait that is safe in a path and in MLflow, and that no other trait has.

    A plain name stays as it is. Any other is reduced to plain letters and given a fingerprint.
    """
    spellings = Counter(trait.casefold() for trait in traits)

    def slug(trait: str) -> str:
        plain = re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,59}", trait)
        if plain and spellings[trait.casefold()] == 1 and not _RESERVED_ON_WINDOWS.fullmatch(trait):
            return trait
        letters = unicodedata.normalize("NFKD", trait).encode("ascii", "ignore").decode()
        stem = re.sub(r"[^A-Za-z0-9]+", "_", letters).strip("_")[:40] or "trait"
        return f"{stem}-{digest(trait)[:8]}"

    return {trait: slug(trait) for trait in traits}

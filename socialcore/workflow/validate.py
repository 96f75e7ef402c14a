"""Checking a configuration where Snakemake's own dependencies are all that is installed."""

import difflib
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any

import yaml
from jsonschema import Draft202012Validator, ValidationError
from jsonschema.exceptions import best_match

from socialcore.common.errors import SocialcoreError
from socialcore.common.files import read_json
from socialcore.models.methods import METHODS, fit_names
from socialcore.studies.layout import SCORES

STUDY_NAME = r"[A-Za-z0-9][A-Za-z0-9_-]*"
FEATURES_NAME = r"[A-Za-z][A-Za-z0-9_]*"
# MLflow keeps `latest` and `v1`, `v2`... from being aliases.
_RESERVED = re.compile(r"champion|ready|latest|v\d+", re.IGNORECASE)
_POOL_KEYS = {"pool", "like", "reverse", "traits", "lookalikes", "title", "features"}


def validate(config: dict[str, Any], schema: Path) -> None:
    """Raise on any fault. Numbers and switches that `--config` left as text are parsed in place."""
    validator = Draft202012Validator(read_json(schema))
    for error in list(_innermost(validator.iter_errors(config))):
        if error.validator == "type" and isinstance(error.instance, str):
            *parents, key = error.absolute_path
            with suppress(yaml.YAMLError):
                value = yaml.safe_load(error.instance)
                if validator.is_type(value, error.validator_value):
                    reduce(getitem, parents, config)[key] = value
    faults = [_describe(best_match([error])) for error in validator.iter_errors(config)]
    faults = faults or list(_broken_references(config))
    if faults:
        raise SocialcoreError("\n".join(["The configuration has a fault:", *sorted(set(faults))]))


def _innermost(errors: Iterable[ValidationError]) -> Iterator[ValidationError]:
    for error in errors:
        yield from _innermost(error.context) if error.context else [error]


def _describe(error: ValidationError) -> str:
    where = ".".join(map(str, error.absolute_path)) or "top level"
    if error.validator == "additionalProperties":
        known = error.schema["properties"]
        unknown = [str(key) for key in error.instance if key not in known]
        return "\n".join(_unknown(where, "key", key, known) for key in unknown)
    if error.validator == "type" and error.validator_value == "string" and error.instance:
        return f"- {where}: {error.instance!r} must be text. Put it in quotes."
    return f"- {where}: {error.message}"


def _unknown(where: str, what: str, name: str, known: Iterable[str]) -> str:
    names = [str(other) for other in known]
    nearest = difflib.get_close_matches(name.lower(), names, n=1)
    hint = f"Did you mean {nearest[0]!r}?" if nearest else f"Choose from {', '.join(names)}."
    return f"- {where}: unknown {what} {name!r}. {hint}"


def _broken_references(config: dict[str, Any]) -> Iterator[str]:
    studies, sets = config["studies"], config["feature_sets"]
    for name, entry in studies.items():
        if not isinstance(name, str) or not re.fullmatch(STUDY_NAME, name):
            yield f"- studies: the name {name!r} must be text of letters, digits, _ and -."
        if members := entry.get("pool"):
            where = f"studies.{name}.pool"
            yield from (_unknown(where, "study", m, studies) for m in members if m not in studies)
            if len(set(members)) < len(members) or any(
                studies.get(m, {}).get("pool") for m in members
            ):
                yield f"- {where}: list each study once, and none that is a pool itself."
            if others := sorted(set(entry) - _POOL_KEYS):
                yield f"- studies.{name}: `{others[0]}` belongs to the studies that the pool lists."
        elif "reverse" in entry:
            yield f"- studies.{name}: `reverse` belongs to the pool that lists this study."
        elif not (entry.get("source") or (entry.get("images") and entry.get("ratings"))):
            yield f"- studies.{name}: a study needs both `images` and `ratings`, or a `source`."
    for name in sets:
        taken = str(name).lower() in {method.name for method in METHODS.values()}
        if taken or not re.fullmatch(FEATURES_NAME, str(name)) or _RESERVED.fullmatch(name):
            yield f"- feature_sets: {name!r} is reserved, or has more than letters, digits and _."
    for name in config.get("score", {}):
        # A folder with a metrics.csv is taken for a study's.
        if not isinstance(name, str) or not re.fullmatch(rf"(?!metrics$){STUDY_NAME}", name):
            yield f"- score: {name!r} is reserved, or is not text of letters, digits, _ and -."
        if SCORES in studies:
            yield f"- studies: `score` writes to the folder {SCORES!r}, so rename that study."
    references = [
        ("study", "study", [config["study"]], studies),
        ("transfer", "study", config.get("transfer", {}), studies),
        ("features", "feature set", config.get("features", []), sets),
        *(
            (f"studies.{name}.features", "feature set", entry.get("features") or [], sets)
            for name, entry in studies.items()
        ),
        ("accurate_features", "feature set", config["accurate_features"], sets),
        ("fits", "fit", config["fits"], fit_names(map(str, sets))),
    ]
    for where, what, names, known in references:
        yield from (_unknown(where, what, str(name), known) for name in names if name not in known)
    if config["study"] in config.get("transfer", {}):
        yield "- transfer: a study's models cannot be tested on the faces they were fitted on."

"""Checking a config on the host, which has only what Snakemake installs.

Its keys and types are checked by the schema that common/settings.py yields. What a schema cannot
say is that one part of the config must name another.
"""

import difflib
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import reduce
from operator import getitem
from typing import Any

import yaml
from jsonschema import Draft202012Validator, ValidationError
from jsonschema.exceptions import best_match

from socialcore.common.config import SCORES, STUDY_NAME, WORKFLOW, with_defaults
from socialcore.common.errors import SocialcoreError
from socialcore.common.files import read_json
from socialcore.common.recipe import Recipe
from socialcore.models.methods import METHODS, fit_names
from socialcore.workflow.run import Run

SCHEMA = WORKFLOW / "workflow/schemas/config.schema.json"
# A feature set's name is an alias in MLflow, which keeps `latest` and `v1`, `v2`... to itself.
_TAKEN = "|".join(["champion", "ready", "latest", r"v\d+", *METHODS.keys() & fit_names([])])
_NAMES = {
    "studies": STUDY_NAME,
    "feature_sets": rf"(?!(?i:{_TAKEN})$)[A-Za-z][A-Za-z0-9_]*",
    "score": rf"(?!metrics$){STUDY_NAME}",  # a folder with a metrics.csv is taken for a study's
}


def checked_config(given: dict[str, Any]) -> dict[str, Any]:
    """Return the config laid over the defaults, or raise an error that lists its faults.

    Numbers and switches that `--config` left as text are parsed.
    """
    config: dict[str, Any] = with_defaults(given)
    if isinstance(config["studies"], dict) and str(config["study"]) in config["studies"]:
        config["study"] = str(config["study"])  # `--config study=2024` gives a number
    validator = Draft202012Validator(read_json(SCHEMA))
    for error in list(_innermost(validator.iter_errors(config))):
        if error.validator == "type" and isinstance(error.instance, str):
            *parents, key = error.absolute_path
            with suppress(yaml.YAMLError):
                value = yaml.safe_load(error.instance)
                if validator.is_type(value, error.validator_value):
                    reduce(getitem, parents, config)[key] = value
    faults = [_describe(best_match([error])) for error in validator.iter_errors(config)]
    for check in (_bad_names, _bad_recipes, _unknown_names, _conflicts):
        faults = faults or list(check(config))
    if faults:
        lines = [f"- {fault}" for fault in sorted(set(faults))]
        raise SocialcoreError("\n".join(["The configuration has a fault:", *lines]))
    return config


def _innermost(errors: Iterable[ValidationError]) -> Iterator[ValidationError]:
    for error in errors:
        yield from _innermost(error.context) if error.context else [error]


def _describe(error: ValidationError) -> str:
    where = ".".join(map(str, error.absolute_path)) or "top level"
    if error.validator == "additionalProperties":
        return "\n- ".join(_unknown(where, "key", error.instance, error.schema["properties"]))
    if error.validator == "type" and error.validator_value == "string" and error.instance:
        return f"{where}: {error.instance!r} must be text. Put it in quotes."
    return f"{where}: {error.message}"


def _unknown(where: str, what: str, names: Iterable[object], known: Iterable[str]) -> Iterator[str]:
    for name in map(str, names):
        if name not in known:
            nearest = difflib.get_close_matches(name.lower(), known, n=1)
            hint = (
                f"Did you mean {nearest[0]!r}?" if nearest else f"Choose from {', '.join(known)}."
            )
            yield f"{where}: unknown {what} {name!r}. {hint}"


def _bad_names(config: dict[str, Any]) -> Iterator[str]:
    for section, pattern in _NAMES.items():
        allowed = (
            "letters, digits and _" if section == "feature_sets" else "letters, digits, _ and -"
        )
        for name in config.get(section, {}):
            if not isinstance(name, str) or not re.fullmatch(pattern, name):
                yield f"{section}: {name!r} is reserved, or is not text of {allowed}."


def _bad_recipes(config: dict[str, Any]) -> Iterator[str]:
    for name, entry in config["feature_sets"].items():
        try:
            Recipe(**entry)
        except SocialcoreError as error:
            yield f"feature_sets.{name}: {error}"


def _unknown_names(config: dict[str, Any]) -> Iterator[str]:
    studies = config["studies"]
    sets = config["feature_sets"]
    yield from _unknown("study", "study", [config["study"]], studies)
    yield from _unknown("transfer", "study", config.get("transfer", {}), studies)
    yield from _unknown("fits", "fit", config["fits"], fit_names(sets))
    if config.get("champion") is not None:
        yield from _unknown("champion", "fit", [config["champion"]], fit_names(sets))
    yield from _unknown("sweep.networks", "feature set", config["sweep"]["networks"], sets)
    for key in ("features", "accurate_features"):
        yield from _unknown(key, "feature set", config.get(key, []), sets)
    for key in ("finetune", "visualisation"):
        chosen = filter(None, [config.get(key, {}).get("features")])
        yield from _unknown(f"{key}.features", "feature set", chosen, sets)
    for name, entry in studies.items():
        where = f"studies.{name}"
        yield from _unknown(f"{where}.features", "feature set", entry.get("features") or [], sets)
        yield from _unknown(f"{where}.pool", "study", entry.get("pool") or [], studies)


def _conflicts(config: dict[str, Any]) -> Iterator[str]:
    run = Run(config)
    study = config["study"]
    for name in config["studies"]:
        members = run.members(name)
        if len(set(members)) < len(members) or any(map(run.members, members)):
            yield (
                f"studies.{name}.pool: list each study once, and do not list a study that is "
                "a pool itself."
            )
    if run.corpora and SCORES in config["studies"]:
        yield f"studies: `score` writes to the folder {SCORES!r}, so rename that study."
    if study in config.get("transfer", {}):
        yield "transfer: a study's models cannot be tested on the faces they were fitted on."
    if config.get("transfer") and not run.transferable(study, run.requested_fits(study)):
        yield (
            "transfer: it needs a feature set that can be computed from the other study's "
            "photos. A table cannot, and nor can a network that is trained on this study."
        )
    if (champion := config.get("champion")) and not run.scores_photos(study, champion):
        yield f"champion: {champion!r} cannot score a photo, since it uses a table of features."
    for name in run.swept:
        if not run.is_network(name):
            yield f"sweep.networks: {name!r} is not a network."

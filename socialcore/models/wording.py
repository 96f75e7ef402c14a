"""What models and reports say about themselves."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import PurePath
from typing import Any

from socialcore.common.messages import listed
from socialcore.common.recipe import Recipe
from socialcore.features.catalogue import KINDS, network_of
from socialcore.models.model import FittedModel
from socialcore.models.vocabulary import derived_mark

IMPRESSIONS = (
    "This model predicts what raters would say of a face, never what a person is like. "
    "Impressions carry the raters' stereotypes, and are unfit for decisions about people."
)
SIMULATED = "SIMULATED: fitted on simulated data, so it says nothing about real faces or raters."
PROTECTED = (
    "WARNING: this includes raters' guesses at a protected characteristic. It is fitted only for "
    "comparison with published work, and must not be used to infer that characteristic."
)
_UNRATED = {
    "derived": "DERIVED: {}. Nobody rated faces on these: each is a fixed, model-labelled mix of "
    "rated traits and words. `socialcore traits` gives the mix, and what is known of it.",
    "words": "NOT VALIDATED: {}. Each comes from your words alone, and nobody has tested it. To "
    "do so, have some 50 faces rated, and run: socialcore check RATINGS PHOTOS --like "
    "YOUR_COLUMN=WORD/OPPOSITE",
}
_PRIOR = "It starts from {name}, fitted on {title} ({citation}), and so is also under {licence}."
_READY_LIMITS = (
    "The ready models, and so the fits that start from them, are less accurate for faces that are "
    "not White, and can score groups further apart than raters do."
)
_LANDMARKS = "No commercial use: dlib's landmarks, which align each face, come from iBUG 300-W."
_DESCRIPTOR = "dlib's face descriptor: public domain."
_NO_LICENCE = "no licence is stated, so ask their owner before you share this model"
_LOCAL_WEIGHTS = " Its weights come from a local file, whose own terms apply."
WITHIN_GROUPS = (
    "Chicago's raters were asked to judge each face against others of its race and gender, so a "
    "small gap between those groups here does not mean little bias."
)
TEMPLATES = (
    "Fitted on landmarks from {}. New photos get dlib's, which lie a little differently, so their "
    "scores can shift, most of all in a fit on geometry."
)
PROTECTED_TRAITS = frozenset(
    {"asian", "black", "hispanic", "islander", "middle-eastern", "native", "white", "skin-color"}
    | {"gender", "gay", "godly", "liberal"}
)


def is_protected(trait: str) -> bool:
    return trait.casefold() in PROTECTED_TRAITS


def source_note(source: str | None) -> str:
    return WITHIN_GROUPS if source == "cfd" else ""


def ready_limits(study: Mapping[str, Any]) -> list[str]:
    """Return the warning on groups of faces, if the model is OMI's or starts from one that is."""
    return [_READY_LIMITS] if study["source"] == "omi" or "prior" in study else []


def cautions(
    study: Mapping[str, Any], traits: Iterable[str], purpose: str = IMPRESSIONS
) -> list[str]:
    sentences = [
        SIMULATED if study["simulated"] else "",
        purpose,
        PROTECTED if any(map(is_protected, traits)) else "",
        source_note(study.get("source")),
        TEMPLATES.format(study["landmarks"]) if study.get("landmarks") else "",
    ]
    return list(filter(None, sentences))


def notice(study: Mapping[str, Any], traits: Iterable[str], purpose: str = IMPRESSIONS) -> str:
    """Return the warnings and credit that travel with a model or an editor."""
    credit = [
        f"Data: {study['citation']}" if study["citation"] else "",
        f"Licence: {study['licence']}" if study["licence"] else "",
        *_prior_note(study),
    ]
    return "\n\n".join([*cautions(study, traits, purpose), *filter(None, credit)])


def model_notice(model: FittedModel) -> str:
    """Return a model's notice, with what its yardstick is and which of its traits nobody rated."""
    sentences = [notice(model.study, model.traits)]
    if among := model.study.get("among"):
        sentences.append(f"Percentiles and standard deviations, where given, are among {among}.")
    return "\n\n".join([*sentences, *unrated_notes(model)])


def unrated_notes(model: FittedModel) -> list[str]:
    """Return a sentence on the model's derived traits and one on those in words, if it has such."""
    notes = []
    for source, note in _UNRATED.items():
        if names := [trait.name for trait in model.summaries if trait.source == source]:
            notes.append(note.format(listed(names, most=None)))
    return notes


def common_terms(study: Mapping[str, Any]) -> list[str]:
    """Return the terms of use that every model of this study has."""
    data = f"The photos and ratings: {study['licence'] or _NO_LICENCE}. {study['citation'] or ''}"
    return [_LANDMARKS, data.strip()]


def terms(model: FittedModel) -> list[str]:
    """Return the terms of everything that the model was made from or runs on. All of them apply."""
    sentences = [*common_terms(model.study), *_prior_note(model.study)]
    if any(block.recipe.kind == "dlib_descriptor" for block in model.blocks):
        sentences.append(_DESCRIPTOR)
    for recipe in (block.recipe for block in model.blocks if block.recipe.kind == "network"):
        network = network_of(recipe.network)
        caveat = _LOCAL_WEIGHTS if recipe.weights else ""
        sentences.append(f"{network.title}: {network.licence}.{caveat}")
    return [*dict.fromkeys(sentences), "socialcore's code: MIT."]


def _prior_note(study: Mapping[str, Any]) -> list[str]:
    return [_PRIOR.format(**study["prior"])] if "prior" in study else []


def describe_features(model: FittedModel) -> str:
    """Return the features in short: each network once, without its layers."""
    recipes = [block.recipe for block in model.blocks]
    titles = (KINDS[r.kind].title or network_of(r.network).title for r in recipes)
    return listed(dict.fromkeys(titles), most=None)


def describe_recipe(recipe: Recipe) -> str:
    if recipe.file:
        return f"the standardised columns of {PurePath(recipe.file).name}"
    if recipe.kind != "network":
        return KINDS[recipe.kind].title
    detail = ", ".join(_describe_options(recipe))
    name = f"{recipe.layer} of {network_of(recipe.network).title}"
    return f"{name} ({detail})" if detail else name


def _describe_options(recipe: Recipe) -> list[str]:
    is_local = recipe.weights and not network_of(recipe.network).trained_here
    options = [
        "class token" if recipe.pool == "class" else "",
        f"pooled to {recipe.pool} × {recipe.pool}" if isinstance(recipe.pool, int) else "",
        f"with {len(recipe.parts)} more parts of the same pass" if recipe.parts else "",
        f"{recipe.crop} crop" if recipe.crop != "frame" else "",
        "averaged with the mirror image" if recipe.mirror else "",
        "weights from a local file" if is_local else "",
    ]
    return list(filter(None, options))


def describe_parts(recipe: Recipe) -> str:
    """Return the layers of a network's feature set in a few words, for a methods section."""
    layers = ("the embedding" if part.pool == "head" else part.layer for part in recipe.all_parts)
    named = re.sub(r"\bblock(?=\d)", "block ", listed(dict.fromkeys(layers), most=None))
    if recipe.parts:  # each is pooled in its own way, which the model's file records
        recipe = replace(recipe, pool=None, parts=None)
    return ", ".join([named, *_describe_options(recipe)])


def describe_starts(traits: Iterable[str], counterparts: Mapping[str, str]) -> list[str]:
    """Return the ready model's name for each trait that it has, and the study's if that differs."""
    named = ((trait, counterparts[trait]) for trait in traits if trait in counterparts)
    return [
        f"“{name}”{derived_mark(name)}" + ("" if name == trait else f" (for “{trait}”)")
        for trait, name in named
    ]


def describe_counterparts(traits: Iterable[str], counterparts: Mapping[str, str]) -> str:
    """Return which of the ready model's traits `informed` starts from, and which it lacks."""
    sentences = []
    if pairs := describe_starts(traits, counterparts):
        sentences.append(
            f"The fit `informed` starts from the ready model's {listed(pairs, most=None)}."
        )
    if others := [f"“{trait}”" for trait in traits if trait not in counterparts]:
        sentences.append(
            f"The ready model has no counterpart to {listed(others, most=None)}, so `informed` "
            "draws on all its scores. If it has one by another name, say so with the study's "
            "`like`."
        )
    return " ".join(sentences)

"""Traits that nobody rated: mixes of a ready model's rated traits and of words."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag
from scipy.special import ndtri

from socialcore.common.arrays import Floats
from socialcore.common.errors import SocialcoreError
from socialcore.common.progress import track
from socialcore.common.recipe import Recipe
from socialcore.models.model import PERCENTILES, FittedModel, Lexicon
from socialcore.models.vocabulary import refused_topic

MIDDLE = 50.0
SPREAD = 10.0
"""The mean and standard deviation of such a trait among real adults."""
LEAN = 0.3
"""Standard deviations of a trait's text score that are added to one of its mix of rated traits."""
_SENTENCES = (
    "a photo of a {} person.",
    "a portrait of someone who looks {}.",
    "the face of a {} man.",
    "the face of a {} woman.",
    "this person looks very {}.",
    "{}",
)


class Terms(NamedTuple):
    """Traits as `rated scores @ mixes + features @ text + intercepts`."""

    mixes: Floats
    """(rated traits, traits)"""
    text: list[Floats]
    """(features, traits) for each block. They are 0 but on a tower's embedding of the face."""
    intercepts: Floats


def choose_traits(model: FittedModel, traits: Sequence[str]) -> FittedModel:
    """Return the model of these traits alone: rated, derived, or in words as WORD/OPPOSITE."""
    in_words = {trait: _sides(trait) for trait in traits if model.is_in_words(trait)}
    if not in_words:
        return model.select(traits)
    if model.lexicon is None:
        raise SocialcoreError(
            f"The model has no trait {next(iter(in_words))!r}, and only the ready models score one "
            f"that is given in words. It has {', '.join(model.traits)}."
        )
    terms = terms_of(model, model.lexicon, list(in_words.values()), [None] * len(in_words))
    longer, mixing = with_terms(model, terms)
    quantiles = (MIDDLE + SPREAD * ndtri(PERCENTILES / 100)).tolist()
    like = replace(model.derived[0], mean=MIDDLE, sd=SPREAD, percentiles=quantiles, source="words")
    columns = enumerate(in_words, len(model.intercepts))
    added = [replace(like, name=name, column=column) for column, name in columns]
    chosen = replace(longer.mixed(mixing), derived=[*model.derived, *added]).select(traits)
    names = {trait: much.partition(",")[0].strip() for trait, (much, _) in in_words.items()}
    summaries = [
        replace(trait, name=names.get(trait.name, trait.name)) for trait in chosen.summaries
    ]
    if len({trait.name for trait in summaries}) < len(summaries):
        raise SocialcoreError(
            "Two of these traits start with the same word, which names their column. Score them "
            "separately."
        )
    return replace(chosen, summaries=summaries)


def _sides(trait: str) -> tuple[str, str]:
    """Return the words for much and for little of a trait that is given as WORD/OPPOSITE."""
    much, _, little = trait.partition("/")
    words = [{word.strip().casefold() for word in side.split(",")} for side in (much, little)]
    if "/" in little or "" in words[0] | words[1] or words[0] == words[1]:
        raise SocialcoreError(f"{trait!r} must be a word and its opposite, as in witty/dull.")
    if topic := refused_topic(trait):
        raise SocialcoreError(
            f"{trait!r} is about {topic}, which no face shows, so socialcore does not score it."
        )
    return much, little


def terms_of(
    model: FittedModel,
    lexicon: Lexicon,
    words: Sequence[Sequence[str]],
    mixes: Sequence[Floats | None],
) -> Terms:
    """Return the terms of traits, from each one's two sides in words and its mix, if any."""
    towers = [block for block in model.blocks if block.recipe.kind == "network"]
    directions = [text_directions(block.recipe, words) for block in towers]
    weights = SPREAD * np.column_stack(
        [_weights(lexicon, [d[:, i] for d in directions], mix) for i, mix in enumerate(mixes)]
    )
    ends = np.cumsum([len(model.summaries), *map(len, directions)])
    on_scores, *on_embeddings = np.split(weights, ends[:-1])
    text = [np.zeros((len(block.weights), len(words))) for block in model.blocks]
    for whole, part in zip(text, on_embeddings, strict=False):  # the towers come first
        whole[-len(part) :] = part
    mean, sd = np.array([(trait.mean, trait.sd) for trait in model.summaries]).T
    intercepts = MIDDLE - lexicon.centre @ weights - (mean / sd) @ on_scores
    return Terms(on_scores / sd[:, None], text, intercepts)


def _weights(lexicon: Lexicon, directions: Sequence[Floats], mix: Floats | None) -> Floats:
    """Return a trait's weights on the lexicon's values, which give it an SD of 1 among real adults.

    `directions` has each tower's text direction, and `mix` the weight of each rated trait. Without
    one, it is the mix of OMI's ratings that best predicts the text score.
    """

    def unit(weights: Floats) -> Floats:
        variance = np.square(lexicon.factors @ weights).sum() + lexicon.rest @ np.square(weights)
        return np.asarray(weights / np.sqrt(variance))

    rated = lexicon.on_ratings.shape[1]
    towers = np.pad(block_diag(*directions), [(0, 0), (rated, 0)])
    text = unit(np.sum([*map(unit, towers)], axis=0))
    mix = text[rated:] @ lexicon.on_ratings if mix is None else mix
    return unit(unit(np.pad(mix, (0, len(text) - rated))) + LEAN * text)


def with_terms(model: FittedModel, terms: Terms) -> tuple[FittedModel, Floats]:
    """Return the model with a column for each text term, and the matrix that mixes its columns.

    Its intercepts are those of the mixed columns: its own, then the new traits'.
    """
    intercepts = np.concatenate([model.intercepts, terms.intercepts])
    mixing = np.eye(len(intercepts))
    mixing[[trait.column for trait in model.summaries], len(model.intercepts) :] = terms.mixes
    pairs = zip(model.blocks, terms.text, strict=True)
    blocks = [replace(block, weights=np.hstack([block.weights, text])) for block, text in pairs]
    return replace(model, blocks=blocks, intercepts=intercepts @ mixing), mixing


def text_directions(recipe: Recipe, pairs: Sequence[Sequence[str]]) -> Floats:
    """Return (embedding, pairs): the mean of one side's sentences less that of the other's.

    Each side is one word, or several with commas between. The text tower is fetched on first use.
    """
    import torch
    from safetensors.torch import load_file
    from transformers import AutoConfig, AutoTokenizer, SiglipTextModel, logging

    from socialcore.features.hub import TEXT_TOWER, hub_errors, tower_file

    logging.set_verbosity_error()
    logging.disable_progress_bar()
    name = str(recipe.network)
    with hub_errors(name):
        stored = load_file(tower_file(name, str(recipe.revision), TEXT_TOWER))
        tokenise = AutoTokenizer.from_pretrained(name, revision=recipe.revision)
        config = AutoConfig.from_pretrained(name, revision=recipe.revision)
    state = {key: tensor for key, tensor in stored.items() if key.startswith(TEXT_TOWER)}
    tower = SiglipTextModel.from_pretrained(None, config=config.text_config, state_dict=state)

    @cache
    @torch.inference_mode()
    def embed(word: str) -> Floats:
        texts = [sentence.format(word.lower()) for sentence in _SENTENCES]
        tokens = tokenise(
            texts, padding="max_length", truncation=True, max_length=64, return_tensors="pt"
        )
        return torch.nn.functional.normalize(tower(**tokens).pooler_output).mean(0).numpy()

    def side(words: str) -> Floats:
        return np.asarray(np.mean([embed(word.strip()) for word in words.split(",")], axis=0))

    return np.column_stack([side(much) - side(little) for much, little in track(pairs, "Words")])

"""Text directions: what a SigLIP 2 text tower takes a trait's words to mean, as one vector."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from socialcore.arrays import Floats
from socialcore.config.recipe import Recipe
from socialcore.progress import track

_SENTENCES = (
    "a photo of a {} person.",
    "a portrait of someone who looks {}.",
    "the face of a {} man.",
    "the face of a {} woman.",
    "this person looks very {}.",
    "{}",
)


def text_directions(recipe: Recipe, pairs: Sequence[Sequence[str]]) -> Floats:
    """Return (embedding, pairs): the mean of one side's sentences less that of the other's.

    Each side is one word, or several with commas between.
    """
    embed = cache(_word_embedder(str(recipe.network), str(recipe.revision)))

    def side(words: str) -> Floats:
        return np.asarray(np.mean([embed(word.strip()) for word in words.split(",")], axis=0))

    return np.column_stack([side(much) - side(little) for much, little in track(pairs, "Words")])


def _word_embedder(name: str, revision: str) -> Callable[[str], Floats]:
    """Load the text tower, which is downloaded on first use, as a function of a word."""
    import torch
    from safetensors.torch import load_file
    from transformers import AutoConfig, AutoTokenizer, SiglipTextModel, logging

    from socialcore.features.hub import hub_errors
    from socialcore.features.towers import TEXT_TOWER, tower_file

    logging.set_verbosity_error()
    logging.disable_progress_bar()
    with hub_errors(name):
        stored = load_file(tower_file(name, revision, TEXT_TOWER))
        tokenise = AutoTokenizer.from_pretrained(name, revision=revision)
        config = AutoConfig.from_pretrained(name, revision=revision)
    state = {key: tensor for key, tensor in stored.items() if key.startswith(TEXT_TOWER)}
    tower = SiglipTextModel.from_pretrained(None, config=config.text_config, state_dict=state)

    @torch.inference_mode()
    def embed(word: str) -> Floats:
        texts = [sentence.format(word.lower()) for sentence in _SENTENCES]
        tokens = tokenise(
            texts, padding="max_length", truncation=True, max_length=64, return_tensors="pt"
        )
        return torch.nn.functional.normalize(tower(**tokens).pooler_output).mean(0).numpy()

    return embed

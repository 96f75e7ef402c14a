from dataclasses import replace

import pytest
import torch
import transformers
from safetensors.torch import load_file

from ready_models.builds import BUILDS
from socialcore.common.recipe import Part, Recipe
from socialcore.features.backbone import Backbone, stack_frames
from socialcore.features.hub import IMAGE_TOWER, tower_file
from socialcore.features.resolve import resolve

pytestmark = pytest.mark.weights


def test_the_plain_tower_equals_that_of_transformers(aligned):
    recipe = resolve(Recipe.from_json(BUILDS["ready-2"].feature_sets["siglip2"]))
    recipe = replace(recipe, pool=None, layer_norm=False, parts=[Part("block12", "head")])
    backbone = Backbone(recipe, "cpu", torch.float32)
    frames = stack_frames(aligned[:1])
    model = transformers.SiglipVisionModel(transformers.SiglipVisionConfig()).eval()
    stored = load_file(tower_file(recipe.network, recipe.revision))
    model.load_state_dict(
        {key: stored[IMAGE_TOWER + key.removeprefix(IMAGE_TOWER)] for key in model.state_dict()}
    )
    theirs = model(backbone.preprocess(frames), output_hidden_states=True)
    tokens, embedding = backbone.parts(frames, recipe.all_parts)
    torch.testing.assert_close(tokens, theirs.hidden_states[10].mT.flatten(1), atol=2e-3, rtol=1e-3)
    torch.testing.assert_close(embedding, theirs.pooler_output, atol=2e-3, rtol=1e-3)

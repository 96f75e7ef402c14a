"""The ready models on a folder, beside each other and the best published system's network."""

import shutil
import tempfile

import pytest
import torch

pytest.importorskip("dlib")

import transformers

from socialcore import edit_photos, load_model


def dinov2_giant():
    """ViT-G/14 with random weights, which do for timing."""
    sizes = {"hidden_size": 1536, "num_hidden_layers": 40, "num_attention_heads": 24}
    config = transformers.Dinov2Config(**sizes, use_swiglu_ffn=True, image_size=518, patch_size=14)
    with torch.device("meta"):
        network = transformers.Dinov2Model(config)
    for parameter in network.to_empty(device="cpu").requires_grad_(False).parameters():
        parameter.uniform_(-0.02, 0.02)
    return network.eval()


def test_a_photo(measure, answers, side, omi_images, tmp_path):
    if side == "socialcore":
        folder, scorer = tmp_path, load_model("ready-2", "cpu")
        for image in omi_images[:48]:
            shutil.copy(image, folder)
        scorer.score(omi_images[:2])
        measure("scoring", side, lambda: scorer.score(folder), 48, "photos", 120, warm=False)
        assert (answers[side]["status"] == "ok").all()
    else:
        network, image = dinov2_giant(), torch.rand(1, 3, 518, 518)
        measure("scoring", side, lambda: network(image), 1, "photos", rounds=1, warm=False)
        assert answers[side].last_hidden_state.isfinite().all()


def test_ready_3_beside_ready_2(measure, answers, side, omi_images):
    scorer = load_model("ready-3" if side == "socialcore" else "ready-2", "cpu")
    scorer.score(omi_images[:2])
    photos = omi_images[:16]
    measure("ready-3", side, lambda: scorer.score(photos), 16, "photos", 1 / 4.5, warm=False)
    assert (answers[side]["status"] == "ok").all()


def test_a_five_step_series_beside_scoring_eight_photos(measure, answers, omi_images, tmp_path):
    """The series also opens the model and the editor, and writes its pictures and sheet."""
    scorer = load_model(device="cpu")

    def series():
        folder = tempfile.mkdtemp(dir=tmp_path)
        return edit_photos(omi_images[0], "dominant", folder, strength=2, steps=5, device="cpu")

    eight = omi_images[:8]
    measure("series", "socialcore", series, 1, "series", 1, beside=lambda: scorer.score(eight))
    assert len(answers["socialcore"]) == 5

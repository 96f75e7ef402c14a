"""Networks, mostly with seeded random weights: these check the plumbing, never accuracy."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
import yaml

from socialcore.common.errors import SocialcoreError
from socialcore.common.recipe import Part, Recipe
from socialcore.faces.store import ImageFile
from socialcore.features import devices
from socialcore.features.backbone import Backbone
from socialcore.features.loading import read_state
from socialcore.features.matrix import read_matrix, write_matrix
from socialcore.features.network import Extractor
from socialcore.features.plain_vit import PlainViT
from socialcore.features.resolve import resolve
from socialcore.features.store import FeatureStore


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 2}
    model = transformers.ViTModel(transformers.ViTConfig(num_hidden_layers=3, **sizes)).eval()
    folder = tmp_path_factory.mktemp("vit")
    model.save_pretrained(folder)
    (folder / "preprocessor_config.json").write_text('{"size": {"height": 224, "width": 224}}')
    return model, resolve(Recipe(network=str(folder), layer="block2", pool=7))


@pytest.fixture(scope="module")
def frames(aligned):
    return torch.from_numpy(np.stack([face.pixels for face in aligned]))


def test_a_block_is_the_models_own_hidden_state(tiny, frames):
    model, recipe = tiny
    backbone = Backbone(recipe, "cpu", torch.float32)
    hidden = model(backbone.preprocess(frames), output_hidden_states=True).hidden_states[2]
    grid = hidden[:, 1:].reshape(6, 7, 2, 7, 2, 32).mean(dim=(2, 4)).permute(0, 3, 1, 2)
    torch.testing.assert_close(backbone.features(frames), grid.flatten(1), atol=1e-4, rtol=1e-4)
    token = Backbone(replace(recipe, pool="class"), "cpu", torch.float32).features(frames)
    torch.testing.assert_close(token, hidden[:, 0], atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("name", ["dinov2_small", "vit_base"])
@pytest.mark.weights
def test_the_default_networks_equal_those_of_transformers(name, frames):
    config = yaml.safe_load((Path(__file__).parents[2] / "config.yaml").read_text())
    recipe = resolve(Recipe(**config["feature_sets"][name]))
    backbone = Backbone(recipe, "cpu", torch.float32)
    model = transformers.AutoModel.from_pretrained(recipe.network, revision=recipe.revision)
    images = backbone.preprocess(frames[:1])
    hidden = model(images, output_hidden_states=True).hidden_states
    assert isinstance(backbone.network, PlainViT)
    for block, ours in enumerate(backbone.activations(images, list(backbone.layers))[:11], 1):
        torch.testing.assert_close(ours, hidden[block], atol=2e-3, rtol=1e-3)


def test_a_network_that_answers_at_random_is_refused(tmp_path):
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 2}
    config = transformers.ViTMAEConfig(num_hidden_layers=2, **sizes)
    transformers.ViTMAEModel(config).save_pretrained(tmp_path)
    (tmp_path / "preprocessor_config.json").write_text("{}")
    with pytest.raises(SocialcoreError, match="features would be random"):
        Backbone(resolve(Recipe(network=str(tmp_path), layer="block2", pool=1)), "cpu")


def test_several_parts_share_one_pass(tiny, frames):
    parts = [Part("block1", 2, True, scale=0.5), Part("block2", region=(0, 0.5, 0.5, 1))]
    recipe = replace(tiny[1], parts=parts)
    passes = []
    backbone = Backbone(Recipe.from_json(recipe.to_json()), "cpu", torch.float32)
    backbone.network.register_forward_pre_hook(lambda *_: passes.append(1))

    def alone(**keys):
        return Backbone(replace(tiny[1], **keys), "cpu", torch.float32).features(frames)

    corner = alone(pool=None).view(6, 32, 14, 14)[:, :, 7:, :7].flatten(1)
    expected = [alone(), 0.5 * alone(layer="block1", pool=2, layer_norm=True), corner]
    torch.testing.assert_close(backbone.features(frames), torch.cat(expected, dim=1))
    assert len(passes) == 1


def test_a_networks_folder_that_has_changed_is_refused(tiny, tmp_path):
    folder = shutil.copytree(tiny[1].network, tmp_path / "copy")
    recipe = resolve(replace(tiny[1], network=str(folder)))
    (folder / "model.safetensors").write_bytes(b"other weights")
    with pytest.raises(SocialcoreError, match="has changed since this model was fitted"):
        Backbone(recipe)


def test_the_pass_stops_at_the_layer(tiny, frames):
    backbone = Backbone(tiny[1])
    reached = []
    backbone.module("block3").register_forward_pre_hook(lambda *_: reached.append(True))
    backbone.features(frames)
    assert not reached


def test_mirrored_features_are_the_same_for_a_mirrored_face(tiny, frames):
    backbone = Backbone(replace(tiny[1], mirror=True), "cpu", torch.float32)
    flipped = backbone.features(frames.flip(2))
    torch.testing.assert_close(backbone.features(frames), flipped, atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_the_tuned_path_agrees_with_float32(tiny, frames, device):
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("needs a CUDA GPU")
    exact = Backbone(tiny[1], "cpu", torch.float32).features(frames)
    batches = Extractor(tiny[1], device).from_pixels(part.numpy() for part in frames.split(2))
    tuned = torch.from_numpy(np.vstack(list(batches)))
    assert torch.cosine_similarity(exact, tuned).min() > 0.999


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_neither_neighbours_nor_threads_change_a_face(tiny, frames, device, monkeypatch):
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("needs a CUDA GPU")
    monkeypatch.setenv("SOCIALCORE_PRECISION", "bfloat16")
    extractor = Extractor(tiny[1], device)
    cores = torch.get_num_threads()
    passes = set()
    extractor.backbone.network.register_forward_pre_hook(
        lambda _, images: passes.add((len(images[0]), device == "cuda" or torch.get_num_threads()))
    )
    alone = np.vstack(list(extractor.from_pixels(part.numpy() for part in frames.split(1))))
    torch.set_num_threads(3)
    try:
        together = next(extractor.from_pixels([frames.numpy()]))
        assert torch.get_num_threads() == 3
    finally:
        torch.set_num_threads(cores)
    np.testing.assert_array_equal(together, alone)
    assert len(passes) == 1  # not every processor shows the difference


@pytest.mark.parametrize(
    "error",
    [
        torch.OutOfMemoryError(),
        RuntimeError("MPS backend out of memory (MPS allocated: 5.56 GB, max allowed: 6.80 GB)."),
        RuntimeError("Invalid buffer size: 9.75 GB"),
    ],
)
def test_the_batch_is_halved_when_memory_runs_out(tiny, frames, monkeypatch, error):
    monkeypatch.setenv("SOCIALCORE_PRECISION", "float32")
    extractor = Extractor(tiny[1], "cpu")
    features = extractor.backbone.features

    def scarce(pixels):
        if len(pixels) > 2:
            raise error
        return features(pixels)

    monkeypatch.setattr(extractor.backbone, "features", scarce)
    assert len(extractor._compute(frames)) == 6  # a GPU's way, since a CPU takes each face alone
    assert extractor.batch_size == 2


def test_another_error_is_not_taken_for_a_lack_of_memory():
    sizes = []

    def fail(size):
        sizes.append(size)
        raise RuntimeError("shapes cannot be multiplied")

    with pytest.raises(RuntimeError, match="shapes"):
        devices.halving(fail, 8)
    assert sizes == [8]


@pytest.mark.parametrize(("precision", "is_allowed"), [("float32", False), ("bfloat16", True)])
def test_float32_on_a_card_leaves_no_convolution_in_tf32(monkeypatch, precision, is_allowed):
    """With a stand-in for the card."""
    monkeypatch.setenv("SOCIALCORE_PRECISION", precision)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(devices, "_card_runs", lambda: True)
    with torch.backends.cudnn.flags(enabled=True, allow_tf32=True):
        assert devices.choose_device("auto").type == "cuda"
        assert torch.backends.cudnn.allow_tf32 == is_allowed


def test_mistakes_name_their_cure(tiny, frames, tmp_path):
    with pytest.raises(SocialcoreError, match="block1, block2, block3"):
        Backbone(replace(tiny[1], layer="block9")).features(frames)
    with pytest.raises(SocialcoreError, match="Set `weights:`"):
        Backbone(Recipe(network="vgg_face", layer="conv5_2"))
    torch.save({"unrelated": torch.ones(1)}, tmp_path / "other.pt")
    recipe = resolve(Recipe(network="alexnet", layer="conv2", weights=str(tmp_path / "other.pt")))
    with pytest.raises(SocialcoreError, match="no weights for the layer"):
        Backbone(recipe).features(frames)
    torch.save({"unrelated": torch.zeros(1)}, tmp_path / "other.pt")
    with pytest.raises(SocialcoreError, match="has changed"):
        Backbone(recipe)


def test_a_weights_file_runs_no_code(tmp_path):
    class Trap:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    torch.save({"weight": Trap()}, tmp_path / "trap.pt")
    with pytest.raises(SocialcoreError, match="not a plain state dict"):
        read_state(tmp_path / "trap.pt")
    assert not (tmp_path / "ran").exists()


def test_an_extraction_resumes_with_the_same_result(tiny, aligned, tmp_path):
    class Faces:
        cache = tmp_path / "cache"

        def __init__(self):
            self.asked = set()

        def face(self, image):
            self.asked.add(image.sha256)
            return aligned[int(image.sha256)]

    images = [ImageFile(tmp_path, str(index)) for index in range(6)]
    before = FeatureStore(Faces(), tiny[1]).matrix(images, "")
    resumed = FeatureStore(Faces(), tiny[1])
    (resumed.folder / "4.npy").unlink()
    after = resumed.matrix(images, "")
    assert resumed.faces.asked == {"4"}
    write_matrix(tmp_path / "m.npz", list("abcdef"), after, tiny[1])
    faces, matrix, recipe = read_matrix(tmp_path / "m.npz")
    assert (faces, recipe) == (list("abcdef"), tiny[1])
    np.testing.assert_array_equal(matrix, before)
    np.testing.assert_array_equal(resumed.matrix(images[::-1], ""), before[::-1])


def test_a_card_that_cannot_compute_gives_way_to_the_processor(monkeypatch, caplog):
    def no_code(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available\nmore")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", no_code)
    monkeypatch.setattr(devices, "_card_runs", devices._card_runs.__wrapped__)
    assert devices.choose_device("auto").type == devices.choose_device("cuda").type == "cpu"
    assert "(CUDA error: no kernel image is available), so the proc" in caplog.text


@pytest.mark.parametrize(
    ("stand_in", "error", "message"),
    [("cpu", 0, "agrees with"), ("cpu", 0.01, "other features"), ("meta", 0, "cannot run")],
)
def test_apples_gpu_is_used_only_if_it_agrees(tiny, monkeypatch, caplog, stand_in, error, message):
    """Another device stands in for it."""
    caplog.set_level("INFO", "socialcore")
    monkeypatch.setenv("SOCIALCORE_PRECISION", "float32")
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    monkeypatch.setattr("socialcore.features.network.APPLE_GPU", torch.device(stand_in))
    made = []

    class Off(Backbone):
        def features(self, pixels):
            made.append(self)
            return super().features(pixels) * (1 + error * (self is not made[0]))

    monkeypatch.setattr("socialcore.features.network.Backbone", Off)
    assert (Extractor(tiny[1]).backbone is not made[0]) == (message == "agrees with")
    assert message in caplog.text

from dataclasses import replace
from unittest import mock

import numpy as np
import pandas as pd
import pytest
import torch
import transformers
from torchvision import models

from socialcore.common.errors import SocialcoreError
from socialcore.common.files import read_json
from socialcore.common.recipe import Recipe
from socialcore.common.settings import FinetuneSettings
from socialcore.common.tables import read_table
from socialcore.features.backbone import Backbone
from socialcore.features.network import Extractor
from socialcore.features.plain_vit import PlainViT
from socialcore.features.resolve import resolve
from socialcore.models.evaluation import Problem
from socialcore.models.file import read_model
from socialcore.models.solvers.kernels import Design
from socialcore.models.solvers.paper import fit_paper
from socialcore.paper.finetune import FineTuner
from socialcore.paper.tail import ImpressionNetwork, Tail, frozen_outputs
from socialcore.paper.tuned_fit import tune_and_score
from socialcore.report.sections import read_section
from socialcore.report.training import finetune_section
from socialcore.report.words import number
from socialcore.tracking.experiments import read_record
from tests.scripts import run_script

SETTINGS = FinetuneSettings(epochs=3, patience=3, batch_size=8, rate=3e-3)
NET = {"features": "net"}
TRAIN, TEST = np.arange(40), np.arange(40, 50)


@pytest.fixture(scope="module")
def tuner(study):
    backbone = Backbone(study.recipe, "cpu", torch.float32)
    tail = Tail(backbone, 1)
    matrix = backbone.features(torch.tensor(np.stack([face.pixels for face in study.faces])))
    ratings = study.sample.rated.to_numpy()
    problem = Problem([Design(matrix.numpy())], ratings, np.arange(len(ratings)))
    frozen = frozen_outputs(backbone, tail, study.faces)
    return FineTuner(problem, tail, frozen, np.arange(2), SETTINGS, 0)


def with_ratings(tuner, rows, column, value):
    ratings = tuner.problem.ratings.copy()
    ratings[rows, column] = value
    return replace(tuner, problem=replace(tuner.problem, ratings=ratings))


def predict(tuner, checkpoint):
    tuned = tuner.tune(TRAIN, checkpoint)
    return tuner.features(tuned.tail, TEST) @ tuned.weights + tuned.intercepts


@pytest.mark.parametrize("unrated", [0, 15])
def test_before_its_first_step_the_module_is_the_ridge_model(tuner, unrated):
    problem = with_ratings(tuner, slice(unrated), 1, np.nan).problem
    fits = [(c, problem.fit(fit_paper, np.intersect1d(r, TRAIN), c)) for r, c in problem.parts()]
    module = ImpressionNetwork(tuner.tail, fits)
    scores, (weights, intercepts) = module(tuner.frozen[TEST]).detach().numpy(), module.collapse()
    for columns, fit in fits:
        np.testing.assert_allclose(scores[:, columns], fit.predict(TEST), atol=2e-3)
    collapsed = problem.designs[0].matrix[TEST] @ weights + intercepts
    np.testing.assert_allclose(collapsed, scores, atol=2e-3)


@pytest.mark.parametrize("tune_pca", [False, True])
def test_the_state_kept_is_the_best_on_the_validation_faces(tuner, tmp_path, tune_pca):
    """With steps so large that they do harm, that is the state before any."""
    wild = SETTINGS.model_copy(update={"rate": 5.0, "patience": 2, "tune_pca": tune_pca})
    tuned = replace(tuner, settings=wild).tune(TRAIN, tmp_path / "state.pt")
    assert len(tuned.curves["validation_loss"]) == 3
    assert [choices["epochs"] for choices in tuned.choices] == [0, 0]
    after = tuner.features(tuned.tail, TEST) @ tuned.weights + tuned.intercepts
    np.testing.assert_allclose(after, tuned.before[TEST], atol=2e-3)


def test_training_lowers_the_loss_where_ratings_are_missing(tuner, tmp_path):
    gentle = SETTINGS.model_copy(update={"rate": 1e-4, "batch_size": 64})
    ratings = tuner.problem.ratings
    noise = np.random.default_rng(0).normal(0, ratings.std(axis=0), ratings.shape)
    noisy = with_ratings(tuner, slice(None), slice(None), ratings + noise)  # or ridge fits exactly
    gappy = replace(with_ratings(noisy, slice(15), 1, np.nan), settings=gentle)
    losses = gappy.tune(TRAIN, tmp_path / "state.pt").curves["training_loss"]
    assert 0.01 < losses[-1] < losses[0]


@pytest.mark.parametrize("targets", [[0, 1], [0]])
def test_the_test_faces_ratings_change_nothing(tuner, tmp_path, targets):
    tuner = replace(tuner, targets=np.array(targets))
    other = with_ratings(tuner, TEST, slice(None), 1000.0)
    np.testing.assert_array_equal(predict(tuner, tmp_path / "a"), predict(other, tmp_path / "b"))


def test_tuning_for_one_trait_ignores_the_others(tuner, tmp_path):
    single = replace(tuner, targets=np.array([0]))
    other = with_ratings(single, slice(None), 1, 100 - tuner.problem.ratings[:, 1])
    first, second = predict(single, tmp_path / "a"), predict(other, tmp_path / "b")
    np.testing.assert_allclose(first[:, 0], second[:, 0], atol=1e-3)
    np.testing.assert_allclose(first[:, 1], 100 - second[:, 1], atol=1e-2)


def test_scarce_memory_changes_no_step(tuner, study, tmp_path, scarce):
    """The gradient is still the whole batch's, also where its parts lack unlike many ratings."""
    ratings = tuner.problem.ratings
    noise = np.random.default_rng(0).normal(0, ratings.std(axis=0), ratings.shape)
    noisy = with_ratings(tuner, slice(None), slice(None), ratings + noise)
    gappy = with_ratings(noisy, slice(15), 1, np.nan)
    whole, refused = gappy.tune(TRAIN, tmp_path / "a"), scarce(Tail, "forward", 3)
    for name, curve in gappy.tune(TRAIN, tmp_path / "b").curves.items():
        np.testing.assert_allclose(curve, whole.curves[name], rtol=1e-3)
    assert set(refused) == {8, 4}
    backbone, refused = Backbone(study.recipe, "cpu", torch.float32), scarce(Backbone, "parts", 3)
    torch.testing.assert_close(frozen_outputs(backbone, tuner.tail, study.faces), tuner.frozen)
    assert refused == [8, 4]


def test_steps_on_samples_of_tokens_start_from_the_whole_networks_loss(tuner, study, tmp_path):
    sizes = {"hidden_size": 8, "num_attention_heads": 2, "num_hidden_layers": 1, "patch_size": 56}
    torch.manual_seed(0)
    network = PlainViT(sizes | {"image_size": 224, "layer_norm_eps": 1e-6})
    for table in (network.class_token, network.places):
        torch.nn.init.normal_(table)
    recipe = Recipe(network="facebook/dinov2-small", layer="block1", pool=2, layer_norm=True)
    with mock.patch("socialcore.features.backbone.load_network", return_value=network):
        backbone = Backbone(recipe, "cpu", torch.float32)
    tail = Tail(backbone, 1)
    frozen = frozen_outputs(backbone, tail, study.faces)
    samples = [tokens.tolist() for tokens in tail.samples(frozen)]
    assert samples[0] == [0, 1, 3, 9, 11]
    assert sorted(token for sample in samples for token in sample[1:]) == list(range(1, 17))

    problem = replace(tuner.problem, designs=[Design(tail(frozen).detach().numpy())])
    still = SETTINGS.model_copy(update={"rate": 1e-12})
    sampled = FineTuner(problem, tail, frozen, tuner.targets, still, 0)
    losses = sampled.tune(TRAIN, tmp_path / "a").curves["training_loss"]
    with mock.patch.object(Tail, "samples", return_value=[]):
        whole = replace(sampled).tune(TRAIN, tmp_path / "b").curves["training_loss"]
    np.testing.assert_allclose(losses, whole, rtol=1e-2)


def assert_tail_is_the_network(recipe, study, layers, paths):
    backbone = Backbone(resolve(recipe), "cpu", torch.float32)
    tail, faces = Tail(backbone, layers), study.faces[:2]
    assert tail.paths == paths
    whole = backbone.features(torch.tensor(np.stack([face.pixels for face in faces])))
    torch.testing.assert_close(tail(frozen_outputs(backbone, tail, faces)), whole)
    assert set(tail.network_state(torch.float32)) <= set(backbone.network.state_dict())


def test_a_tail_with_rotary_tables_computes_in_bfloat16(study, tmp_path):
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 2}
    config = transformers.DINOv3ViTConfig(num_hidden_layers=2, **sizes)
    transformers.DINOv3ViTModel(config).save_pretrained(tmp_path)
    (tmp_path / "preprocessor_config.json").write_text("{}")
    recipe = resolve(Recipe(network=str(tmp_path), layer="block2", pool=2))
    tail, faces = Tail(Backbone(recipe, "cpu", torch.float32), 1), study.faces[:2]
    scoring = Backbone(recipe, "cpu", torch.bfloat16)
    whole = scoring.features(torch.tensor(np.stack([face.pixels for face in faces])))
    assert (tail(frozen_outputs(scoring, tail, faces)) - whole).norm() < 0.02 * whole.norm()


def test_the_tail_of_a_convolutional_network(study, tmp_path):
    torch.save(models.alexnet().features.state_dict(prefix="features."), tmp_path / "random.pt")
    recipe = Recipe(network="alexnet", layer="conv3", weights=str(tmp_path / "random.pt"))
    assert_tail_is_the_network(recipe, study, 2, [f"features.{index}" for index in range(3, 8)])
    mirrored = replace(study.recipe, layer="fc", mirror=True)
    assert_tail_is_the_network(mirrored, study, 2, ["conv3", "flatten", "fc"])


def test_the_tail_of_a_transformer(study, tmp_path):
    from transformers import SiglipVisionConfig, SiglipVisionModel

    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 2, "image_size": 32}
    SiglipVisionModel(SiglipVisionConfig(num_hidden_layers=3, **sizes)).save_pretrained(tmp_path)
    (tmp_path / "preprocessor_config.json").write_text('{"size": 32}')
    recipe = Recipe(network=str(tmp_path), layer="block2", layer_norm=True)
    assert_tail_is_the_network(recipe, study, 5, ["encoder.layers.0", "encoder.layers.1"])


def run_fit(study, results, settings=SETTINGS):
    """Return the files that the rule finetune_network makes."""
    names = [
        "model.npz",
        "predictions.csv",
        "standardised.csv",
        "scores.csv",
        "comparison.csv",
        "history.json",
    ]
    files = {name.partition(".")[0]: results / name for name in [*names, "weights.safetensors"]}
    params = {
        "settings": settings.model_dump(),
        "seed": 0,
        "device": "cpu",
        "cache": study.cache,
        "checkpoints": str(results / "checkpoints"),
        "code": "",
    }
    run_script("finetune_network", input=study.inputs, output=files, params=params, wildcards=NET)
    return files


@pytest.fixture(scope="module")
def fitted(study, tmp_path_factory):
    return run_fit(study, tmp_path_factory.mktemp("fit"))


def test_the_saved_model_scores_with_the_tuned_layers(study, tmp_path, monkeypatch):
    """Here the module's layers are doubled and its PCA halved, so only both together are right."""

    def rescale(self, module, *_):
        with torch.no_grad():
            for parameter in module.tail.parts[0][1].parameters():
                parameter *= 2
            module.centre *= 2
            module.pca.weight /= 2
        return {"training_loss": [], "validation_loss": [1.0]}

    monkeypatch.setattr(FineTuner, "_train", rescale)
    model = read_model(run_fit(study, tmp_path)["model"])
    (block,) = model.blocks
    tuned, plain = (next(Extractor(r, "cpu")([study.faces])) for r in (block.recipe, study.recipe))
    np.testing.assert_allclose(tuned, 2 * plain, atol=1e-3)
    rated = study.sample.rated.to_numpy()
    assert model.fit == "net-finetuned"
    assert np.abs(model.predict([tuned]) - rated).mean() < 0.25 * rated.std()


def test_an_interrupted_fit_resumes_to_the_same_result(study, fitted, tmp_path, monkeypatch):
    epochs, real = [], FineTuner._epoch

    def counted(*arguments):
        epochs.append(arguments[-1])
        if len(epochs) == 5:
            raise KeyboardInterrupt
        return real(*arguments)

    monkeypatch.setattr(FineTuner, "_epoch", counted)
    with pytest.raises(KeyboardInterrupt):
        run_fit(study, tmp_path)
    assert (tmp_path / "checkpoints").exists()
    resumed = run_fit(study, tmp_path)
    assert epochs == [1, 2, 3, 1, 2, 2, 3, 1, 2, 3, 1, 2, 3]
    for name in ("predictions", "weights", "history"):
        assert resumed[name].read_bytes() == fitted[name].read_bytes()
    assert not (tmp_path / "checkpoints").exists()


def test_before_and_after_reach_the_report_and_the_run(fitted, tmp_path):
    section, record = tmp_path / "section.json", tmp_path / "run.json"
    outputs = {"section": section, "run": record}
    run_script("describe_finetuning", input=fitted, output=outputs, wildcards=NET)
    after = read_table(fitted["scores"])["cv_pearson"].mean()
    assert f"to {after:.3f}, a change of" in read_section(section).text
    table, gain = read_table(fitted["comparison"]), read_json(fitted["history"])["gain"]
    np.testing.assert_allclose(
        table["gain"], table["after_pearson"] - table["before_pearson"], atol=1e-5
    )
    assert gain["gain"] == pytest.approx(table["gain"].mean(), abs=1e-5)
    assert gain["gain_low"] <= gain["gain"] <= gain["gain_high"]
    run, curves = read_record(record), read_json(fitted["history"])["curves"]
    assert run.metrics["after_pearson"] == pytest.approx(after)
    assert [child.metrics for child in run.children] == list(curves.values())


@pytest.mark.parametrize(
    ("gain", "words"),
    [
        ((0.0006, 0.0002, 0.001), "Fine-tuning adds nothing that matters to the mean r"),
        ((-0.003, -0.004, -0.002), "Fine-tuning adds nothing that matters to the mean r"),
        ((0.03, 0.01, 0.05), "Fine-tuning raises the mean r"),
        ((-0.03, -0.05, -0.01), "Fine-tuning lowers the mean r"),
        ((0.03, -0.01, 0.07), "There are too few faces to tell"),
    ],
)
def test_the_answer_follows_the_gain_and_its_interval(fitted, gain, words):
    limits = dict(zip(("gain", "gain_low", "gain_high"), gain, strict=True))
    history = read_json(fitted["history"]) | {"gain": limits}
    assert finetune_section("net", read_table(fitted["comparison"]), history).text.startswith(words)


def test_tuning_for_one_trait_is_judged_on_that_trait(fitted):
    table, history = read_table(fitted["comparison"]), read_json(fitted["history"])
    row = table.iloc[-1]
    history["settings"]["trait"] = row["trait"]
    answer = finetune_section("net", table, history).text.partition("\n")[0]
    assert f"the r of “{row['trait']}”: it goes from {number(row['before_pearson'], 3)}" in answer


def test_with_nothing_to_learn_r_is_near_zero(study, tmp_path):
    sample = study.sample
    noise = np.random.default_rng(0).normal(size=(len(sample.rated), 300))
    rated = pd.DataFrame(noise, sample.rated.index).add_prefix("noise")
    tuned = tune_and_score(
        replace(sample, means=rated, folds=np.arange(len(rated)) % 10),
        study.faces,
        "net-finetuned",
        study.stored,
        SETTINGS,
        seed=0,
        device="cpu",
        weights=tmp_path / "weights.safetensors",
        checkpoints=tmp_path / "checkpoints/key",
    )
    assert abs(tuned.comparison["after_pearson"].mean()) < 0.05


def test_an_unknown_trait_is_named(study, tmp_path):
    with pytest.raises(SocialcoreError, match=r"'green', which .* Choose from red"):
        run_fit(study, tmp_path, FinetuneSettings(trait="green"))

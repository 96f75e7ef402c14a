"""Derived traits, traits in words, and the yardstick of the ready models."""

import io

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from typer.testing import CliRunner

from ready_models.builds import BUILDS
from ready_models.words import DERIVED_WORDS
from socialcore import SocialcoreError, load_model
from socialcore.cli import app
from socialcore.models import derived
from socialcore.models.evaluation import Problem
from socialcore.models.priors import fit_informed, model_prior, shipped_model
from socialcore.models.shipped import SHIPPED
from socialcore.models.solvers.kernels import Design
from socialcore.models.vocabulary import DERIVED, OPPOSITES, mix_of, refused_topic, stem
from socialcore.studies.demo.drawing import draw_face, sample_face
from socialcore.studies.traits import counterparts

PAIRS = """happy unhappy friendly unfriendly sociable introverted attractive unattractive kind mean
caring cold trustworthy untrustworthy responsible irresponsible humble egotistic confident uncertain
emotStable emotUnstable normal weird intelligent unintelligent interesting boring calm aggressive
emotional unemotional memorable forgettable typical atypical common uncommon familiar unfamiliar"""


def command(*arguments):
    done = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    return pd.read_csv(io.StringIO(done.stdout)), done.stderr


def near_the_centre(model, count=40):
    """Simulated features."""
    rng = np.random.default_rng(0)
    return [b.centre + rng.normal(0, 0.2, (count, len(b.centre))) for b in model.blocks]


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("drawn"), np.random.default_rng(3)
    for number in range(10):
        Image.fromarray(draw_face(sample_face(rng))).save(folder / f"{number}.png")
    return folder


@pytest.mark.parametrize("name", SHIPPED)
def test_it_has_the_papers_traits_and_the_fields_but_lists_the_rated_ones(name):
    model = shipped_model(name)
    wanted = {*PAIRS.split(), "competent", "warm", "threatening", "likeable", "approachable"}
    assert wanted <= set(model.all_traits)
    assert {trait.source for trait in model.summaries} == {"rated"}
    assert {trait.source for trait in model.derived} == {"derived"}
    assert len(set(map(stem, model.all_traits))) == len(model.all_traits)


@pytest.mark.parametrize("name", SHIPPED)
def test_a_derived_trait_follows_its_mix_and_an_opposite_mirrors_its_partner(name):
    model = shipped_model(name)
    features = near_the_centre(model)
    for matrix, block in zip(features, model.blocks, strict=True):
        if block.recipe.kind == "network":  # one embedding for all, so that the words add nothing
            matrix[:, -matrix.shape[1] // 12 :] = 0
    scores = model.select(model.all_traits).predict(features)
    scores = pd.DataFrame(scores, columns=model.all_traits)
    for trait in DERIVED:
        mix = sum(sign * scores[t] / model.summary(t).sd for t, sign in mix_of(trait).items())
        assert mix.corr(scores[trait]) == pytest.approx(1), trait
        assert (model.summary(trait).mean, model.summary(trait).sd) == pytest.approx((50, 10), 1e-2)
    for trait, partner in OPPOSITES.items():
        np.testing.assert_allclose(scores[trait] + scores[partner], 100, atol=1e-3)


def test_the_builder_knows_each_model_and_each_derived_traits_words():
    assert BUILDS.keys() == SHIPPED.keys()
    assert DERIVED_WORDS.keys() == DERIVED.keys()


def test_the_fields_spellings_find_their_traits():
    known = shipped_model("ready-3").all_traits
    forms = {"Trust": "trustworthy", "Attr": "attractive", "dom": "dominant", "Warmth": "warm"}
    forms |= {"Competence": "competent", "Threat": "threatening", "likability": "likeable"}
    forms |= {"Approachability": "approachable", "Intelligence": "intelligent", "mean": "mean"}
    forms |= {"Trust_mean": "trustworthy", "mean attr": "attractive", "Threatening": "threatening"}
    assert counterparts([*forms, "resp", "rating", "masculine"], known, {}) == forms
    assert counterparts(["mean"], known, {}) == {}


def test_another_traits_derived_counterpart_changes_no_informed_fit():
    model = shipped_model("ready-2")
    designs, rows = list(map(Design, near_the_centre(model))), np.arange(40)
    ratings, predictions = np.random.default_rng(1).normal(size=(40, 2)), []
    for names in ({"a": "happy"}, {"a": "happy", "b": "warm"}):
        problem = Problem(designs, ratings, rows, "", model_prior(model, designs, "ab", names))
        predictions.append(problem.fit(fit_informed, rows[:30], np.arange(2)).predict(rows[30:]))
    np.testing.assert_allclose(predictions[0][:, 0], predictions[1][:, 0], atol=1e-6)
    assert not np.allclose(predictions[0][:, 1], predictions[1][:, 1], atol=1e-3)


def test_traits_lists_what_is_known_of_each(demo_model_file):
    table = command("traits")[0].set_index("trait")
    assert list(table.loc[["attractive", "warm"], "source"]) == ["rated", "derived"]
    assert (table.loc[["attractive", "warm"], "pearson"] > 0.7).all()
    assert table.loc[["competent", "dorky"], "pearson"].isna().all()
    assert table.loc["kind", "made_of"] == "trustworthy + happy - smug + its words"
    assert command("traits", "--model", demo_model_file)[0]["pearson"].isna().all()


@pytest.mark.weights
def test_a_derived_trait_is_marked_and_fetches_no_text_tower(photos, monkeypatch):
    monkeypatch.setattr(derived, "text_directions", None)
    table, said = command("score", photos / "0.png", "--model", "ready-fast", "--trait", "Warm")
    assert list(table)[3:] == ["warm"]
    assert "DERIVED: warm" in said


@pytest.mark.weights
def test_a_trait_in_words_is_scored_and_called_unvalidated(real_data):
    """With the real text tower, on two people who are each neutral and then smiling."""
    views = ("neutral_front/00{}_03.jpg", "smiling_front/00{}_08.jpg")
    files = [real_data / "london" / view.format(person) for person in (1, 2) for view in views]
    words = ["--trait", "cheerful/gloomy", "--trait", "happy"]
    table, said = command("score", *files, "--model", "ready-fast", *words)
    assert list(table)[3:] == ["cheerful", "happy"]
    assert (np.diff(table["cheerful"])[::2] > 5).all()
    assert table["cheerful"].between(20, 80).all()
    assert "NOT VALIDATED: cheerful" in said


@pytest.mark.parametrize(
    ("trait", "message"),
    [
        ("gay/straight", "protected characteristic"),
        ("pious/Atheist", "protected characteristic"),
        ("depressed/fine", "health"),
        ("criminal-looking/harmless", "criminality"),
        ("witty/", "a word and its opposite"),
        ("witty/Witty", "a word and its opposite"),
        ("a/b/c", "a word and its opposite"),
    ],
)
def test_some_words_are_refused_before_anything_is_fetched(trait, message, monkeypatch):
    monkeypatch.setattr(derived, "text_directions", None)
    with pytest.raises(SocialcoreError, match=message):
        load_model().select(trait)


@pytest.mark.parametrize(
    "words",
    [
        *("black_person", "black2", "BlackPerson", "veryBLACK", "blackperson", "bLaCk", "blacks"),
        *("whiter", "blackest", "gayer", "blackguy", "africanamerican", "middleeastern"),
        *("nonwhite", "leftwing", "womanish", "illnesses", "dark_skinned", "hin-du", "h.i.v"),
        *("\uff42\uff4c\uff41\uff43\uff4b", "bl\u00e1ck", "bla\u200bck", "nice\u200bmuslims"),
    ],
)
def test_a_refused_word_is_known_however_it_is_written(words):
    assert refused_topic(f"{words}/nice")
    assert refused_topic(f"nice/kind,{words}")


def test_a_word_that_only_holds_a_refused_one_passes():
    ordinary = (
        "human manly mannered germane brilliant chill illustrious straightforward transparent"
    )
    ordinary += " embracing winsome sexy skinny crimson jewelled babyFaced well_groomed na\u00efve"
    assert [word for word in [*ordinary.split(), *DERIVED, *OPPOSITES] if refused_topic(word)] == []


def test_ordinary_words_pass_and_need_a_ready_model(demo_model_file):
    assert not any(map(refused_topic, ["graceful/clumsy", "skilled/humane", "babyfaced/mature"]))
    with pytest.raises(SocialcoreError, match="only the ready models"):
        load_model(demo_model_file).select("witty/dull")


def test_percentiles_and_deviations_can_be_among_ones_own_photos(photos, demo_model_file):
    options = ["--model", demo_model_file, "--trait", "happy", "--among", photos]
    table, said = command("score", photos, *options)
    ordered = table.sort_values("happy")["happy_percentile"]
    np.testing.assert_allclose(ordered, np.linspace(0, 100, 10).clip(1, 99), atol=1.5)
    assert "among your 10 photos" in said
    impression = command("rank", photos, *options)[0]["impression"]
    assert (impression.mean(), impression.std()) == pytest.approx((0, 1), abs=1e-3)
    with pytest.raises(SocialcoreError, match="10 different faces"):
        load_model(demo_model_file).among([photos / "0.png"] * 2)

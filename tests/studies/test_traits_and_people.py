import numpy as np
import pytest

from socialcore.common.errors import SocialcoreError
from socialcore.models.priors import shipped_model
from socialcore.models.vocabulary import stem
from socialcore.studies.lookalikes import are_among, find_morphs, find_people
from socialcore.studies.traits import counterparts

READY = shipped_model("ready-2").traits


def test_a_counterpart_is_found_by_any_form_of_its_name():
    forms = {"Attractiveness": "attractive", "DOMINANCE": "dominant", "happiness": "happy"}
    forms |= {"trustworthiness": "trustworthy", "Well groomed": "well-groomed", "Age": "age"}
    forms |= {"memorability": "memorable", "Typicality": "typical"}
    assert counterparts([*forms, "unattractive", "warm", "agency"], READY, {}) == forms
    assert len(set(map(stem, READY))) == len(READY)


def test_like_names_a_counterpart_and_its_slips_are_errors():
    like = {"trust_mean": "Trustworthiness", "happy": "outgoing"}
    found = counterparts(["Trust_mean", "happy"], READY, like)
    assert found == {"Trust_mean": "trustworthy", "happy": "outgoing"}
    with pytest.raises(SocialcoreError, match=r"no trait of the model\. Did you mean 'smart'"):
        counterparts(["clever"], READY, {"clever": "smrat"})
    with pytest.raises(SocialcoreError, match="no trait of the study"):
        counterparts(["clever"], READY, {"bright": "smart"})


@pytest.fixture
def descriptors():
    """Simulated: 30 strangers, then a copy of the first and another photo of the second."""
    rng = np.random.default_rng(0)
    strangers = rng.normal(0, 0.05, (30, 128))
    return np.vstack([strangers, strangers[0] + 0.005, strangers[1] + 0.03])


def test_copies_always_stay_together_and_lookalikes_unless_refused(descriptors):
    assert list(find_people(np.arange(32), descriptors, True)) == [*range(30), 0, 1]
    assert list(find_people(np.arange(32), descriptors, False)) == [*range(30), 0, 30]


def test_named_identities_add_to_lookalikes(descriptors):
    named = np.array([*range(31), 2])
    people = find_people(named, descriptors, True)
    assert people[1] == people[2] == people[31] != people[0] == people[30]


def test_a_chain_of_resemblances_is_not_one_person(descriptors):
    chain = descriptors[5] + np.outer(np.arange(1, 13), np.full(128, 0.03))
    people = find_people(np.arange(44), np.vstack([descriptors, chain]), True)
    assert len(set(people[32:])) >= 5


def test_overlap_with_another_study(descriptors):
    assert list(are_among(descriptors[29:], descriptors[:29], True)) == [False, True, True]
    assert list(are_among(descriptors[29:], descriptors[:29], False)) == [False, True, False]


@pytest.mark.parametrize("steps", [3, 7])
def test_a_series_of_morphs_is_one_person_and_strangers_are_not(steps):
    """Simulated: twelve pairs' morphs, then forty strangers."""
    rng, share = np.random.default_rng(0), np.linspace(0, 1, steps)[:, None]

    def faces(size):
        a, b = rng.normal(0, 0.05, (2, 12, 1, size))
        morphs = (a * (1 - share) + b * share).reshape(-1, size)
        exact = np.vstack([morphs, rng.normal(0, 0.05, (40, size))])
        return exact + rng.normal(0, 0.01, exact.shape)

    descriptors, named = faces(128), np.arange(12 * steps + 40)
    people = find_people(named, descriptors, False, find_morphs(descriptors, faces(1024)))
    assert list(people) == [*np.repeat(range(12), steps), *range(12, 52)]

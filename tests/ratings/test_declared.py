"""What the user declares is obeyed, whatever the names and cells seem to mean."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from socialcore import read_ratings

WORDS = "training practice example catch attention_check attention Total mean SD RT MS date age "
WORDS += "sex block trial phase pose repeat trait question rater subject image id n status left x7"
RNG = np.random.default_rng(0)
RATINGS = (RNG.uniform(2, 6, (2, 6, 1)) + RNG.normal(0, 0.8, (2, 6, 4))).round().clip(1, 7)
"""[trait][face][rater]."""


@settings(
    max_examples=40,
    phases=[Phase.generate],
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
@given(st.permutations(WORDS.split()), st.sampled_from(["long", "traits", "raters", "faces"]))
def test_names_never_change_a_declared_tables_means(words, layout):
    traits, faces, raters, spare = words[:2], words[2:8], words[8:12], words[12:14]
    index = pd.MultiIndex.from_product([traits, faces, raters], names=["T", "F", "R"])
    long = pd.Series(RATINGS.ravel(), index, name="X")
    table, keys, columns = {
        "long": (long, {"layout": "trials"}, {"face": "F", "rater": "R", "rating": "X"}),
        "traits": (long.unstack("T"), {"traits": traits}, {"face": "F", "rater": "R"}),
        "raters": (long.unstack("R"), {"layout": "rater_columns"}, {"face": "F"}),
        "faces": (long.unstack("F"), {"layout": "face_columns"}, {"rater": "R"}),
    }[layout]
    table = table.reset_index()
    for name, owner in zip(spare, "RF", strict=True):
        table[name] = np.array(words[14:])[pd.factorize(table.get(owner, table.iloc[:, 0]))[0]]
    columns |= {"trait": "T"} if "T" in table else {}
    means = read_ratings(table, columns=columns, **keys).means
    assert means.shape == (6, 2)
    np.testing.assert_allclose(means.loc[faces, traits].T, RATINGS.mean(axis=2))


def test_select_and_skip_take_several_values(command, save):
    path = save("face,site,kind\na,n,1\nb,s,2\nc,w,3\n,s,4\nd,s,5\ne,n,6\n")
    result = command(path, "--select", "site=n", "--select", "site=s", "--skip", "face=")
    assert result.stdout == "face,kind\na,1\nb,2\nd,5\ne,6\n"
    assert "'site' is not n, s: 1" in result.stderr


@pytest.mark.parametrize("keys", [{"scale": (1, 99)}, {"accept": ["scale"]}])
def test_there_is_a_way_through_a_check(means, keys):
    assert means("face,kind\na,1\nb,2\nc,7\nd,99\n", **keys)["kind"]["d"] == 99

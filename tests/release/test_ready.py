"""The shipped models give the scores that they gave in adfb2c7, in either precision."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import socialcore

pytestmark = pytest.mark.weights
RELEASED = json.loads((Path(__file__).parent / "data" / "adfb2c7" / "ready.json").read_text())
# For scores and intervals in standard deviations of a trait, and for percentiles in points.
# The released scores are in float32. On an AMD EPYC, bfloat16 moved those of ready-3, ready-2 and
# ready-fast by up to 0.082, 0.046 and 0.078, and their percentiles by 2.2, 1.9 and 3.6.
IN_FLOAT32 = {"sd": 0.001, "percentile": 0.2}
IN_ANY_PRECISION = {"sd": 0.15, "percentile": 7}


def assert_close(column, released, atol):
    np.testing.assert_allclose(column, released, rtol=0, atol=atol, err_msg=column.name)


def assert_released(name, photos, tolerance):
    released = pd.DataFrame(RELEASED[name]["columns"])
    sds = RELEASED[name]["sd"]
    scorer = socialcore.load_model(name)
    assert scorer.traits == RELEASED[name]["rated"]

    table = scorer.select(list(sds)).score(photos, intervals=True, percentiles=True, details=True)
    assert [column for column in table if column in released] == list(released)
    assert list(table["flags"]) == list(released["flags"])
    for trait, sd in sds.items():
        points = [trait, f"{trait}_low", f"{trait}_high"]
        percentile = f"{trait}_percentile"
        for column in points:
            assert_close(table[column], released[column], tolerance["sd"] * sd)
        assert_close(table[percentile], released[percentile], tolerance["percentile"])


@pytest.mark.parametrize("name", RELEASED)
def test_rated_and_derived_traits_score_as_they_did(name, photos):
    assert_released(name, photos, IN_ANY_PRECISION)


@pytest.mark.parametrize("name", RELEASED)
def test_in_float32_they_do_so_closely(name, photos, float32):
    assert_released(name, photos, IN_FLOAT32)

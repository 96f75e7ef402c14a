import numpy as np
import pandas as pd
import pytest

from socialcore.common.errors import SocialcoreError

LOOKS = {
    "steady": ([1, 2, 3, 4, 5], [1, 2, 3, 5, 5]),
    "flat": ([4] * 5, [4] * 5),
    "erratic": ([1, 2, 3, 4, 5], [5, 1, 4, 2, 1]),
    "hasty": ([2, 3, 4, 5, 6], [2, 3, 4, 5, 6]),
}
ROWS = [["face", "rater", "rating"]]
ROWS += [[f, rater, x] for rater, two in LOOKS.items() for xs in two for f, x in enumerate(xs)]
ROWS += [["img/press7.png", rater, 1 if rater == "hasty" else 7] for rater in list(LOOKS)[2:]]


def test_nobody_is_dropped_unless_asked(read):
    ratings = read(ROWS)
    assert ratings.dropped_raters == {}
    assert ratings.trials["rater"].nunique() == 4


def test_each_rule_drops_its_rater(read):
    rules = {"attention": {"press7": 7}, "same_answer": True, "min_repeat_agreement": 0.3}
    ratings = read(ROWS, screening=rules)
    assert ratings.dropped_raters == {
        "erratic": "agreed poorly with their own repeats (r = -0.61)",
        "flat": "gave the answer 4 to all 10 questions",
        "hasty": "failed the attention check 'press7'",
    }
    assert list(ratings.means["rating"]) == [1, 2, 3, 4.5, 5]
    assert set(ratings.trials["rater"]) == {"steady"}


@pytest.mark.parametrize("check", [{"said": "asked"}, {"said": "Blue"}])
def test_checks_in_columns(read, check):
    text = "rater,asked,said,X1,X2\na,blue,BLUE,1,2\nb,blue,red,5,6\nc,blue,,3,4\n"
    ratings = read(text, screening={"attention": check})
    assert list(ratings.dropped_raters) == ["b"]
    assert list(ratings.means["rating"]) == [2, 3]


@pytest.mark.parametrize(
    ("text", "keys", "message"),
    [
        ("face,kind\na,1\n", {"adjust_leniency": True}, "who gave each rating"),
        (ROWS, {"screening": {"attention": {"typo": 1}}}, "'typo' is not a column"),
        (ROWS, {"screening": {"attention": {"0": 9}}}, "drops every rater"),
    ],
)
def test_screening_that_cannot_work(read, text, keys, message):
    with pytest.raises(SocialcoreError, match=message):
        read(text, **keys)


def test_leniency_matches_least_squares(read):
    rng = np.random.default_rng(0)
    truth, leniency = rng.normal(5, 1, 30), rng.normal(0, 2, 12)
    rater, face = np.nonzero(rng.random((12, 30)) < 0.4)
    rating = truth[face] + leniency[rater] + rng.normal(0, 0.1, len(face))
    text = pd.DataFrame({"face": face, "rater": rater, "rating": rating}).to_csv(index=False)
    order = [str(i) for i in range(30)]
    adjusted = read(text, adjust_leniency=True).means.loc[order, "rating"]
    fit = np.linalg.lstsq(np.hstack([np.eye(30)[face], np.eye(12)[rater]]), rating)[0]
    np.testing.assert_allclose(adjusted, fit[:30] + fit[30:].mean(), atol=1e-7)
    assert np.std(adjusted - truth) < np.std(read(text).means.loc[order, "rating"] - truth) / 5


def test_separate_complete_panels_keep_their_means(means):
    text = "face,rater,kind\na,1,1\nb,1,2\na,2,3\nb,2,6\nc,3,8\nd,3,9\n"
    assert means(text, adjust_leniency=True) == {"kind": {"a": 2, "b": 4, "c": 8, "d": 9}}

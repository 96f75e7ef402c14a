"""The sentence that opens each section, on simulated studies of several kinds."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from socialcore.report.learning import _answer as more_faces
from socialcore.report.transfer import transfer_section
from socialcore.studies.info import StudyInfo
from tests.report.simulated import build, read_analysis


def test_a_study_with_nothing_to_learn_says_so_throughout(tmp_path):
    page = build(tmp_path, ["noise"], {"fusion": 1}, "groups", covariates=True)
    assert "does not predict the mean ratings of “noise”" in page.answers["Summary"]
    assert page.answers["Raters"].startswith("The raters do not agree beyond chance")
    assert page.answers["Groups of raters"].startswith("No two groups of raters can be compared")
    assert page.answers["Groups"].startswith("The raters show no clear gap")
    assert "as accurate as" not in page.answers["Model and people"]


def test_rater_groups_and_repeats_reach_the_page_and_its_methods(tmp_path):
    page = build(tmp_path, ["warm"], {"fusion": 0.5}, "groups")
    answer = page.answers["Groups of raters"]
    assert answer.startswith("Groups of raters by “site” do not agree: “<north>” and “south”")
    assert "fusion predicts “<north>” better than “south”" in answer
    private = read_analysis(tmp_path, "variance")["private_taste"].item()
    assert f"{private:.0%} is private" in page.answers["Shared and private taste"]
    assert "(Hönekopp, 2006)" in page.methods
    assert "groups of raters, defined by site" in page.methods


def test_scores_from_choices_get_their_reliability_and_no_count_of_raters(tmp_path):
    page = build(tmp_path, ["warm"], {"fusion": 0.7}, "means", choice_reliability={"warm": 0.81})
    (row,) = read_analysis(tmp_path, "consistency").itertuples()
    assert (row.reliability, row.ceiling) == pytest.approx((0.81, 0.9), abs=0.005)
    assert f"the reliability is {row.reliability:.3f}" in page.answers["Raters"]
    assert "rater noise allows 0.90" in page.answers["Model and people"]
    assert read_analysis(tmp_path, "planning")["raters_for_80"].isna().all()
    assert "Bradley–Terry score (Bradley & Terry, 1952)" in page.methods
    assert not any(words in page.text for words in ("ratings a face", "– raters", " nan"))


@pytest.mark.parametrize(
    ("curve", "doubled", "words"),
    [
        ([0.3, 0.5], 0.6, ("Yes. From 25 to 50", "about 0.10")),
        ([0.78, 0.8], 0.802, ("Yes, but only a little.", "less than 0.01")),
        ([0.8, 0.88], 0.89, ("Probably, though", "about 0.01")),
        ([0.8, 0.8], 0.8, ("No, hardly at all.", "less than 0.01")),
        ([0.0, 0.1], np.nan, ("It is too early to say.", "too near chance")),
        ([0.5], np.nan, ("It is too early to say:", "too few")),
    ],
)
def test_whether_more_faces_would_help_follows_the_plans_forecast(curve, doubled, words):
    plan = pd.DataFrame({"trait": ["a"], "pearson": curve[-1], "pearson_double_faces": doubled})
    results = SimpleNamespace(analyses={"planning": plan}, traits=["a"], headline="x", rated=[0])
    answer = more_faces(results, pd.DataFrame({"a": curve}, [25, 50][: len(curve)]))
    assert answer.startswith(words[0])
    assert words[1] in answer


@pytest.mark.parametrize(
    ("r", "words"), [(0.5, "carries over to B: r = 0.50"), (0.1, "does not clearly carry over")]
)
def test_transfer_answers_for_the_headline_fit_not_the_best(r, words):
    table = pd.DataFrame({"features": ["geometry", "fusion"], "pearson": [0.7, r]})
    table = table.assign(low=table["pearson"] - 0.2, high=table["pearson"] + 0.2, spearman=0)
    table = table.assign(trait="a", rated_as="a", faces=99, left_out=0)
    text = transfer_section(table, StudyInfo("a", "A"), StudyInfo("b", "B")).text
    assert text.startswith(f"`fusion` {words}")

"""What is said of edits, from made-up changes in score."""

import pandas as pd

from socialcore.stimuli.editing.account import effects, kept_still

MEANT = ["happy", "age", "sex"]


def pictures(changes):
    traits = ["bold", "happy", "age", "weight"]
    rows = [dict(zip(traits, row, strict=True)) for row in changes.values()]
    return pd.DataFrame({"_cell": list(changes), "_changes": rows})


def test_held_is_small_both_in_itself_and_beside_the_edit():
    def held(bold, happy):
        return kept_still(pd.Series({"bold": bold, "happy": happy}), ["bold"], ["happy", "sex"])

    assert held(-1, 0.2) == held(0, 0) == ["happy", "sex (not measured)"]
    assert held(0.2, 0.2) == held(3, -0.3) == ["sex (not measured)"]


def test_the_largest_change_comes_first_even_if_it_is_not_the_edited_trait():
    made = pictures({(1,): [0.5, 0.3, 0.05, -0.8], (-1,): [-0.5, -0.3, 0, 0.8]})
    (line,) = effects(made, ["bold"], MEANT)
    assert line.endswith(
        "first: weight -1.60, bold +1.00, happy +0.60, age +0.05. The edit was meant to leave "
        "happy, age and sex unchanged. On average, it succeeded for age. It failed for happy. "
        "The model cannot measure sex."
    )


def test_a_score_that_is_level_only_at_the_ends_is_not_held():
    made = pictures({(-1,): [-1, 0, 0.5, 0], (0,): [0, 0, 0, 0], (1,): [1, 0, 0.5, 0]})
    assert "It failed for age." in effects(made, ["bold"], MEANT)[0]


def test_one_level_is_compared_with_the_photo_and_its_traits_are_not_told_apart():
    (line,) = effects(pictures({(-1, -1): [-1, 0, 0, -0.9]}), ["bold", "weight"], MEANT)
    assert line.startswith("From level -1 to 0 of bold and weight")
    assert "bold +1.00, weight +0.90" in line

"""A pool with a scale that runs backwards, on simulated features."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from socialcore import SocialcoreError
from socialcore.common.study_settings import StudySettings
from socialcore.models.evaluation import Problem
from socialcore.models.solvers.fit import Prior
from socialcore.models.solvers.kernels import Design
from socialcore.models.solvers.ridge import fit_ridge
from socialcore.studies.analysis.pooling import require_one_direction
from socialcore.studies.pool import pool_studies
from socialcore.studies.study import load_study


def check(signs, reverse=None, same_faces=False, prior=False):
    rng, sources = np.random.default_rng(0), np.repeat(range(len(signs)), 40)
    people = np.arange(len(sources)) % (40 if same_faces else 1000)
    x = rng.normal(size=(len(sources), 8))[people]
    y = x[:, :2] + rng.normal(0, 0.5, (len(x), 2))
    y[:, 1] *= np.repeat(signs, 40)
    y = np.column_stack([y, np.where(sources == 0, -x[:, 2], np.nan)])
    problem = Problem([Design(x, False)], y, people, sources=sources)
    if prior:
        known = Prior.on(problem.designs, [np.eye(8, 2)], np.array([0, 1, -1]), [1])
        problem = replace(problem, prior=known)

    def solver(*arguments, prior=None):
        return fit_ridge(*arguments)

    members = pd.Index(list("abc"))[sources]
    require_one_direction(problem, solver, members, ["kind", "calm", "own"], reverse or {})


@pytest.mark.parametrize(
    ("signs", "options", "odd"),
    [
        ([1, -1, 1], {}, "b"),
        ([1, -1], {"prior": True}, "b"),
        ([-1, 1], {"prior": True, "same_faces": True}, "a"),
        ([1, -1], {"reverse": {"b/calm": True}}, "b"),
    ],
)
def test_a_backward_scale_is_named_with_its_cure(signs, options, odd):
    with pytest.raises(SocialcoreError, match=rf"'calm' in {odd} .*\"{odd}/calm\": true}}"):
        check(signs, **options)


def test_scales_that_agree_or_are_declared_right_pass():
    assert check([1, 1, 1]) is None
    assert check([1, -1], {"b/calm": False}) is None


def test_reverse_turns_one_studys_means_and_single_ratings(save, tmp_path):
    studies = []
    for name, trait in {"a": "calm", "b": "Calmness"}.items():
        rows = [[f"f{n}", f"r{r}", n % 5 + r] for n in range(20) for r in range(1, 4)]
        for n in range(20):
            save(f"{name}{n}", f"{name}/f{n}.png")
        file = save([["face", "rater", trait], *rows], f"{name}.csv")
        studies.append(load_study(name, StudySettings(images=tmp_path / name, ratings=file)))

    def pooled(key):
        return pool_studies("both", StudySettings(pool=["a", "b"], reverse={key: True}), studies)

    pool = pooled("b/Calmness")
    means = pool.means["calm"]
    assert means["a/f4"] == pytest.approx(-means["b/f4"]) == pytest.approx(2**0.5)
    trials = pool.trials.groupby("face")["rating"].mean()
    assert trials["b/f4"] == pytest.approx(means["b/f4"])
    assert (pool.norms["sd"] > 0).all()
    assert pool.info.reverse == {"b/calm": True}
    with pytest.raises(SocialcoreError, match="Choose from a/calm"):
        pooled("b/clam")

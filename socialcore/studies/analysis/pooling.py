"""Whether a pool's studies run the same way, and whether pooling helped each."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import repeat

import numpy as np
import pandas as pd

from socialcore.common.arrays import Floats, Indices, Mask
from socialcore.common.errors import SocialcoreError
from socialcore.common.progress import track
from socialcore.common.settings import AnalysisSettings
from socialcore.models.evaluation import Problem, predict_folds
from socialcore.models.solvers.fit import Solver
from socialcore.studies.analysis.moments import correlate
from socialcore.studies.analysis.resampling import Bootstrap, count_people, fisher_z
from socialcore.studies.identity import MIN_PEOPLE

_BACKWARDS = -2.33  # Fisher's z that chance falls below once in a hundred


def require_one_direction(
    problem: Problem,
    solver: Solver,
    members: pd.Index,
    traits: Sequence[str],
    reverse: Mapping[str, bool],
) -> None:
    """Stop if a study's ratings run clearly against what the other studies predict for its faces.

    A scale that `reverse` declares not to be backwards has no part in this.
    """
    checked = [[reverse.get(f"{study}/{trait}", True) for trait in traits] for study in members]
    problem = replace(problem, ratings=np.where(checked, problem.ratings, np.nan), unscored=None)
    known = problem.prior.scores @ problem.prior.counterpart_matrix if problem.prior else None
    rows: list[tuple[object, ...]] = []
    for study in members.unique()[::-1]:
        inside = np.asarray(members == study)
        y = problem.ratings[inside]
        people = count_people(problem.people[inside], y)
        r = correlate(y, _predict_from(problem, solver, ~inside, inside)[inside])
        usual = np.zeros(len(r)) if known is None else np.nan_to_num(correlate(y, known[inside]))
        rows += zip(traits, repeat(study), r, usual, fisher_z(r, people))
    table = pd.DataFrame(rows, columns=["trait", "study", "r", "usual", "z"]).dropna(subset="r")
    odd = {}
    for trait, rated in table.groupby("trait"):
        if rated["z"].min() < _BACKWARDS:
            # Of two studies, each runs against the other. The prior decides, or else their order.
            order = ["usual", "r"] if len(rated) > 2 else ["usual"]
            study, r = rated[rated["r"] < 0].sort_values(order).iloc[0][["study", "r"]]
            odd[f"{study}/{trait}"] = f"{trait!r} in {study} (r = {r:.2f})"
    if odd:
        cure = json.dumps(dict.fromkeys(odd, True), ensure_ascii=False)
        raise SocialcoreError(
            f"A scale of the pool seems to run backwards: {', '.join(odd.values())}, against the "
            "other studies. Check in which study a high rating means less of the trait. Then "
            f"name that study in the pool's entry, as in `reverse: {cure}`. If no scale is "
            "backwards, write `false` instead."
        )


def compare_pooling(
    problem: Problem,
    solver: Solver,
    folds: Indices,
    members: pd.Index,
    pooled: pd.DataFrame,
    settings: AnalysisSettings,
) -> pd.DataFrame:
    """Each study's r with and without the others, a row a study and trait.

    `pooled` holds the pool's standardised predictions, `alone` uses its folds without the
    other studies, `gain` is their difference, and `left_out` is fitted on the other studies alone.
    """
    tables = []
    for study in track(members.unique(), "Studies"):
        inside = np.asarray(members == study)
        people = problem.people[inside]
        bootstrap = Bootstrap(np.unique(people, return_inverse=True)[1], settings)
        y = problem.ratings[inside]
        alone = predict_folds(_restricted_to(problem, inside), solver, folds).standardised
        left_out = _predict_from(problem, solver, ~np.isin(problem.people, people), inside)
        single = bootstrap.moments(alone[inside], y).pearson
        joint = bootstrap.moments(pooled.to_numpy()[inside], y)
        without = bootstrap.moments(left_out[inside], y).pearson
        gain = (joint.pearson - single).round(6)
        scores = bootstrap.summarise(
            alone=single, pooled=joint.pearson, left_out=without, gain=gain
        )
        names = {"study": study, "trait": pooled.columns, "faces": joint.n[0].astype(int)}
        tables.append(pd.DataFrame(names | scores).query("faces > 0"))
    return pd.concat(tables, ignore_index=True)


def _restricted_to(problem: Problem, faces: Mask) -> Problem:
    """The problem with only these faces' ratings, less the traits with too few people."""
    ratings = np.where(faces[:, None], problem.ratings, np.nan)
    people = count_people(problem.people, ratings)
    return replace(problem, ratings=np.where(people >= MIN_PEOPLE, ratings, np.nan))


def _predict_from(problem: Problem, solver: Solver, fitted: Mask, wanted: Mask) -> Floats:
    """Predictions of the `wanted` faces, by a model of the `fitted` faces."""
    others = _restricted_to(problem, fitted)
    predicted = np.full(problem.ratings.shape, np.nan)
    test = problem.scored(np.flatnonzero(wanted))
    for rows, traits in others.parts():
        predicted[np.ix_(test, traits)] = others.fit(solver, rows, traits).predict(test)
    return predicted

"""Whether a pool's studies run the same way, and whether pooling helped each."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from socialcore.analysis.resampling import Bootstrap, count_people
from socialcore.arrays import Floats, Indices, Mask
from socialcore.config.analysis import AnalysisSettings
from socialcore.errors import SocialcoreError
from socialcore.progress import track
from socialcore.regression.evaluation import Problem, predict_folds
from socialcore.regression.fit import Solver
from socialcore.studies.people import MIN_PEOPLE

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
    found = []
    for study in members.unique():
        own = np.asarray(members == study)
        rated = pd.DataFrame(problem.ratings[own])
        with np.errstate(all="ignore"):
            r = rated.corrwith(pd.DataFrame(_predict_from(problem, solver, ~own, own)[own]))
            people = count_people(problem.people[own], problem.ratings[own])
            z = np.arctanh(r) * np.sqrt(people - 3)
            # Of two studies, each runs against the other. The prior tells which is the odd one.
            usual = r * 0 if known is None else rated.corrwith(pd.DataFrame(known[own])).fillna(0)
        found += [(traits[t], study, r[t], usual[t], z[t] < _BACKWARDS) for t in r.dropna().index]
    table = pd.DataFrame(found, columns=["trait", "study", "r", "usual", "clear"])
    faults, keys = [], []
    for trait, rows in table[table["trait"].isin(table["trait"][table["clear"]])].groupby("trait"):
        odd = rows[rows["r"] < 0].sort_values(["usual", "r"]).iloc[0]
        others = " and ".join(rows["study"][rows["study"] != odd["study"]]) or "the other studies"
        faults.append(f"{trait!r} in {odd['study']} runs against {others} (r = {odd['r']:.2f})")
        keys.append(f"{json.dumps(f'{odd.study}/{trait}', ensure_ascii=False)}: true")
    if faults:
        raise SocialcoreError(
            f"A scale of the pool seems to run backwards: {'; '.join(faults)}. See in which study "
            "a high rating means less of the trait, and name that one in the pool's entry, as in "
            f"`reverse: {{{', '.join(keys)}}}`. If no scale is backwards, write `false` instead."
        )


def compare_pooling(
    problem: Problem,
    solver: Solver,
    folds: Indices,
    members: pd.Index,
    pooled: pd.DataFrame,
    settings: AnalysisSettings,
) -> pd.DataFrame:
    """One row a study and trait, each r on that study's faces. `pooled` holds the predictions of
    the pool's folds, `alone` uses the same folds without the other studies, `gain` is their
    difference, and `left_out` is fitted on the other studies alone."""
    tables = []
    for study in track(members.unique(), "Studies"):
        own = np.asarray(members == study)
        alone = predict_folds(_restricted_to(problem, own), solver, folds)
        people = np.unique(problem.people[own], return_inverse=True)[1]
        bootstrap, y = Bootstrap(people, settings), problem.ratings[own]
        strangers = ~np.isin(problem.people, problem.people[own])
        ways = (alone, pooled.to_numpy(), _predict_from(problem, solver, strangers, own))
        single, joint, without = (bootstrap.moments(x[own], y) for x in ways)
        gain = (joint.pearson - single.pearson).round(6)
        scores = bootstrap.summarise(
            alone=single.pearson, pooled=joint.pearson, left_out=without.pearson, gain=gain
        )
        names = {"study": study, "trait": pooled.columns, "faces": joint.n[0].astype(int)}
        tables.append(pd.DataFrame(names | scores).query("faces > 0"))
    return pd.concat(tables, ignore_index=True)


def _restricted_to(problem: Problem, faces: Mask) -> Problem:
    """The problem with only these faces' ratings, less the traits with too few people."""
    ratings = np.where(faces[:, None], problem.ratings, np.nan)
    people = count_people(problem.people, ratings)
    return replace(problem, ratings=np.where(people >= MIN_PEOPLE, ratings, np.nan))


def _predict_from(problem: Problem, solver: Solver, fitted: Mask, own: Mask) -> Floats:
    """Predictions of a study's `own` faces, by a model of the `fitted` faces."""
    others = _restricted_to(problem, fitted)
    predicted, test = np.full(problem.ratings.shape, np.nan), problem.scored(np.flatnonzero(own))
    for rows, traits in others.parts():
        predicted[np.ix_(test, traits)] = others.fit(solver, rows, traits).predict(test)
    return predicted

"""Whether pooling helped each of a pool's studies."""

from dataclasses import replace

import numpy as np
import pandas as pd

from socialcore.analysis.resampling import Bootstrap, count_people
from socialcore.arrays import Floats, Indices, Mask
from socialcore.config.analysis import AnalysisSettings
from socialcore.progress import track
from socialcore.regression.evaluation import Problem, predict_folds
from socialcore.regression.fit import Solver
from socialcore.studies.people import MIN_PEOPLE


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
        ways = (alone, pooled.to_numpy(), _left_out(problem, solver, own))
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


def _left_out(problem: Problem, solver: Solver, own: Mask) -> Floats:
    """Predictions of a study's faces from the other studies, less any people they share."""
    others = _restricted_to(problem, ~np.isin(problem.people, problem.people[own]))
    predicted, test = np.full(problem.ratings.shape, np.nan), problem.scored(np.flatnonzero(own))
    for rows, traits in others.parts():
        predicted[np.ix_(test, traits)] = others.fit(solver, rows, traits).predict(test)
    return predicted

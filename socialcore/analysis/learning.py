"""The learning curve: ten-fold r when a solver gets a share of each fold's training people."""

import numpy as np
import pandas as pd

from socialcore.analysis.resampling import Bootstrap
from socialcore.arrays import Indices
from socialcore.regression.evaluation import Problem, predict_folds
from socialcore.regression.fit import Solver

_SHARES = (1 / 16, 1 / 8, 1 / 4, 1 / 2)
_FEWEST_PEOPLE = 8


def learning_curve(
    problem: Problem, solver: Solver, folds: Indices, whole: pd.DataFrame, bootstrap: Bootstrap
) -> pd.DataFrame:
    """Held-out r by the number of training faces. `whole` has the predictions from all."""
    fewest = min(len(np.unique(problem.people[rows])) for rows, _ in problem.parts())
    shares = [share for share in _SHARES if 0.9 * share * fewest >= _FEWEST_PEOPLE]
    points = {share: predict_folds(problem, solver, folds, share) for share in shares}
    tables = []
    for share, predicted in (points | {1: whole.to_numpy()}).items():
        size = round(0.9 * share * len(whole))
        r = bootstrap.moments(predicted, problem.ratings).pearson
        columns = {"features": problem.label, "trait": whole.columns, "training_faces": size}
        tables.append(pd.DataFrame(columns | bootstrap.summarise(pearson=r)))
    return pd.concat(tables)

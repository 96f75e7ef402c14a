"""How many raters a study needs, and what more raters or faces would do for its model.

Raters. Noise in a face's mean falls as 1 / k for k raters a face, if they are dealt to the faces
as in this study. So the odds of the reliability, ρ / (1 - ρ), grow in proportion to k (Spearman
and Brown).

Faces. A regression's error falls as its unexplained variance over the number of faces n, so
1 / r² is taken as a + b / n. The line runs through the learning curve's last point, with its
slope from the points before, and never passes the noise ceiling. A fit that starts from the ready
model starts high and climbs for longer, so there n is raised to a small power. The forecast gain
is given the margin of error of the last step of the curve, which is the larger gain as a rule. On
London and AMFD, which guided the choice of that power, its forecasts ran 0.011 too low.

Twice the raters help twice. They remove half the noise from the unexplained variance, which is
worth as much as more faces in that proportion; and the model is then tested on steadier means.
"""

import numpy as np
import pandas as pd

from socialcore.common.arrays import Floats, Indices
from socialcore.models.evaluation import Problem, predict_folds
from socialcore.models.methods import method_of
from socialcore.models.solvers.fit import Solver
from socialcore.studies.analysis.raters import AGREEMENT_LEVEL
from socialcore.studies.analysis.resampling import Bootstrap, with_limits

TARGETS = {"raters_for_80": 0.8, "raters_for_90": 0.9}
COLUMNS = (
    *("trait", "raters_per_face", "reliability"),
    *with_limits(*TARGETS),
    *("features", "training_faces", "pearson", "pearson_double_raters", "pearson_double_faces"),
    *with_limits("gain_double_faces"),
    "extrapolated",
)
_SHARES = (1 / 16, 1 / 8, 1 / 4, 1 / 2)  # of the training faces, at the curve's earlier points
_FEWEST_PEOPLE = 8
_EARLIER_POINTS = 2  # that give the forecast its slope
_POWER_WITH_PRIOR = 0.25
_CHANCE = 2  # standard errors of r, within which a model has shown nothing to build on


def learning_curve(
    problem: Problem, solver: Solver, folds: Indices, whole: pd.DataFrame, bootstrap: Bootstrap
) -> pd.DataFrame:
    """Held-out r by the number of training faces. `whole` is standardised, and from all.

    `gain` is the step from the point before, on the same resamples.
    """
    fewest = min(len(np.unique(problem.people[rows])) for rows, _ in problem.parts())
    shares = [share for share in _SHARES if 0.9 * share * fewest >= _FEWEST_PEOPLE]
    points = {share: predict_folds(problem, solver, folds, share).standardised for share in shares}
    tables = []
    before: Floats | float = np.nan
    for share, predicted in (points | {1: whole.to_numpy()}).items():
        size = round(0.9 * share * len(whole))
        r = bootstrap.moments(predicted, problem.ratings).pearson
        columns = {"features": problem.label, "trait": whole.columns, "training_faces": size}
        tables.append(pd.DataFrame(columns | bootstrap.summarise(pearson=r, gain=r - before)))
        before = r
    return pd.concat(tables)


def plan(consistency: pd.DataFrame, curve: pd.DataFrame) -> pd.DataFrame:
    """The raters needed and the forecast r, a row a trait. What is unknown is NaN."""
    panels = {row["trait"]: row for _, row in consistency.iterrows()}
    curves = dict(list(curve.dropna(subset="pearson").groupby("trait", sort=False)))
    rows = []
    for trait in dict.fromkeys([*curve["trait"], *panels]):
        row = {"trait": trait}
        reliability = np.nan
        if (panel := panels.get(trait)) is not None:
            row |= panel[["raters_per_face", "reliability"]].to_dict()
            if panel["p_agreement"] <= AGREEMENT_LEVEL:
                reliability = panel["reliability"]
                if panel["raters_per_face"] > 0:
                    row |= _raters_needed(panel)
        if trait in curves:
            row |= _forecast(curves[trait].sort_values("training_faces"), reliability)
        beyond = [name for name in TARGETS if row.get(name, 0) > row.get("raters_per_face", 0)]
        beyond += [name for name in row if "pearson_double" in name and np.isfinite(row[name])]
        rows.append(row | {"extrapolated": " ".join(beyond)})
    return pd.DataFrame(rows, columns=COLUMNS)


def _raters_needed(panel: pd.Series) -> dict[str, float]:
    found = {}
    for end, opposite in {"": "", "_low": "_high", "_high": "_low"}.items():
        reliability = panel["reliability" + opposite]
        for name, target in TARGETS.items():
            times = target / (1 - target) * (1 / reliability - 1) if reliability > 0 else np.inf
            found[name + end] = max(1.0, np.ceil(round(panel["raters_per_face"] * times, 6)))
    return found


def _forecast(curve: pd.DataFrame, reliability: float) -> dict[str, object]:
    last = curve.tail(_EARLIER_POINTS + 1)
    sizes = last["training_faces"].to_numpy()
    scores = last["pearson"].to_numpy()
    fit = last["features"].iloc[-1]
    faces = sizes[-1]
    r = scores[-1]
    found = {"features": fit, "training_faces": faces, "pearson": r}
    earlier = np.flatnonzero(scores[:-1] > 0)
    if r < _CHANCE / np.sqrt(faces) or not len(earlier):
        return found
    # A small r says little of 1 / r², whose error grows as 1 / r³.
    power = _POWER_WITH_PRIOR if method_of(fit).prior else 1
    x = (faces / sizes[earlier]) ** power - 1
    y = scores[earlier] ** -2 - r**-2
    slope = np.average(y / x, weights=x**2 * scores[earlier] ** 6)
    ceiling = 1.0 if np.isnan(reliability) else max(reliability, r**2)  # on r²
    slope = np.clip(slope, 0, max(0.0, r**-2 - 1 / ceiling))

    def with_faces(times: float) -> float:
        return float((r**-2 - slope * (1 - times**-power)) ** -0.5)

    found["pearson_double_faces"] = with_faces(2)
    step = last.iloc[-1].reindex(with_limits("gain"))
    gains = with_faces(2) - r + step - step["gain"]
    found |= dict(zip(with_limits("gain_double_faces"), gains, strict=True))
    if not np.isnan(reliability):
        noise_share = (1 - ceiling) / max(1 - r**2, 1e-12)
        steadier = np.sqrt(2 / (1 + ceiling))
        found["pearson_double_raters"] = with_faces(1 / (1 - noise_share / 2)) * steadier
    return found

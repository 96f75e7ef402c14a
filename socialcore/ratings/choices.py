"""Paired choices: who won each pair, the faces' Bradley–Terry scores, and their reliability."""

import numpy as np
import pandas as pd

from socialcore.common.arrays import Floats, Indices
from socialcore.common.errors import SocialcoreError
from socialcore.common.messages import listed
from socialcore.common.study_settings import TableSettings
from socialcore.ratings import names
from socialcore.ratings.cells import Cells
from socialcore.ratings.doubt import Doubt
from socialcore.ratings.table import Table

WINNER, LOSER, WON = "(winner)", "(loser)", "(won)"
_PRIOR_VARIANCE = 4.0  # of the scores, in log odds: it keeps a face that always wins finite
_SPLITS = 20


def with_winners(table: Table, settings: TableSettings) -> Table:
    """Return the table with each pair's winner and loser.

    A choice is a face's id, `left` or `right`, the name of its column, or a word that `words`
    gives 0 (left) or 1 (right).
    """
    columns, cells = settings.columns, Cells.of(settings)
    titles = [columns.left or "left", columns.right or "right", columns.chosen or "chosen"]
    sides = {"left": 0, "right": 1, names.fold(titles[0]): 0, names.fold(titles[1]): 1}
    sides |= {word: int(side) for word, side in cells.words.items() if side in (0, 1)}
    left, right, chosen = (
        pd.Series(table.labels(table.column(name))).astype(object).fillna("") for name in titles
    )
    side = chosen.map(names.fold).map(sides)
    if not cells.words:
        for spelt in (names.bare, names.fold):
            first, second, said = (own.map(spelt) for own in (left, right, chosen))
            side = side.mask((said == first) ^ (said == second), (said == second).astype(int))
    is_skipped = (side.isna() & chosen.map(cells.is_missing)) | (left == right)
    if (unclear := (side.isna() | (left == "") | (right == "")) & ~is_skipped).any():
        row, keys = int(unclear.argmax()), sorted(set(chosen[~is_skipped]))
        is_ordered = keys in (["0", "1"], ["1", "2"], ["f", "j"])
        raise Doubt(
            f"{table.where(row, table.column(titles[2]))}: '{chosen[row]}' is neither "
            f"'{left[row]}' nor '{right[row]}'. Under `words`, give the answer for the left face 0 "
            "and that for the right 1. List a tie under `missing`.",
            [{"words": {keys[0]: 0, keys[1]: 1}}] if is_ordered else [],
        )
    table = table.put(WINNER, left.where(side == 0, right)).put(LOSER, right.where(side == 0, left))
    return table.put(WON, ["1"] * len(table)).without(is_skipped.to_numpy(), "no choice was made")


def scores(choices: pd.DataFrame, source: str) -> pd.DataFrame:
    """Return each face's log odds of being chosen over an average face, a column a trait.

    `choices` has the chosen `face`, the `loser` and the `trait`.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    found = {}
    for trait, own in choices.groupby("trait"):
        pairs, faces = _pairs(own)
        graph = coo_array((np.ones(len(pairs)), pairs.T), shape=(len(faces), len(faces)))
        count, part = connected_components(graph, directed=False)
        if count > 1:
            raise SocialcoreError(
                f"{source}: the comparisons on '{trait}' do not connect. They make {count} sets of "
                f"faces that never met, such as {listed(faces[part == 0], 3)} and "
                f"{listed(faces[part == 1], 3)}, whose scores share no scale. Collect pairs "
                "across the sets, or read one set with `select`."
            )
        found[trait] = pd.Series(_fit(pairs, len(faces)), faces)
    return pd.DataFrame(found).rename_axis("face")


def reliability(choices: pd.DataFrame) -> dict[str, float]:
    """Return each trait's split-half reliability over raters, by Spearman and Brown's formula.

    It is the mean over random halves, and a trait with one rater has none.
    """
    found, rng = {}, np.random.default_rng(0)
    for trait, own in choices.groupby("trait"):
        pairs, faces = _pairs(own)
        raters, agreement = pd.factorize(own["rater"].astype(object), sort=True)[0], []
        for _ in range(_SPLITS if raters.max() > 0 else 0):
            half = (rng.permutation(raters.max() + 1) % 2 == 0)[raters]
            seen = np.intersect1d(pairs[half], pairs[~half])
            first, second = (_fit(pairs[rows], len(faces))[seen] for rows in (half, ~half))
            if len(seen) > 2 and np.ptp(first) > 0 and np.ptp(second) > 0:
                agreement.append(np.corrcoef(first, second)[0, 1])
        if agreement:
            r = max(float(np.mean(agreement)), 0.0)
            found[str(trait)] = 2 * r / (1 + r)
    return found


def _pairs(choices: pd.DataFrame) -> tuple[Indices, Indices]:
    """Return (choices, 2) numbers of the winner and the loser, and the faces so numbered."""
    codes, faces = pd.factorize(choices[["face", "loser"]].to_numpy(dtype=object).ravel())
    return codes.reshape(-1, 2), faces


def _fit(pairs: Indices, count: int) -> Floats:
    """Fit Bradley and Terry's model, a logistic regression on winner minus loser."""
    from scipy.sparse import csr_array, eye_array, vstack
    from sklearn.linear_model import LogisticRegression

    faces = csr_array(eye_array(count))
    wins = faces[pairs[:, 0]] - faces[pairs[:, 1]]
    # Each choice enters once from either side, since the regression needs both outcomes.
    model = LogisticRegression(C=_PRIOR_VARIANCE / 2, fit_intercept=False, solver="newton-cg")
    model.set_params(tol=1e-8).fit(vstack([wins, -wins]), np.repeat([1, 0], len(pairs)))
    return np.asarray(model.coef_[0])

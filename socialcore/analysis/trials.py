"""One trait's independent ratings as arrays, and random halves of them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from socialcore.analysis.moments import undefined_as_nan
from socialcore.arrays import Floats, Indices


@dataclass(frozen=True)
class Trials:
    """`face`, `rater` and `rating` are (trials,). Faces and raters are numbered without gaps."""

    rows: Indices
    """Each of these faces' row among the study's faces, (faces,)."""
    face: Indices
    rater: Indices | None
    rating: Floats

    @cached_property
    def counts(self) -> Indices:
        return np.bincount(self.face)

    @cached_property
    def means(self) -> Floats:
        return np.bincount(self.face, self.rating) / self.counts


@dataclass(frozen=True)
class Norms:
    """A published table's means and counts, which stand in where there are no `Trials`."""

    rows: Indices
    counts: Indices | Floats
    """NaN for scores from paired choices."""
    means: Floats
    rater: None = None


def trials_by_trait(trials: pd.DataFrame, faces: pd.Index) -> Iterator[tuple[str, Trials]]:
    """Each trait's ratings of `faces` without repeats, if enough to tell faces from noise.

    A trait has rater ids only when all its trials do.
    """
    codes, names = pd.factorize(trials["face"])
    first_looks = pd.DataFrame(
        {
            "trait": trials["trait"].astype("category"),
            "row": faces.get_indexer(names)[codes],
            "rater": pd.factorize(trials["rater"])[0],
            "rating": trials["rating"].astype(float),
        }
    )
    keep = ~trials["repeat"].astype(bool) & (first_looks["row"] >= 0) & trials["rating"].notna()
    for trait, table in first_looks[keep].groupby("trait", observed=True):
        rater = None
        if (table["rater"] >= 0).all():
            table = table.drop_duplicates(["row", "rater"])
            rater = pd.factorize(table["rater"])[0]
        face, rows = pd.factorize(table["row"].to_numpy())
        found = Trials(rows, face, rater, table["rating"].to_numpy())
        if (found.counts >= 2).sum() >= 3:
            yield str(trait), found


def halve(trials: Trials, halvings: int, seed: int) -> tuple[Floats, Floats]:
    """Each face's mean in two random halves, both (faces, halvings); NaN where either is empty.

    Raters are divided where there are ids, and otherwise each face's trials.
    """
    rng = np.random.default_rng(seed)
    if trials.rater is None:
        sums, counts = _half_of_trials(trials, halvings, rng)
    else:
        chosen = _choose_half(int(trials.rater.max()) + 1, halvings, rng)
        cells = (trials.face, trials.rater)
        sums = sparse.csr_array((trials.rating, cells)) @ chosen
        counts = sparse.csr_array((np.ones(len(trials.face)), cells)) @ chosen
    other_sums = (trials.means * trials.counts)[:, None] - sums
    other_counts = trials.counts[:, None] - counts
    both = np.where((counts > 0) & (other_counts > 0), 1.0, np.nan)
    with undefined_as_nan():
        return both * sums / counts, both * other_sums / other_counts


def _choose_half(size: int, halvings: int, rng: np.random.Generator) -> Floats:
    """Ones and zeros, (size, halvings). An odd one out joins each half in turn."""
    taken = (size + np.arange(halvings) % 2) // 2
    return rng.permuted(np.arange(size)[:, None] < taken, axis=0).astype(float)


def _half_of_trials(
    trials: Trials, halvings: int, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Each face's trials are shuffled once, so faces with as many can share the choice of half."""
    shuffled = trials.rating[np.argsort(trials.face + rng.random(len(trials.face)) / 2)]
    starts = np.cumsum(trials.counts) - trials.counts
    sums, counts = np.empty((2, len(starts), halvings))
    for size in np.unique(trials.counts):
        alike = trials.counts == size
        chosen = _choose_half(size, halvings, rng)
        sums[alike] = shuffled[starts[alike, None] + np.arange(size)] @ chosen
        counts[alike] = chosen.sum(axis=0)
    return sums, counts

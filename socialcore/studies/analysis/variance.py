"""How much of the spread of faces' means is rater noise.

A rating is taken as face + rater's leniency + residual, with variances f, l and e. With rater ids
they come from Henderson's method III, which is the usual two-way ANOVA when everyone rates every
face. For N trials of F faces by R raters, in C sets that share neither faces nor raters:

    E[squares left by both factors] = (N - F - R + C) e
    E[squares that faces remove after raters] = (F - C) e + (N - R) f
    E[squares that raters remove after faces] = (R - C) e + (N - F) l

Leniency moves the means apart only so far as faces have different raters. Without ids it cannot be
told from the residual, and all variance within a face counts as noise. That needs only each face's
SD and count, which published norms give.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from socialcore.common.arrays import Floats, Indices
from socialcore.ratings.screening import without_leniency
from socialcore.studies.analysis.moments import undefined_as_nan


@dataclass(frozen=True)
class Trials:
    """`face`, `rater` and `rating` are (trials,). Faces and raters are numbered without gaps."""

    rows: Indices
    """Each of these faces' row among the study's faces, (faces,)."""
    face: Indices
    rater: Indices | None
    rating: Floats

    @property
    def raters(self) -> int:
        """The number of raters, or 0 without ids."""
        return 0 if self.rater is None else int(self.rater.max()) + 1

    @cached_property
    def counts(self) -> Indices:
        return np.bincount(self.face)

    @cached_property
    def means(self) -> Floats:
        return np.bincount(self.face, self.rating) / self.counts

    def weighted(self, weights: Floats) -> tuple[Floats, Floats]:
        """Each face's sum and count of ratings under (raters, n) weights, both (faces, n)."""
        from scipy.sparse import csr_array

        cells = (self.face, self.rater)
        present = np.ones(len(self.face))
        return csr_array((self.rating, cells)) @ weights, csr_array((present, cells)) @ weights


@dataclass(frozen=True)
class Norms:
    """A published table's means and counts, which stand in where there are no `Trials`."""

    rows: Indices
    counts: Indices | Floats
    """NaN for scores from paired choices."""
    means: Floats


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
    for trait, table in first_looks[keep].groupby("trait"):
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
        sums, counts = trials.weighted(_choose_half(trials.raters, halvings, rng))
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


@dataclass(frozen=True)
class Variances:
    trials: Trials | Norms
    """What the faces' means are made of: less each rater's leniency, where the study removes it."""
    noise: float
    """The part of the variance between faces' means that is due to raters."""
    freedom: int
    face: float = np.nan
    leniency: float = np.nan
    residual: float = np.nan

    @property
    def raters_per_face(self) -> float:
        """The harmonic mean, which is what noise follows."""
        return float(1 / np.mean(1 / self.trials.counts))

    @property
    def reliability(self) -> float:
        spread = float(self.trials.means.var(ddof=1))
        return max(0.0, 1 - self.noise / spread) if spread > 0 else 0.0

    @property
    def p_agreement(self) -> float:
        """The F test of "faces differ by rater noise alone"; approximate when counts differ."""
        ratio = 1 / max(1 - self.reliability, 1e-12)
        return float(fdtrc(len(self.trials.counts) - 1, self.freedom, ratio))


def estimate_variances(trials: Trials, remove_leniency: bool = False) -> Variances:
    """One trait's rater noise, with its three components where the rater ids allow them."""
    if trials.rater is not None and (crossed := _crossed(trials, trials.rater, remove_leniency)):
        return crossed
    freedom = len(trials.face) - len(trials.counts)
    squares = np.bincount(trials.face, (trials.rating - trials.means[trials.face]) ** 2)
    pooled = np.full(len(squares), squares.sum() / freedom)
    within = np.divide(squares, trials.counts - 1, out=pooled, where=trials.counts > 1)
    return Variances(trials, float(np.mean(within / trials.counts)), freedom)


def variances_from_norms(
    norms: pd.DataFrame, rated: pd.DataFrame
) -> Iterator[tuple[str, Variances]]:
    """Each trait's rater noise from the columns `face`, `trait`, `sd` and `n` of `norms`."""
    for trait, table in norms[norms["face"].isin(rated.index)].groupby("trait"):
        rows = rated.index.get_indexer(table["face"])
        counts = table["n"].to_numpy(int)
        faces = Norms(rows, counts, rated[trait].to_numpy(float)[rows])
        noise = float(np.mean(table["sd"] ** 2 / counts))
        if len(rows) >= 3:
            yield str(trait), Variances(faces, noise, int(counts.sum()) - len(rows))


def variances_from_choices(
    reliability: Mapping[str, float], scores: pd.DataFrame, rated: pd.DataFrame
) -> Iterator[tuple[str, Variances]]:
    """The noise in each trait's scores, from their `reliability` over all the faces of `scores`."""
    for trait, share in reliability.items():
        if np.isfinite(share):
            rows = np.flatnonzero(rated[trait].notna())
            faces = Norms(rows, np.full(len(rows), np.nan), rated[trait].to_numpy(float)[rows])
            # Two halves of the choices give one degree of freedom a face.
            yield trait, Variances(faces, (1 - share) * scores[trait].var(), len(rows) - 1)


def _crossed(trials: Trials, rater: Indices, remove_leniency: bool) -> Variances | None:
    """Face, leniency and residual variances, or None if raters saw too few faces each."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components

    n = len(rater)
    faces = len(trials.counts)
    raters = trials.raters
    links = csr_array((np.ones(n), (trials.face, faces + rater)), (faces + raters,) * 2)
    sets, labels = connected_components(links, directed=False)
    freedom = n - faces - raters + sets
    if freedom < faces / 2:
        return None
    y = trials.rating
    table = pd.DataFrame({"trait": 0, "face": trials.face, "rater": rater, "rating": y})
    adjusted = without_leniency(table).to_numpy()
    left = _squares_within(trials.face, adjusted)
    residual = left / freedom
    face = max(0.0, (_squares_within(rater, y) - left - (faces - sets) * residual) / (n - raters))
    leniency = _squares_within(trials.face, y) - left - (raters - sets) * residual
    leniency = max(0.0, leniency / (n - faces))
    # The fit shows each leniency to within `error`, and the mean leniency of a set not at all.
    error = residual * raters / (n - faces)
    exposure = _exposure(trials, rater)
    share = np.bincount(labels[:faces]) / faces
    between_sets = np.sum(share * (1 - share) / np.bincount(labels[faces:]))
    if remove_leniency:
        trials = replace(trials, rating=adjusted)
        lenient = error * max(0.0, exposure - between_sets) + leniency * between_sets
    else:
        # These very raters' leniencies count so far as they are known, and their variance beyond.
        known = leniency / ((leniency + error) or 1)
        seen = replace(trials, rating=known * (y - adjusted)).means.var(ddof=1)
        lenient = seen + leniency * (known * between_sets + (1 - known) * exposure)
    noise = float(residual * np.mean(1 / trials.counts) + lenient)
    return Variances(trials, noise, freedom, face, leniency, residual)


def _squares_within(groups: Indices, values: Floats) -> float:
    """The sum of squares about each group's mean."""
    means = np.bincount(groups, values) / np.bincount(groups)
    return float(np.sum((values - means[groups]) ** 2))


def _exposure(trials: Trials, rater: Indices) -> float:
    """The variance between faces' means that a unit of leniency variance brings.

    It is 0 when everyone rates every face, and 1/n when each face has n raters of its own.
    """
    weights = 1 / trials.counts[trials.face]
    faces = len(trials.counts)
    squares = np.sum(weights**2) - np.sum(np.bincount(rater, weights) ** 2) / faces
    return max(0.0, float(squares) / (faces - 1))

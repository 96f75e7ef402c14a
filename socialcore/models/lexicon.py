"""What a ready model keeps in order to score a trait that is given in words."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from socialcore.arrays import Floats

LEAN = 0.3
"""Standard deviations of a trait's text score that are added to one of its mix of rated traits."""
_PENALTY = 3


@dataclass(frozen=True)
class Lexicon:
    """A face's "values" are its standardised rated scores, then each tower's embedding of it."""

    on_ratings: Floats
    """(embedding, rated traits): the slopes of the embeddings on OMI's standardised ratings."""
    centre: Floats
    """(values,) the mean among real adults."""
    factors: Floats
    """(factors, values): with `rest` on its diagonal, `factors.T @ factors` is their covariance."""
    rest: Floats

    @classmethod
    def learn(cls, embeddings: Floats, ratings: Floats, adults: Floats) -> Self:
        """Learn from OMI's faces' embeddings and ratings, and from real adults' values."""
        z = (ratings - ratings.mean(axis=0)) / ratings.std(axis=0)
        on_ratings = np.linalg.solve(z.T @ z + _PENALTY * np.eye(z.shape[1]), z.T @ embeddings).T
        factors = (adults - adults.mean(axis=0)) / np.sqrt(len(adults) - 1)
        return cls(on_ratings, adults.mean(axis=0), factors, np.zeros(adults.shape[1]))

    def reduced(self, count: int) -> Self:
        """Return it with the leading factors alone, from which no one face can be told."""
        rated = self.on_ratings.shape[1]
        halves = np.split(self.factors, [rated], axis=1)
        balanced = np.hstack([half / np.linalg.norm(half) for half in halves])
        factors = np.linalg.svd(balanced, full_matrices=False)[0][:, :count].T @ self.factors
        rest = np.square(self.factors).sum(axis=0) - np.square(factors).sum(axis=0)
        return type(self)(self.on_ratings, self.centre, factors, self.rest + rest)

    def weights(self, directions: Sequence[Floats], mix: Floats | None = None) -> Floats:
        """Return a trait's weights on the values, which give it an SD of 1 among real adults.

        `directions` has each tower's text direction, and `mix` the weight of each rated trait. By
        default, that is the mix of OMI's ratings that best predicts the text score.
        """
        from scipy.linalg import block_diag

        rated = self.on_ratings.shape[1]
        towers = np.pad(block_diag(*directions), [(0, 0), (rated, 0)])
        text = self._unit(np.sum([*map(self._unit, towers)], axis=0))
        mix = text[rated:] @ self.on_ratings if mix is None else mix
        return self._unit(self._unit(np.pad(mix, (0, len(text) - rated))) + LEAN * text)

    def _unit(self, weights: Floats) -> Floats:
        variance = np.square(self.factors @ weights).sum() + self.rest @ np.square(weights)
        return np.asarray(weights / np.sqrt(variance))

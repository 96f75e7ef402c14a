"""Searching for the amount of each direction that changes a face's scores as asked."""

from collections.abc import Callable
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from socialcore.common.arrays import Floats

T = TypeVar("T")

MAX_STRENGTH = 3.5
TOLERANCE = 0.1
_FURTHEST = 3  # times the first guess
_ATTEMPTS = 5  # and two more for each further trait


class Attempt(NamedTuple, Generic[T]):
    amounts: Floats
    """(traits,) of each direction."""
    changes: Floats
    """(traits,) in the scores, in standard deviations."""
    excess: float
    """The largest side effect, as a share of what is allowed."""
    result: T


def strength(amounts: Floats, correlations: Floats) -> float:
    """Return how far an edit goes, in standard deviations of faces: a Mahalanobis distance."""
    return float(np.sqrt(max(amounts @ correlations @ amounts, 0)))


def search(
    attempt: Callable[[Floats], Attempt[T]],
    goal: Floats,
    gains: Floats,
    correlations: Floats,
    room: Callable[[Floats], float],
) -> Attempt[T]:
    """Return the attempt whose changes come closest to `goal`.

    `gains` give the first guess, and Broyden's method corrects it from this face's own scores.
    `room` gives the share of some amounts that the face can take. An attempt with too large a
    side effect lowers the limit on strength.
    """
    limit = min(MAX_STRENGTH, _FURTHEST * strength(goal / gains, correlations))
    slopes, amounts, changes = np.diag(gains), np.zeros(len(goal)), np.zeros(len(goal))
    attempts: list[Attempt[T]] = []
    for _ in range(_ATTEMPTS + 2 * (len(goal) - 1)):
        # A score can stall or turn back, at the end of its scale or from the landmarks' jitter.
        # The editor's direction is still the right way to go.
        if np.linalg.eigvals(slopes / gains).real.min() < 0.2:
            slopes = np.diag(gains)
        proposal = amounts + np.linalg.solve(slopes, goal - changes)
        proposal *= min(1, room(proposal), limit / max(strength(proposal, correlations), 1e-12))
        if attempts and strength(proposal - amounts, correlations) < 0.015 * limit:
            break
        attempts.append(last := attempt(proposal))
        if last.excess > 1:
            limit = 0.93 * strength(last.amounts, correlations) / last.excess
        elif reached(last.changes, goal):
            return last
        step = proposal - amounts
        surprise = last.changes - changes - slopes @ step
        slopes = slopes + np.outer(surprise, correlations @ step) / (step @ correlations @ step)
        amounts, changes = last.amounts, last.changes
    return min(attempts, key=lambda a: (max(a.excess, 1), np.linalg.norm(a.changes - goal)))


def reached(changes: Floats, goal: Floats, slack: float = 1) -> bool:
    return bool(np.abs(changes - goal).max() <= slack * TOLERANCE * max(*np.abs(goal), 0.5))

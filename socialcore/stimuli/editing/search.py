"""Searching for the amount of each direction that changes a face's scores as asked."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from socialcore.arrays import Floats

T = TypeVar("T")

# An edit's strength is how far it goes in the study's ratings, in standard deviations (their
# Mahalanobis distance). Raters also go by hair, teeth and clothes, which no edit changes, so a
# score moves by less than the strength.
USUAL_GAIN = 0.5
MAX_STRENGTH = 3.5
MAX_STRENGTH_PER_SD = 4.0
TOLERANCE = 0.1
_ATTEMPTS = 5  # and two more for each held trait


class Attempt(NamedTuple, Generic[T]):
    amounts: Floats
    """(traits,) of each direction."""
    changes: Floats
    """(traits,) in the scores, in standard deviations."""
    excess: float
    """The distance from the original's identity, over the largest that is allowed."""
    result: T


def strength(amounts: Floats, correlations: Floats) -> float:
    return float(np.sqrt(max(amounts @ correlations @ amounts, 0)))


def search(attempt: Callable[[Floats], Attempt[T]], by: float, correlations: Floats) -> Attempt[T]:
    """Return the attempt closest to changing the first trait by `by`, and the others by 0.

    In the study, `amounts` of the directions change the ratings by `correlations @ amounts`. That
    gives the first guess. Broyden's method then corrects it from this face's own scores.
    An attempt that strays too far from the person lowers the limit on strength.
    """
    goal = by * np.eye(len(correlations))[0]
    limit = min(MAX_STRENGTH, MAX_STRENGTH_PER_SD * abs(by) * _cost_of_holding(correlations))
    slopes = USUAL_GAIN * correlations
    attempts: list[Attempt[T]] = []
    amounts, changes = np.zeros(len(goal)), np.zeros(len(goal))
    for _ in range(_ATTEMPTS + 2 * (len(goal) - 1)):
        step = _next_amounts(slopes, amounts, changes, goal, correlations, limit) - amounts
        if attempts and strength(step, correlations) < 0.025 * limit:
            break
        attempts.append(last := attempt(amounts + step))
        if last.excess > 1:
            limit = 0.93 * strength(last.amounts, correlations) / last.excess
        elif reached(last.changes, by):
            return last
        surprise = last.changes - changes - slopes @ step
        slopes = slopes + np.outer(surprise, correlations @ step) / (step @ correlations @ step)
        amounts, changes = last.amounts, last.changes
    return min(attempts, key=lambda a: (max(a.excess, 1), np.linalg.norm(a.changes - goal)))


def interpolate(
    attempt: Callable[[Floats], Attempt[T]],
    known: Sequence[Attempt[T]],
    goals: Sequence[float],
    step: float,
) -> list[Attempt[T]]:
    """Return an attempt near each goal, for goals within the changes of the `known` attempts.

    All lie along one direction. Each attempt adds to a curve of change against amount, from which
    the next is read, so a long series costs little more than one scoring a step.
    """
    curve, found = list(known), []
    for goal in goals:
        near = min(step / 5, TOLERANCE * 1.4 * max(abs(goal), 0.5))
        for _ in range(_ATTEMPTS):
            if min(abs(a.changes[0] - goal) for a in curve) <= near:
                break
            curve.sort(key=lambda a: a.amounts[0])
            a, b = min(
                (p for p in pairwise(curve) if p[0].changes[0] <= goal <= p[1].changes[0]),
                key=lambda p: abs(p[0].amounts[0] + p[1].amounts[0]),
            )
            share = (goal - a.changes[0]) / (b.changes[0] - a.changes[0])
            curve.append(attempt(a.amounts + share * (b.amounts - a.amounts)))
        found.append(curve[np.argmin([abs(a.changes[0] - goal) for a in curve])])
    return found


def reached(changes: Floats, by: float, slack: float = 1) -> bool:
    goal = by * np.eye(len(changes))[0]
    return bool(np.abs(changes - goal).max() <= slack * TOLERANCE * max(abs(by), 0.5))


def _cost_of_holding(correlations: Floats) -> float:
    """The strength that moves the first trait's rating by 1 while the others stay."""
    return float(np.sqrt(np.linalg.inv(correlations)[0, 0]))


def _next_amounts(
    slopes: Floats,
    amounts: Floats,
    changes: Floats,
    goal: Floats,
    correlations: Floats,
    limit: float,
) -> Floats:
    # A score can stall or turn back, at the end of its scale or from the landmarks' jitter. The
    # study's direction is still the right way to go.
    if np.linalg.eigvals(np.linalg.solve(correlations, slopes)).real.min() < 0.1:
        slopes = USUAL_GAIN * correlations
    proposal = amounts + np.linalg.solve(slopes, goal - changes)
    return np.asarray(proposal * min(1, limit / max(strength(proposal, correlations), 1e-12)))

"""The choice as an integer programme: a 0 or 1 for each face in each group.

Two groups are pushed as far apart as they go. More groups are drawn to evenly spaced targets, from
the mean of the lowest faces to that of the highest, by least squares.
"""

import os
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, linprog, milp

from socialcore.common.arrays import Floats, Indices

EVENNESS = 0.1  # standard deviations by which two steps between levels may differ
_FIRST_CORE = 4  # candidates for each place in the first round


class Match(NamedTuple):
    values: Floats
    """(columns, faces): standard scores, or a row of 0 and 1 for each category."""
    tolerance: float
    """By how much two groups' means may differ."""


@dataclass(frozen=True)
class Problem:
    trait: Floats
    """(faces,) standard scores."""
    people: Indices
    matches: Mapping[str, Match]
    count: int
    groups: int
    apart: bool = False
    """Whether each group keeps to its own quantile of the trait."""


class Solution(NamedTuple):
    members: Indices | None
    """(groups, count) faces, from the lowest group. None if no choice was found."""
    gap: float
    """The most that a face's mean cost could still fall. 0 once the search is complete."""


def solve(problem: Problem, seconds: float, any_choice: bool = False) -> Solution:
    """Find the best choice of faces, or with `any_choice` the first one that meets every match.

    Without whole numbers the problem is quick, and prices each place: a choice that uses a place
    costs at least the relaxed optimum plus that price. So the cheapest places are searched first,
    and more are let in only while one of them could still improve on the best choice.
    """
    deadline = time.monotonic() + seconds
    cost, (rows, limits), sizes = _cost(problem), _constraints(problem), _sizes(problem)
    counts = np.full(problem.groups, problem.count)
    relaxed = linprog(cost, rows, limits, sizes, counts, bounds=(0, 1))
    if relaxed.x is None:
        return Solution(None, 0.0)
    price = relaxed.lower.marginals
    order, size = np.argsort(price, kind="stable"), _FIRST_CORE * counts.sum()
    best, least, bound = None, np.inf, relaxed.fun
    while True:
        core = order[:size]
        left = max(deadline - time.monotonic(), 0.1)
        with _solver_output_hidden():
            found = milp(
                np.zeros(len(core)) if any_choice else cost[core],
                integrality=1,
                bounds=Bounds(0, 1),
                constraints=[
                    LinearConstraint(rows[:, core], ub=limits),
                    LinearConstraint(sizes[:, core], counts, counts),
                ],
                options={"time_limit": left, "mip_rel_gap": 0},
            )
        if found.x is not None and (total := cost[chosen := core[found.x > 0.5]].sum()) < least:
            best, least = chosen, total
        outside = relaxed.fun + price[order[size]] if size < len(order) else np.inf
        finished = found.status in (0, 2)  # optimal, or without a solution
        inside = least if finished else found.get("mip_dual_bound") or -np.inf
        bound = max(bound, min(inside, outside))
        done = bound >= least - 1e-9 or (any_choice and best is not None)
        if done or not finished or time.monotonic() > deadline:
            break
        size = min(4 * size, np.count_nonzero(price <= least - relaxed.fun))
    members = (
        None if best is None else np.sort(best).reshape(problem.groups, -1) % len(problem.trait)
    )
    return Solution(members, 0.0 if done else float(least - bound) / problem.count)


def _cost(problem: Problem) -> Floats:
    """Return the cost of each face in each group, (groups × faces,), as every row below is."""
    trait, ordered = problem.trait, np.sort(problem.trait)
    if problem.groups == 2:
        return np.concatenate([trait, -trait])
    ends = ordered[: problem.count].mean(), ordered[-problem.count :].mean()
    return np.asarray((trait - np.linspace(*ends, problem.groups)[:, None]) ** 2).ravel()


def _sizes(problem: Problem) -> sparse.csc_array:
    return sparse.csc_array(np.kron(np.eye(problem.groups), np.ones(len(problem.trait))))


def _constraints(problem: Problem) -> tuple[sparse.csc_array, Floats]:
    """Return rows and their upper limits: each person once, quantiles, matches, even steps."""
    each, faces = np.eye(problem.groups), len(problem.trait)
    person = sparse.csr_array((np.ones(faces), (problem.people, np.arange(faces))))
    blocks = [(sparse.hstack([person] * problem.groups), 1.0)]
    if problem.apart:
        quantile = np.argsort(np.argsort(problem.trait, kind="stable")) * problem.groups // faces
        blocks.append((sparse.csr_array(1 - each[:, quantile].reshape(1, -1)), 0.0))
    alike = [(each, match) for match in problem.matches.values()]
    for sums, match in [*alike, (np.diff(each, axis=0), Match(problem.trait[None], EVENNESS))]:
        for a, b in combinations(sums, 2):
            difference = sparse.kron([a - b, b - a], match.values)
            blocks.append((difference, match.tolerance * problem.count))
    limits = np.concatenate([np.full(rows.shape[0], limit) for rows, limit in blocks])
    return sparse.csc_array(sparse.vstack([rows for rows, _ in blocks])), limits


@contextmanager
def _solver_output_hidden() -> Iterator[None]:
    """HiGHS prints a stray debugging line from C, which would land in the table on stdout."""
    sys.stdout.flush()
    saved = os.dup(1)
    try:
        with open(os.devnull, "w") as nowhere:  # noqa: PTH123
            os.dup2(nowhere.fileno(), 1)
        yield
    finally:
        os.dup2(saved, 1)
        os.close(saved)

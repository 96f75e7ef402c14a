"""The choice as an integer programme: a 0 or 1 for each face in each group.

Two groups are pushed as far apart as they go. More groups are drawn to evenly spaced targets, from
the mean of the lowest faces to that of the highest, by least squares.
"""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, linprog, milp

from socialcore.common.arrays import Floats, Indices

EVENNESS = 0.1  # standard deviations by which two steps between levels may differ
_FIRST_CORE = 4  # candidates for each place in the first round
_TOLERANCES = (0.05, 0.1, 0.2, 0.3, 0.5, 0.75, 1, 1.5, 2)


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
    matches: dict[str, Match]
    count: int
    groups: int
    apart: bool
    """Whether each group keeps to its own quantile of the trait."""


class Solution(NamedTuple):
    members: Indices | None
    """(groups, count) faces, from the lowest group. None if no choice was found."""
    gap: float
    """The most that a face's mean cost could still fall. 0 once the search is complete."""


def solve(problem: Problem, seconds: float, any_choice: bool = False) -> Solution:
    """Return the best choice of faces, or with `any_choice` the first one that meets every match.

    Without whole numbers the problem is quick, and prices each place: a choice that uses a place
    costs at least the relaxed optimum plus that price. So the cheapest places are searched first,
    and more are let in only while one of them could still improve on the best choice.
    """
    deadline = time.monotonic() + seconds
    cost = _cost(problem)
    rows, limits = _constraints(problem)
    sizes = sparse.csc_array(np.kron(np.eye(problem.groups), np.ones(len(problem.trait))))
    counts = np.full(problem.groups, problem.count)
    relaxed = linprog(cost, rows, limits, sizes, counts, bounds=(0, 1))
    if relaxed.x is None:
        return Solution(None, 0.0)
    price = relaxed.lower.marginals
    order = np.argsort(price, kind="stable")
    size = _FIRST_CORE * counts.sum()
    members = None
    least = np.inf
    bound = relaxed.fun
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
        if found.x is not None:
            chosen = core[found.x > 0.5]
            if cost[chosen].sum() < least:
                least = cost[chosen].sum()
                members = np.sort(chosen).reshape(problem.groups, -1) % len(problem.trait)
        outside = relaxed.fun + price[order[size]] if size < len(order) else np.inf
        finished = found.status in (0, 2)  # optimal, or without a solution
        inside = least if finished else found.get("mip_dual_bound") or -np.inf
        bound = max(bound, min(inside, outside))
        done = bound >= least - 1e-9 or (any_choice and members is not None)
        if done or not finished or time.monotonic() > deadline:
            break
        size = min(4 * size, np.count_nonzero(price <= least - relaxed.fun))
    return Solution(members, 0.0 if done else float(least - bound) / problem.count)


def _cost(problem: Problem) -> Floats:
    """Return the cost of each face in each group, (groups × faces,), as every row below is."""
    trait = problem.trait
    if problem.groups == 2:
        return np.concatenate([trait, -trait])
    ordered = np.sort(trait)
    ends = ordered[: problem.count].mean(), ordered[-problem.count :].mean()
    return np.asarray((trait - np.linspace(*ends, problem.groups)[:, None]) ** 2).ravel()


def _constraints(problem: Problem) -> tuple[sparse.csc_array, Floats]:
    """Return rows and their upper limits: each person once, quantiles, matches, even steps."""
    each = np.eye(problem.groups)
    faces = len(problem.trait)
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


def suggest_changes(problem: Problem, seconds: float) -> str:
    """Return a sentence that names the single changes that were found to make a choice possible."""
    deadline = time.monotonic() + seconds
    matches = problem.matches

    def works(**changed: Any) -> bool:
        left = min(deadline - time.monotonic(), seconds / 4)
        return left > 0 and solve(replace(problem, **changed), left, True).members is not None

    changes = []
    for name in matches:
        if works(matches={other: matches[other] for other in matches if other != name}):
            changes.append(_looser(matches, name, works))
    if fewer := next((n for n in range(problem.count - 1, 0, -1) if works(count=n)), None):
        changes.append(f"`count={fewer}`")
    if problem.apart and works(apart=False):
        changes.append("no `apart`")
    if changes:
        return f"It works with {', or with '.join(changes)}."
    if problem.groups > 2 and not works(matches={}):
        return "The trait's values are too uneven for so many levels: ask for fewer."
    return f"No single change was enough: loosen several of {', '.join(matches)}."


def _looser(matches: dict[str, Match], name: str, works: Callable[..., bool]) -> str:
    """Return the least loosening of a match that works."""
    values, tolerance = matches[name]
    for wider in _TOLERANCES if len(values) == 1 else ():
        if wider > tolerance and works(matches=matches | {name: Match(values, wider)}):
            return f"`match` {name}={wider:g}"
    return f"no match on {name}"

"""What to loosen when no choice of faces meets every match."""

import time
from dataclasses import replace
from typing import Any

from socialcore.stimuli.selection.solve import Match, Problem, solve

_TOLERANCES = (0.05, 0.1, 0.2, 0.3, 0.5, 0.75, 1, 1.5, 2)


def suggest_changes(problem: Problem, seconds: float) -> str:
    """Say which single changes make a choice possible. Each one named has been tried."""
    deadline = time.monotonic() + seconds

    def works(**changed: Any) -> bool:
        left = min(deadline - time.monotonic(), seconds / 4)
        return left > 0 and solve(replace(problem, **changed), left, True).members is not None

    changes, matches = [], dict(problem.matches)
    for name, match in matches.items():
        if works(matches={other: kept for other, kept in matches.items() if other != name}):
            wider = (t for t in _TOLERANCES if t > match.tolerance and len(match.values) == 1)
            enough = (t for t in wider if works(matches=matches | {name: Match(match.values, t)}))
            tolerance = next(enough, None)
            changes.append(f"--match {name}={tolerance:g}" if tolerance else f"no match on {name}")
    if fewer := next((n for n in range(problem.count - 1, 0, -1) if works(count=n)), None):
        changes.append(f"--count {fewer}")
    if problem.apart and works(apart=False):
        changes.append("no --apart")
    if changes:
        return f"It works with {', or with '.join(changes)}."
    if problem.groups > 2 and not works(matches={}):
        return "The trait's values are too uneven for so many levels: ask for fewer."
    return f"No single change was enough: loosen several of {', '.join(matches)}."

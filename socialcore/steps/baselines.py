"""What the swept layers are compared with."""

from pathlib import Path

from socialcore.files import write_json
from socialcore.steps.fit_files import load_problem
from socialcore.training.selection import score_candidate


def score_baseline(
    faces: Path, ratings: Path, matrix: Path, repeats: int, seed: int, scores: Path
) -> None:
    """A feature set without layers, on the sweep's splits."""
    problem, rated, recipes = load_problem(faces, ratings, [matrix], matrix.stem)
    kind, values = recipes[matrix.stem].kind, problem.designs[0].matrix.shape[1]
    table = score_candidate(problem, list(rated), repeats, seed)
    table = table.assign(layer="", pool="whole", values=values, depth=None, family=kind)
    write_json(scores, {"features": matrix.stem, "title": kind, "scores": table.to_dict("list")})

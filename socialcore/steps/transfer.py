"""Testing one study's models on another study's faces."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from socialcore.arrays import Floats, Indices
from socialcore.errors import SocialcoreError
from socialcore.features.matrix import read_matrix
from socialcore.files import read_json
from socialcore.models.file import read_model
from socialcore.regression.metrics import pearson, spearman
from socialcore.report.sections import write_section
from socialcore.report.transfer import transfer_section
from socialcore.steps.fit_files import used_faces
from socialcore.tables import read_by_face, write_table
from socialcore.tracking.run_record import RunRecord, write_record

_RESAMPLES = 2000


def measure_transfer(
    study: Path,
    other: Path,
    faces: Path,
    ratings: Path,
    models: list[Path],
    features: list[Path],
    traits: dict[str, str],
    scores: Path,
    section: Path,
    record: Path,
) -> None:
    """`traits` maps this study's names to the other's; when empty, equal names are paired."""
    source, target = read_json(study), read_json(other)
    ids, people = used_faces(faces)
    rated, matrices = read_by_face(ratings).loc[ids], {p.stem: read_matrix(p) for p in features}
    traits = traits or {trait: trait for trait in source["traits"] if trait in rated}
    if not traits or set(traits.values()) - set(rated):
        raise SocialcoreError(
            f"`transfer.{target['name']}` must map this study's traits to some of "
            f"{', '.join(rated)}, as in {{{source['traits'][0]}: {rated.columns[0]}}}."
        )
    rows: list[dict[str, Any]] = []
    for model in (read_model(path).select(list(traits)) for path in models):
        predicted = model.predict([matrices[block.name].matrix for block in model.blocks])
        for (trait, theirs), guess in zip(traits.items(), predicted.T, strict=True):
            known = rated[theirs].notna().to_numpy()
            measured = _measure(rated[theirs].to_numpy()[known], guess[known], people[known])
            rows.append({"features": model.fit, "trait": trait, "rated_as": theirs} | measured)
    table = pd.DataFrame(rows)
    write_table(scores, table)
    write_section(section, transfer_section(table, source, target))
    children = [
        RunRecord(
            f"{row['features']}: {row['trait']} on {target['name']}",
            {key: row[key] for key in ("features", "trait", "rated_as", "faces")},
            {f"transfer_{key}": row[key] for key in ("pearson", "spearman", "low", "high")},
        )
        for row in rows
    ]
    name, files = f"transfer to {target['name']}", [f"transfer/{scores.name}"]
    write_record(record, RunRecord(name, {"tested_on": target["name"]}, {}, files, children))


def _measure(rated: Floats, predicted: Floats, people: Indices) -> dict[str, float]:
    """Correlations only, since the studies' scales differ; 95% limits by resampling people."""
    rng = np.random.default_rng(0)
    own = [np.flatnonzero(people == person) for person in np.unique(people)]
    draws = (rng.integers(len(own), size=len(own)) for _ in range(_RESAMPLES))
    samples = (np.concatenate([own[person] for person in draw]) for draw in draws)
    low, high = np.percentile([pearson(rated[s], predicted[s]) for s in samples], [2.5, 97.5])
    return {
        "faces": len(rated),
        "pearson": float(pearson(rated, predicted)),
        "low": float(low),
        "high": float(high),
        "spearman": float(spearman(rated, predicted)),
    }

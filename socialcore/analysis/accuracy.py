"""Each fit's ten-fold accuracy with its interval and p value, and differences between fits."""

from collections.abc import Mapping
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from socialcore.analysis.chance import against_chance
from socialcore.analysis.moments import average, products
from socialcore.analysis.resampling import Bootstrap
from socialcore.arrays import Floats

MEAN = "(mean)"
"""In the `trait` column: the mean over traits."""
DIFFERENCE_COLUMNS = (
    *("features", "baseline", "trait"),
    *("pearson", "pearson_low", "pearson_high", "r2", "r2_low", "r2_high"),
)


class Accuracy(NamedTuple):
    scores: pd.DataFrame
    differences: pd.DataFrame


def measure_accuracy(
    rated: pd.DataFrame, predictions: Mapping[str, pd.DataFrame], bootstrap: Bootstrap
) -> Accuracy:
    """Every frame is faces × traits, alike in order. A difference is `features` less `baseline`."""
    traits = [*rated.columns, MEAN]
    y = rated.to_numpy(float)
    predicted = np.stack([frame.to_numpy(float) for frame in predictions.values()])
    chance = against_chance(predicted, y, bootstrap.people, bootstrap.settings)
    draws, scores = {}, []
    for name, x, p, corrected in zip(predictions, predicted, *chance, strict=True):
        moments = bootstrap.moments(products(x, y))
        draws[name] = np.stack([_with_mean(moments.pearson), _with_mean(moments.r2)])
        faces = [*moments.n[0], np.isfinite(x + y).any(axis=1).sum()]
        columns = {"features": name, "trait": traits, "faces": np.array(faces, dtype=int)}
        tests = {"p": [*p, np.nan], "p_corrected": [*corrected, np.nan]}
        scores.append(pd.DataFrame(columns | _intervals(draws[name], bootstrap) | tests))
    differences = [
        pd.DataFrame(
            {"features": name, "baseline": baseline, "trait": traits}
            | _intervals(draws[name] - draws[baseline], bootstrap)
        )
        for baseline, name in combinations(predictions, 2)
    ]
    return Accuracy(
        pd.concat(scores, ignore_index=True),
        pd.concat(differences or [pd.DataFrame(columns=DIFFERENCE_COLUMNS)], ignore_index=True),
    )


def _with_mean(draws: Floats) -> Floats:
    return np.column_stack([draws, average(draws)])


def _intervals(draws: Floats, bootstrap: Bootstrap) -> dict[str, Floats]:
    return bootstrap.summarise("pearson", draws[0]) | bootstrap.summarise("r2", draws[1])

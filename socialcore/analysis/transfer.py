"""How well a model's scores agree with the ratings of faces that it was not fitted on."""

import math

import pandas as pd

from socialcore.analysis.resampling import Bootstrap
from socialcore.arrays import Floats
from socialcore.regression.metrics import spearman


def agreement(rated: pd.Series, predicted: Floats, bootstrap: Bootstrap) -> dict[str, float]:
    """Pearson r with its interval, and Spearman ρ, over the faces that both sides have."""
    y = rated.to_numpy(float)
    known = pd.notna(y + predicted)
    r = bootstrap.summarise(r=bootstrap.moments(predicted, y).pearson)
    return {
        "faces": int(known.sum()),
        **dict(zip(("pearson", "low", "high"), map(float, r.values()), strict=True)),
        "spearman": float(spearman(y[known], predicted[known])) if known.sum() > 2 else math.nan,
    }

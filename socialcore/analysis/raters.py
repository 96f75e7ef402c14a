"""How well raters agree with each other, and how a model compares with them."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from socialcore.analysis.moments import Moments, average, correlate, products, undefined_as_nan
from socialcore.analysis.resampling import Bootstrap
from socialcore.analysis.trials import halve, trials_by_trait
from socialcore.analysis.variance import Variances, estimate_variances
from socialcore.arrays import Floats
from socialcore.config.analysis import AnalysisSettings
from socialcore.progress import track

AGREEMENT_LEVEL = 0.01
"""Above this `p_agreement` there is no consensus to speak of, and so no worth in raters."""
CONSISTENCY_COLUMNS = (
    *("trait", "faces", "trials", "raters", "raters_per_face", "halved_by"),
    *("split_half", "split_half_sd", "reliability", "ceiling", "p_agreement"),
    *("icc_agreement", "icc_consistency", "icc_mean_agreement", "alpha"),
    *("face_variance", "leniency_variance", "residual_variance"),
)
PEOPLE_COLUMNS = (
    *("features", "trait", "model_vs_all", "model_vs_half", "half_vs_half", "ceiling"),
    *("raters_per_face", "worth", "worth_low", "worth_high"),
)


def variances_by_trait(
    trials: pd.DataFrame, rated: pd.DataFrame, remove_leniency: bool
) -> Iterator[tuple[str, Variances]]:
    """For the faces and traits of `rated`, in its order; traits with means alone are passed by."""
    found = dict(trials_by_trait(trials, rated.index))
    for trait in track([trait for trait in rated.columns if trait in found], "Raters"):
        yield trait, estimate_variances(found[trait], remove_leniency)


def measure_consistency(
    traits: Mapping[str, Variances], settings: AnalysisSettings
) -> pd.DataFrame:
    """One row a trait."""
    rows = [{"trait": trait, **_consistency(v, settings)} for trait, v in traits.items()]
    return pd.DataFrame(rows, columns=CONSISTENCY_COLUMNS)


@undefined_as_nan()
def _consistency(v: Variances, settings: AnalysisSettings) -> dict[str, object]:
    trials, face, k = v.trials, np.float64(v.face), v.raters_per_face
    split_half = correlate(*halve(trials, settings.halvings, settings.seed))
    return {
        "faces": len(trials.counts),
        "trials": len(trials.face),
        "raters": np.nan if trials.rater is None else trials.rater.max() + 1,
        "raters_per_face": k,
        "halved_by": "trial" if trials.rater is None else "rater",
        "split_half": np.nanmean(split_half),
        "split_half_sd": np.nanstd(split_half, ddof=1),
        "reliability": v.reliability,
        "ceiling": np.sqrt(v.reliability),
        "p_agreement": v.p_agreement,
        "icc_agreement": face / (face + v.leniency + v.residual),
        "icc_consistency": face / (face + v.residual),
        "icc_mean_agreement": face / (face + (v.leniency + v.residual) / k),
        "alpha": face / (face + v.residual / k),
        "face_variance": face,
        "leniency_variance": v.leniency,
        "residual_variance": v.residual,
    }


def compare_with_people(
    traits: Mapping[str, Variances], predictions: Mapping[str, pd.DataFrame], bootstrap: Bootstrap
) -> pd.DataFrame:
    """One row a fit and trait. Predictions are faces × traits, in the order of `rated` above."""
    if not traits:
        return pd.DataFrame(columns=PEOPLE_COLUMNS)
    predicted = np.stack([p[list(traits)].to_numpy(float) for p in predictions.values()], axis=-1)
    means = np.full((len(predicted), len(traits), 1), np.nan)
    for column, v in enumerate(traits.values()):
        means[v.trials.rows, column, 0] = v.trials.means
    sums = bootstrap.sums(products(predicted, means))
    tables = []
    for column, (trait, v) in enumerate(traits.items()):
        moments = Moments.from_sums(sums[:, column])
        halves = halve(v.trials, bootstrap.settings.halvings, bootstrap.settings.seed)
        each_half = np.hstack(halves)
        models = predicted[v.trials.rows, column].T
        table = {
            "features": list(predictions),
            "trait": trait,
            "model_vs_all": moments.pearson[0],
            "model_vs_half": average(np.array([correlate(x[:, None], each_half) for x in models])),
            "half_vs_half": float(average(correlate(*halves))),
            "ceiling": np.sqrt(v.reliability),
            "raters_per_face": v.raters_per_face,
        }
        tables.append(pd.DataFrame(table | bootstrap.summarise("worth", _worth(moments, v))))
    return pd.concat(tables, ignore_index=True)


@undefined_as_nan()
def _worth(moments: Moments, v: Variances) -> Floats:
    """How many raters' mean would track the noise-free consensus as well as the model does.

    Of the consensus's variance s, the model explains m = r² (s + noise), and the mean of k raters
    a share s / (s + noise × n / k), where the study has n raters a face. The two are equal at
    k = n × noise / s × m / (s - m), which is infinite for a model at the ceiling.
    """
    spread = moments.yy / (moments.n - 1)
    signal, explained = spread - v.noise, moments.pearson.clip(min=0) ** 2 * spread
    worth = v.raters_per_face * v.noise / signal * explained / (signal - explained)
    worth = np.where(explained >= signal, np.where(explained > 0, np.inf, 0.0), worth)
    return np.where(v.p_agreement <= AGREEMENT_LEVEL, worth, np.nan)

"""How traits relate to each other. Faces' means are enough for this."""

import numpy as np
import pandas as pd

from socialcore.common.arrays import Floats
from socialcore.studies.analysis.moments import undefined_as_nan


def correlate_traits(rated: pd.DataFrame) -> pd.DataFrame:
    """Spearman's rho of every pair, over the faces that have both, with similar traits adjacent."""
    from scipy.cluster.hierarchy import leaves_list, linkage
    from scipy.spatial.distance import squareform

    rho = rated.corr(method="spearman", min_periods=3).to_numpy()
    order = np.arange(len(rho))
    if len(rho) > 2:
        distances = squareform(1 - np.nan_to_num(rho), checks=False).clip(min=0)
        order = leaves_list(linkage(distances, "average", optimal_ordering=True))
    pairs = pd.MultiIndex.from_product([rated.columns[order]] * 2, names=["trait", "other"])
    return pairs.to_frame(index=False).assign(spearman=rho[np.ix_(order, order)].ravel())


def principal_components(rated: pd.DataFrame) -> pd.DataFrame:
    """The share of variance in the first components: as rated, and with each trait standardised."""
    return pd.DataFrame(
        {
            "components": np.arange(1, rated.shape[1] + 1),
            "variance": _cumulative(rated.cov(min_periods=3)),
            "standardised_variance": _cumulative(rated.corr(min_periods=3)),
        }
    )


def components_for(shares: pd.Series) -> int:
    """The fewest components whose cumulative share of the variance reaches 95%."""
    return int((shares < 0.95).sum()) + 1


@undefined_as_nan()
def _cumulative(covariance: pd.DataFrame) -> Floats:
    # Pairs measured on different faces can make an eigenvalue slightly negative.
    variances = np.linalg.eigvalsh(covariance.fillna(0).to_numpy())[::-1].clip(min=0)
    return np.asarray(variances.cumsum() / variances.sum())

"""`embed` as a step of a scikit-learn pipeline."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags

from socialcore.api.embedding import embed
from socialcore.common.arrays import Floats
from socialcore.faces.find import Photos


class Embedder(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Turn photos into features, as `embed` does. It learns nothing, so it leaks nothing.

    Parameters
    ----------
    features : str
        The name of a feature set.
    device : {"auto", "cpu", "cuda", "mps"}, optional
        Where a network runs.

    Examples
    --------
    >>> pipeline = make_pipeline(socialcore.Embedder("siglip2"), socialcore.PaperRegressor())
    >>> cross_val_predict(pipeline, files, mean_ratings, cv=10)
    """

    def __init__(self, features: str = "siglip2", device: str | None = None) -> None:
        self.features = features
        self.device = device

    def fit(self, X: Photos, y: object = None) -> Self:
        """Do nothing, since the features are fixed."""
        return self

    def transform(self, X: Photos) -> Floats:
        """Return the (photos, features) matrix, with NaN for a photo without a usable face."""
        return np.asarray(embed(X, self.features, device=self.device))

    def get_feature_names_out(self, input_features: object = None) -> Floats:
        """Return the names of the columns, as `embed` gives them."""
        return np.asarray(embed([], self.features, device=self.device).columns, object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags

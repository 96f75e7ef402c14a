"""The paper's regression as a scikit-learn estimator."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from socialcore.common.arrays import Floats
from socialcore.models.solvers.kernels import Design
from socialcore.models.solvers.paper import fit_paper


class PaperRegressor(MultiOutputMixin, RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Predict ratings from features by whitened PCA and ridge, after Song et al. (2017).

    Each target's number of components is chosen on a held-out fifth of the samples, and its
    penalty by leave-one-out. Then all samples are fitted. For a study of photos, `socialcore.fit`
    is usually more accurate, since it starts from the ready model.

    Parameters
    ----------
    standardise : bool, default False
        Scale each column to unit variance first. Set it where the columns have unlike units.

    Attributes
    ----------
    coef_ : ndarray of shape (features,) or (targets, features)
        Weights on the columns as they were given.
    intercept_, n_components_, alpha_ : number or ndarray of shape (targets,)
        Each target's intercept, number of components and ridge penalty.

    Examples
    --------
    >>> import numpy as np
    >>> from socialcore import PaperRegressor
    >>> features = np.random.default_rng(0).normal(size=(80, 5))
    >>> ratings = 4 + features[:, 0]
    >>> model = PaperRegressor().fit(features[:60], ratings[:60])
    >>> round(model.score(features[60:], ratings[60:]), 2)
    1.0
    """

    def __init__(self, standardise: bool = False) -> None:
        self.standardise = standardise

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Fit the model, and return it.

        Parameters
        ----------
        X : array-like of shape (faces, features)
        y : array-like of shape (faces,) or (faces, targets)
        groups : array-like of shape (faces,), optional
            Each face's person. One person's faces are held out and left out together.
        """
        matrix, targets = validate_data(
            self,
            X,
            y,
            dtype=[np.float64, np.float32],
            multi_output=True,
            y_numeric=True,
            ensure_min_samples=4,
        )
        rows = np.arange(len(matrix))
        people = rows if groups is None else np.unique(np.asarray(groups), return_inverse=True)[1]
        ratings = targets.reshape(len(rows), -1).astype(float)
        fit = fit_paper([Design(matrix, self.standardise)], rows, ratings, people)
        (weights,), intercepts = fit.primal()
        target = 0 if targets.ndim == 1 else slice(None)
        self.coef_ = weights.T[target]
        self.intercept_ = intercepts[target]
        self.n_components_ = fit.choices["components"][target]
        self.alpha_ = fit.choices["penalty"][target]
        return self

    def predict(self, X: ArrayLike) -> Floats:
        """Return the predicted ratings of (faces, features) `X`, in the dimensions of `y`."""
        check_is_fitted(self)
        return np.asarray(validate_data(self, X, reset=False) @ self.coef_.T + self.intercept_)

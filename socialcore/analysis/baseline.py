"""What covariates such as age and sex predict without the photo, and what the face adds."""

import numpy as np
import pandas as pd

from socialcore.analysis.audit import form_groups, is_quantity
from socialcore.analysis.resampling import Bootstrap, with_limits
from socialcore.arrays import Floats, Indices, Mask

PENALTY = 1.0
"""Ridge's penalty, fixed beforehand. It only tames groups of one or two faces."""
STATISTICS = (
    *("covariates_pearson", "face_pearson", "pearson_gain"),
    *("covariates_r2", "face_r2", "r2_gain", "partial_pearson"),
)
COLUMNS = ("trait", *with_limits(*STATISTICS))


def compare_with_covariates(
    rated: pd.DataFrame,
    predicted: pd.DataFrame,
    covariates: pd.DataFrame,
    folds: Indices,
    bootstrap: Bootstrap,
) -> pd.DataFrame:
    """Accuracy from covariates and from the face, a row a trait. Faces are in one order."""
    if not covariates.notna().any(axis=None):
        return pd.DataFrame(columns=COLUMNS)
    design = encode(covariates)
    both = rated.notna() & predicted.notna()
    x, y = predicted.where(both).to_numpy(float), rated.where(both).to_numpy(float)
    base = bootstrap.moments(predict_out_of_fold(design, y, folds), y)
    face = bootstrap.moments(x, y)
    partial = bootstrap.moments(_unexplained(design, x), _unexplained(design, y))
    draws = (
        *(base.pearson, face.pearson, face.pearson - base.pearson),
        *(base.r2, face.r2, face.r2 - base.r2, partial.pearson),
    )
    columns = bootstrap.summarise(**dict(zip(STATISTICS, draws, strict=True)))
    return pd.DataFrame({"trait": rated.columns} | columns)


def encode(covariates: pd.DataFrame) -> Floats:
    """The design matrix: a quantity and its square, or a column a group, and one for NaN."""
    columns = []
    for _, covariate in covariates.items():
        if is_quantity(covariate):
            z = ((covariate - covariate.mean()) / covariate.std()).fillna(0).to_numpy()
            columns += [z, z**2]
        else:
            columns += form_groups(covariate).values()
        columns.append(covariate.isna().to_numpy())
    return np.column_stack(columns).astype(float)


def predict_out_of_fold(design: Floats, rated: Floats, folds: Indices) -> Floats:
    """Predictions (faces, traits) from `design` (faces, columns), each fold from the others."""
    predicted = np.full(rated.shape, np.nan)
    for trait, y in enumerate(rated.T):
        for fold in np.unique(folds):
            training = (folds != fold) & np.isfinite(y)
            if training.any():
                predicted[folds == fold, trait] = _ridge(design, y, training)[folds == fold]
    return predicted


def _ridge(design: Floats, y: Floats, training: Mask) -> Floats:
    """Every face's prediction. Importing scikit-learn for this would cost the job a second."""
    centred = design - design[training].mean(axis=0)
    seen = centred[training]
    weights = np.linalg.solve(seen.T @ seen + PENALTY * np.eye(seen.shape[1]), seen.T @ y[training])
    return np.asarray(centred @ weights + y[training].mean())


def _unexplained(design: Floats, values: Floats) -> Floats:
    """Each column's residuals after least squares on `design`, for a partial correlation."""
    left = np.full(values.shape, np.nan)
    for trait, y in enumerate(values.T):
        known = np.isfinite(y)
        x = np.column_stack([np.ones(known.sum()), design[known]])
        left[known, trait] = y[known] - x @ np.linalg.lstsq(x, y[known])[0]
    return left

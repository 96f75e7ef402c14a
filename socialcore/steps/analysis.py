"""The jobs that write analysis/*.csv. An analysis that a study cannot have is a bare header."""

from pathlib import Path

import pandas as pd

from socialcore.analysis.accuracy import measure_accuracy
from socialcore.analysis.audit import audit_groups
from socialcore.analysis.baseline import compare_with_covariates
from socialcore.analysis.raters import compare_with_people, measure_consistency, variances_by_trait
from socialcore.analysis.resampling import Bootstrap, number_people
from socialcore.analysis.traits import correlate_traits, principal_components
from socialcore.analysis.variance import Variances
from socialcore.config.analysis import AnalysisSettings
from socialcore.files import read_json
from socialcore.tables import read_by_face, read_table, write_table


def analyse_raters(
    *,
    study: Path,
    faces: Path,
    ratings: Path,
    trials: Path,
    settings: AnalysisSettings,
    consistency: Path,
    trait_correlations: Path,
    components: Path,
) -> None:
    """What the ratings of the faces in use say by themselves, before any model."""
    rated = read_by_face(ratings).reindex(_identities(faces).index)
    write_table(consistency, measure_consistency(_variances(study, trials, rated), settings))
    write_table(trait_correlations, correlate_traits(rated))
    write_table(components, principal_components(rated))


def analyse_fits(
    *,
    study: Path,
    faces: Path,
    ratings: Path,
    trials: Path,
    groups: Path,
    folds: Path,
    predictions: list[Path],
    headline: str,
    settings: AnalysisSettings,
    accuracy: Path,
    differences: Path,
    people: Path,
    audit: Path,
    covariates: Path,
) -> None:
    """What the out-of-fold predictions say. The audit and its baseline use the `headline` fit."""
    identities = _identities(faces)
    rated = read_by_face(ratings).reindex(identities.index)
    fits = {path.stem: read_by_face(path).reindex_like(rated) for path in predictions}
    bootstrap = Bootstrap(number_people(identities), settings)
    measured = measure_accuracy(rated, fits, bootstrap)
    write_table(accuracy, measured.scores)
    write_table(differences, measured.differences)
    write_table(people, compare_with_people(_variances(study, trials, rated), fits, bootstrap))

    known = read_table(groups, text=["face"]).set_index("face").reindex(rated.index)
    fold = read_by_face(folds)["fold"].reindex(rated.index).to_numpy()
    write_table(audit, audit_groups(rated, fits[headline], known, bootstrap))
    write_table(covariates, compare_with_covariates(rated, fits[headline], known, fold, bootstrap))


def _identities(faces: Path) -> pd.Series:
    """Indexed by the faces in use."""
    table = read_table(faces)
    return table[table["status"] == "ok"].set_index("face")["identity"]


def _variances(study: Path, trials: Path, rated: pd.DataFrame) -> dict[str, Variances]:
    adjusted = read_json(study)["adjusted_for_leniency"]
    return dict(variances_by_trait(pd.read_parquet(trials), rated, adjusted))

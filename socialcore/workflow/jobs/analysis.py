"""The jobs that write analysis/*.csv. An analysis that a study cannot have is a bare header."""

import pandas as pd

from socialcore.common.files import read_json
from socialcore.common.settings import AnalysisSettings
from socialcore.common.tables import read_by_face, read_table, write_table
from socialcore.models.methods import READY_ROW, preferred
from socialcore.studies.analysis.accuracy import measure_accuracy
from socialcore.studies.analysis.audit import audit_groups, compare_with_covariates, within_groups
from socialcore.studies.analysis.planning import plan
from socialcore.studies.analysis.rater_groups import compare_rater_groups
from socialcore.studies.analysis.raters import (
    compare_with_people,
    measure_consistency,
    split_variance,
    study_variances,
)
from socialcore.studies.analysis.resampling import Bootstrap
from socialcore.studies.analysis.traits import correlate_traits, principal_components
from socialcore.studies.analysis.variance import Variances, variances_from_choices
from socialcore.studies.folder import StudyFolder
from socialcore.studies.informed import as_predictions


def analyse_raters(folder: StudyFolder, settings: AnalysisSettings) -> None:
    """What the ratings of the faces in use say by themselves, before any model."""
    write_table(folder.analysis("consistency"), measure_consistency(_variances(folder), settings))
    trials = pd.read_parquet(folder.trials)
    write_table(folder.analysis("variance"), split_variance(trials, folder.rated))
    write_table(folder.analysis("trait_correlations"), correlate_traits(folder.rated))
    write_table(folder.analysis("components"), principal_components(folder.rated))


def analyse_fits(folder: StudyFolder, headline: str, settings: AnalysisSettings) -> None:
    """What the out-of-fold predictions say. The audit and its baseline use the `headline` fit."""
    rated, bootstrap = folder.rated, Bootstrap(folder.people, settings)
    fits = {fit: folder.predicted(fit) for fit in folder.fits}
    known = read_table(folder.groups, text=["face"]).set_index("face").reindex(rated.index)
    ready = {}
    if preferred(fits) and (names := read_json(folder.ready_choice)["counterparts"]):
        ready[READY_ROW] = as_predictions(read_by_face(folder.predictions(READY_ROW)), rated, names)
    accuracy, differences = measure_accuracy(rated, fits | ready, bootstrap)
    tables = {
        "accuracy": accuracy,
        "differences": differences,
        "people": compare_with_people(_variances(folder), fits, bootstrap),
        "audit": audit_groups(rated, fits[headline], known, bootstrap),
        "within_groups": within_groups(rated, fits[headline], known, bootstrap),
        "covariates": compare_with_covariates(rated, fits[headline], known, folder.fold, bootstrap),
    }
    raters = read_table(folder.raters, text=["rater"]).set_index("rater")
    tables["rater_groups"], tables["rater_group_pairs"] = compare_rater_groups(
        pd.read_parquet(folder.trials), raters, fits[headline], bootstrap
    )
    for name, table in tables.items():
        write_table(folder.analysis(name), table)


def plan_ratings(folder: StudyFolder, settings: AnalysisSettings) -> None:
    consistency, curve = map(read_table, map(folder.analysis, ("consistency", "learning_curve")))
    write_table(folder.analysis("planning"), plan(consistency, curve, settings.confidence))


def _variances(folder: StudyFolder) -> dict[str, Variances]:
    trials, rated = pd.read_parquet(folder.trials), folder.rated
    found = study_variances(
        trials, read_table(folder.norms), rated, folder.study.adjusted_for_leniency
    )
    found |= variances_from_choices(folder.study.choice_reliability, folder.means, rated)
    return {trait: found[trait] for trait in rated if trait in found}

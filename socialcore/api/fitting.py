"""Rated photos to a model with its held-out accuracy."""

from pathlib import Path
from typing import Any

import pandas as pd

from socialcore.api.embedding import feature_set
from socialcore.api.findings import Findings
from socialcore.api.fitted import Fitted
from socialcore.api.models import cached_faces
from socialcore.common.config import features_of
from socialcore.common.errors import SocialcoreError
from socialcore.common.messages import listed, log
from socialcore.common.recipe import Recipe
from socialcore.common.settings import Config, project_config
from socialcore.common.study_settings import StudySettings
from socialcore.common.tables import to_csv
from socialcore.features.matrix import FeatureMatrix
from socialcore.models.methods import default_fits, feature_sets_of, fit_names, method_of, prior_of
from socialcore.ratings.read import Ratings, RatingSource
from socialcore.scoring.scorer import Scorer
from socialcore.studies.analysis.accuracy import measure_accuracy
from socialcore.studies.analysis.resampling import Bootstrap
from socialcore.studies.feature_table import table_features
from socialcore.studies.fitting import fit_sample
from socialcore.studies.grouping import group_faces
from socialcore.studies.identity import MIN_FACES
from socialcore.studies.images import cached_images, list_faces
from socialcore.studies.info import Study
from socialcore.studies.informed import choose_prior
from socialcore.studies.sample import Sample, data_digest, in_use
from socialcore.studies.study import given_study, load_study


def fit(
    images: str | Path, ratings: RatingSource, method: str | None = None, **keys: Any
) -> Fitted:
    """Fit a model of the ratings of some photos, and score it on people whom it never saw.

    It gives the workflow's predictions, and shares its cache of features in the results folder.

    Parameters
    ----------
    images : path
        The folder of the rated photos.
    ratings : path, DataFrame or Ratings
        The ratings, in any layout that `read_ratings` knows.
    method : str, optional
        The name of a fit, such as "informed", "fusion", "geometry" or "siglip2-ridge". By default
        the workflow's: "informed", or "fusion" where the ready model cannot be used. With a table
        among the `features`, it is "fusion".
    **keys
        A study's keys in the config, such as `trait`, `identity`, `exclude` or `features`. Here
        `features` may also be, or list, a DataFrame of numbers that is indexed by face.

    Returns
    -------
    Fitted

    Examples
    --------
    >>> fitted = socialcore.fit("faces/", "ratings.csv", trait="attractive")
    >>> fitted.accuracy
    >>> fitted.model.score("new_faces/")
    """
    tables = _name_tables(keys)
    settings, read = given_study(images, ratings, keys)
    config = project_config()
    features = settings.features or features_of(
        config.model_dump(exclude_unset=True), settings.source or "mine"
    )
    sets = config.feature_sets | dict.fromkeys(tables, Recipe("table", file="a DataFrame"))
    results = str(Path(config.results).expanduser().absolute())
    update = {"features": features, "feature_sets": sets, "results": results}
    config = config.model_copy(update=update)
    _check_method(method, settings, config)
    study = open_study(settings, read)
    with cached_images(study.info, study.matches, config.results) as cached:
        faces = list_faces(cached.plan, cached.find_faces())
        ids = list(in_use(faces).index)

        def features_named(name: str) -> FeatureMatrix:
            recipe = feature_set(name, config)
            if recipe.kind == "table":
                return table_features(sample, recipe, tables.get(name))
            return FeatureMatrix(ids, cached.matrix(name, recipe, config.device, ids), recipe)

        descriptors = features_named("dlib_descriptor").matrix
        seed = config.evaluation.seed
        persons, folds, _, notes = group_faces(study.info, faces, cached, descriptors, seed)
        digest = data_digest(cached.plan, to_csv(study.means.reset_index()).encode())
        sample = Sample(study.info, cached.plan, study.means, faces, persons, folds, digest)
        method = method or _default_method(sample, config)
        matrices = {name: features_named(name) for name in feature_sets_of(method, dict(config))}
    prior = prior_of(method, features)
    outcome = fit_sample(sample, method, matrices, prior, config.evaluation)
    model, predictions, standardised, _ = outcome
    bootstrap = Bootstrap(sample.people, config.analysis)
    scores, _ = measure_accuracy(
        sample.rated, {method: predictions}, bootstrap, {method: standardised}
    )
    accuracy = scores.iloc[:-1].drop(columns="features").set_index("trait")  # the last is the mean
    findings = Findings(study, sample, notes, config, matrices, outcome)
    scorer = Scorer(model, config.device, store=cached_faces())
    return Fitted(accuracy, predictions.copy(), sample.rated.copy(), faces.copy(), scorer, findings)


def _name_tables(keys: dict[str, Any]) -> dict[str, pd.DataFrame]:
    """Return the DataFrames among `features` by name, and put those names in their place."""
    given = keys.get("features")
    if isinstance(given, pd.DataFrame):
        keys["features"] = ["table"]
        return {"table": given}
    if not isinstance(given, list | tuple):
        return {}
    tables = {}
    keys["features"] = list(given)
    for index, entry in enumerate(given):
        if isinstance(entry, pd.DataFrame):
            name = f"table_{index + 1}"
            keys["features"][index] = name
            tables[name] = entry
    return tables


def open_study(settings: StudySettings, read: Ratings | None, fewest: int = MIN_FACES) -> Study:
    """Return a study that is given in Python, and pass on its notes."""
    study = load_study(settings.source or "mine", settings, read, fewest)
    for note in study.info.notes:
        log.warning(note)
    return study


def _check_method(method: str | None, settings: StudySettings, config: Config) -> None:
    """Refuse a method that there is not, or that would not use the `features` that were given."""
    if method is None:
        return
    if method not in [fit for fit in fit_names(config.feature_sets) if method_of(fit).solver]:
        raise SocialcoreError(
            f"`method` is {method!r}. Choose informed, fusion, fusion-accurate, or a feature set's "
            "name with or without -ridge. Networks are fine-tuned in the workflow alone."
        )
    used = feature_sets_of(method, dict(config))
    given = settings.features
    if given and set(given).isdisjoint(used):
        raise SocialcoreError(
            f"`features` has {listed(given)}, but the `method` {method} uses {listed(used)}. "
            "Leave one of the two out."
        )


def _default_method(sample: Sample, config: Config) -> str:
    has_table = any(config.feature_sets.get(name, Recipe()).file for name in config.features)
    if has_table or "informed" not in default_fits(config.features):
        return "fusion"
    ready = str(prior_of("informed", config.features))
    recipes = {
        name: feature_set(name, config) for name in feature_sets_of("informed", dict(config))
    }
    return "informed" if choose_prior(sample, ready, recipes)["usable"] else "fusion"

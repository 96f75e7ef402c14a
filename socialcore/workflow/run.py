"""The files and settings of a run's jobs. A method's arguments are a rule's wildcards."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

from socialcore.common.config import features_of
from socialcore.common.errors import SocialcoreError
from socialcore.common.files import digest, file_digest, list_files, read_json
from socialcore.features.catalogue import code_of, network_of
from socialcore.models.methods import (
    METHODS,
    ONE_SET,
    READY_ROW,
    default_fits,
    feature_sets_of,
    method_of,
    preferred,
    prior_of,
)
from socialcore.models.shipped import SHIPPED
from socialcore.studies.layout import Layout
from socialcore.studies.locate import data_root, study_stamp
from socialcore.workflow.fingerprints import code_digest
from socialcore.workflow.validate import FEATURES_NAME

Entry = dict[str, Any]


def step(function: str) -> dict[str, str]:
    """Return a job function's name, and a fingerprint that reruns it when its code changes."""
    name = "socialcore.workflow.jobs." + ":".join(function.split("."))
    return {"function": name, "code": code_digest(name)}


def fit_pattern(own_rule: bool = True) -> str:
    """Return a pattern for the fits' names, with or without those that have their own rule."""
    names = (method.name for method in METHODS.values() if own_rule or method.solver)
    return "|".join(name.replace(ONE_SET, rf"(?!{READY_ROW}\b){FEATURES_NAME}") for name in names)


@cache
def _read_once(path: Path, modified: int) -> Any:
    return read_json(path)


@dataclass(frozen=True)
class Run:
    config: Mapping[str, Any]
    wait_for: Callable[[str, str], object]
    """Given a checkpoint and a study, returns once that has run."""

    def folder(self, study: str) -> Layout:
        return Layout(Path(self.config["results"]).expanduser() / study)

    def entry(self, section: str, name: str) -> Entry:
        if name not in (known := self.config[section]):
            raise SocialcoreError(f"`{section}` has no {name!r}. It has {', '.join(known)}.")
        return dict(sorted(known[name].items()))  # or reordering keys would rerun jobs

    def is_demo(self, study: str) -> bool:
        return self.entry("studies", study).get("source") == "demo"

    def settings(self, study: str) -> Entry:
        """Return the keys that say how to read the study. Other features do not read it again."""
        entry = self.entry("studies", study)
        entry.pop("features", None)
        if self.is_demo(study):
            entry["folder"] = str(self.folder(study).drawn_study.absolute())
        return entry

    def features(self, study: str) -> list[str]:
        return features_of(self.config, study)

    def networks(self, study: str) -> list[str]:
        """Return those of the study's feature sets that come from a network."""
        return list(filter(self.is_network, self.features(study)))

    def study_files(self, study: str) -> list[Path]:
        if members := [*map(self.folder, self.settings(study).get("pool") or [])]:
            return [f for m in members for f in (m.info, m.matches, m.ratings, m.trials, m.groups)]
        if self.is_demo(study):
            return [self.folder(study).drawn_study]
        self.wait_for("fetch_study", study)
        return [self.folder(study).fetched]

    @property
    def base_folders(self) -> list[str]:
        """The folders that a study's relative paths start from."""
        return [str(Path.cwd()), str(data_root().resolve())]

    def files_stamp(self, study: str, photos: bool = True) -> list[str]:
        """Return a value that changes with any file of the study. The demo's are made by a rule."""
        if self.is_demo(study):
            return []
        members = self.settings(study).get("pool") or []  # whose photos a pool reads itself
        stamps = [stamp for member in members for stamp in self.files_stamp(member, photos)]
        return [study_stamp(self.settings(study), photos), *stamps, *self.base_folders]

    def plan_file(self, study: str) -> Path:
        self.wait_for("plan_study", study)
        return self.folder(study).plan

    def plan(self, study: str) -> Any:
        return _read_once(path := self.plan_file(study), path.stat().st_mtime_ns)

    def images_digest(self, study: str, shard: str = "all") -> str:
        """Return a digest of the shard's images, or of all the study's images and their ids."""
        return str(self.plan(study)["digests"][shard])

    def shard_files(self, study: str, features: str | None = None) -> list[Path]:
        folder = self.folder(study)
        file = partial(folder.feature_shard, features) if features else folder.face_shard
        return [*map(file, self.plan(study)["shards"])]

    def is_network(self, features: str) -> bool:
        return bool(self.entry("feature_sets", features).get("kind", "network") == "network")

    def network_to_train(self, features: str) -> str | None:
        recipe = self.entry("feature_sets", features)
        untrained = network_of(recipe.get("network")).trained_here and not recipe.get("weights")
        return recipe["network"] if untrained else None

    def recipe(self, study: str, features: str) -> Entry:
        network = self.network_to_train(features)
        trained = {"weights": str(self.folder(study).weights(network))} if network else {}
        return self.entry("feature_sets", features) | trained

    def weight_files(self, study: str, features: str) -> list[Path]:
        """Return the local files that the network is loaded from."""
        recipe = self.recipe(study, features)
        files = [
            Path(recipe[role]).expanduser() for role in ("weights", "tuned") if recipe.get(role)
        ]
        return files + (list_files(Path(recipe["network"])) if recipe.get("network") else [])

    def feature_code(self, features: str) -> str:
        """Return a fingerprint of the code and the record that compute this one feature set."""
        recipe = self.entry("feature_sets", features)
        kind, network = recipe.get("kind", "network"), recipe.get("network")
        return digest([code_digest(*code_of(kind, network)), network_of(network).computation])

    def headline_fit(self, study: str) -> str:
        """Return the fit that analyses of one model use. It is chosen before any score is seen."""
        return preferred(self.fits(study)) or "fusion"

    def requested_fits(self, study: str) -> list[str]:
        """Return the fits that the config asks for, whether or not the study can have them."""
        fits = [*default_fits(self.features(study)), *self.config["fits"]]
        if self.config["paper"]:
            usual = self.config["sweep"]["networks"][0]
            tuned = self.config.get("finetune", {}).get("features") or usual
            fits.append(METHODS["finetuned"].name.replace(ONE_SET, tuned))
        return list(dict.fromkeys(fits))

    def fits(self, study: str) -> list[str]:
        usable = self.ready_choice(study) and read_json(self.folder(study).ready_choice)["usable"]
        return [fit for fit in self.requested_fits(study) if usable or not method_of(fit).prior]

    def ready_choice(self, study: str) -> list[Path]:
        """Return the file that says whether the ready model can be scored here, if that matters."""
        if not preferred(self.requested_fits(study)):
            return []
        self.wait_for("choose_fits", study)
        return [self.folder(study).ready_choice]

    def ready_predictions(self, study: str) -> list[Path]:
        return [self.folder(study).predictions(READY_ROW)] if preferred(self.fits(study)) else []

    def prediction_files(self, study: str) -> list[Path]:
        own = map(self.folder(study).predictions, self.fits(study))
        return [*own, *self.ready_predictions(study)]

    def pooling_files(self, study: str) -> list[Path]:
        return [self.folder(study).analysis("pooling")] if self.settings(study).get("pool") else []

    def feature_sets(self, study: str, *fits: str) -> list[str]:
        """Return the feature sets that these fits need."""
        config = {**self.config, "features": self.features(study)}
        return list(dict.fromkeys(name for fit in fits for name in feature_sets_of(fit, config)))

    def feature_files(self, study: str, fit: str | None = None) -> list[Path]:
        """Return the feature matrices that a fit needs; by default the headline fit."""
        names = self.feature_sets(study, fit or self.headline_fit(study))
        return [*map(self.folder(study).features, names)]

    def fit_task(self, study: str, fit: str | None = None) -> Entry:
        """Return a fit's solver, feature sets and starting model, with their fingerprints."""
        fit = fit or self.headline_fit(study)
        solver, prior = str(method_of(fit).solver), prior_of(fit, self.features(study))
        watched = [code_digest(solver), prior and file_digest(SHIPPED[prior].model)]
        sets = self.feature_sets(study, fit)
        return {"fit": fit, "solver": solver, "features": sets, "prior": prior, "watched": watched}

    def missing_trait_models(self, study: str) -> list[Path]:
        """Return the single traits' model files that were deleted. A fit's job writes them all."""
        folder, slugs = self.folder(study), self.plan(study)["traits"].values()
        done = [fit for fit in self.fits(study) if folder.model(fit).exists()]
        files = (folder.trait_model(fit, slug) for fit in done for slug in slugs)
        return [file for file in files if not file.exists()]

    def transfer_fits(self, study: str) -> list[str]:
        """Return the fits whose features can be computed on another study as they are."""
        usable = [
            fit
            for fit in self.fits(study)
            if method_of(fit).solver
            and not any(map(self.network_to_train, self.feature_sets(study, fit)))
        ]
        if not usable:
            raise SocialcoreError(
                "`transfer` needs a feature set whose network is not trained here."
            )
        return usable

    def transfer_files(self, study: str, other: str) -> list[Path]:
        fits = self.transfer_fits(study)
        ours, theirs = self.folder(study), self.folder(other)
        matrices = map(theirs.features, self.feature_sets(study, *fits))
        return [*map(ours.model, fits), *matrices, ours.identities, theirs.identities]

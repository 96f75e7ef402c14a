"""A study's fits as MLflow runs and model versions: their params, metrics and artifacts."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml

from socialcore.common.files import digest, file_digest, read_json, slugs, write_text
from socialcore.common.progress import track
from socialcore.common.tables import read_by_face, read_table, write_table
from socialcore.models.file import read_model
from socialcore.models.methods import READY_ROW, key_of
from socialcore.models.model import FittedModel
from socialcore.models.splits import FOLDS
from socialcore.models.vocabulary import derived_mark
from socialcore.models.wording import SIMULATED
from socialcore.report.plots import TraitPlot
from socialcore.report.style import to_png, write_picture
from socialcore.studies.info import read_info
from socialcore.studies.informed import as_predictions
from socialcore.studies.results import ALL_TRAITS, ResultFiles
from socialcore.studies.sample import data_digest
from socialcore.tracking.bundle import zip_library
from socialcore.tracking.champions import Entry
from socialcore.tracking.dataset import DATASET_FILE, STANDARDISED_FILE, RatedFaces, log_dataset
from socialcore.tracking.descriptions import describe_model, describe_ready, describe_version
from socialcore.tracking.experiments import RunRecord
from socialcore.tracking.packaging import Package
from socialcore.tracking.registry import Registry
from socialcore.tracking.runs import CONTENT_TAG, FIT_RUN_TAG, PARENT_TAG, Runs

_NOTE = "mlflow.note.content"
_INTERVAL = ["pearson", "pearson_low", "pearson_high"]


class Recorder:
    def __init__(self, files: ResultFiles, experiment: str, scratch: Path) -> None:
        info = read_info(files.info)
        self.name = files.folder.name
        self.simulated = info.simulated
        self.data = data_digest(read_json(files.plan), files.ratings.read_bytes())
        self.faces = RatedFaces.of_study(files)
        self.predictions = {f.stem: read_by_face(f) for f in [*files.predictions, *files.ready]}
        self.standardised = {f.stem: read_by_face(f) for f in files.standardised if f.exists()}
        self.limits = _limits(files.accuracy, info.traits)
        self.ceilings = _ceilings(files.consistency).reindex(info.traits)
        self.notes = read_json(files.notes) if files.notes.exists() else []
        self.scratch = scratch
        self.library = zip_library(scratch)
        self.registry = Registry(self.name)
        self.runs = Runs(experiment, self.registry.runs)
        self.entries: dict[str, Entry] = {}
        self._plot = TraitPlot()

        # A folder of an earlier release does not say what made it.
        origin = read_json(files.origin) if files.origin.exists() else {}
        self.config: dict[str, Any] = origin.get("config", {})
        self.shared_tags = {"simulated": str(self.simulated), "data_digest": self.data}
        self.git_tags: dict[str, str] = origin.get("tags", {})
        self.shared_params = {"study": self.name, "data_digest": self.data}
        self.config_files = []
        self.reports = []
        if self.config:
            self.shared_params["seed"] = str(self.config["evaluation"]["seed"])
            self.config_files.append(scratch / "config.yaml")
            text = yaml.safe_dump(self.config, sort_keys=False, allow_unicode=True)
            write_text(scratch / "config.yaml", text)
            if files.report.exists() and file_digest(files.report) == origin["report"]:
                self.reports.append(files.report)

    def record_fit(self, file: Path) -> None:
        """Record a fit: a run and a version for each trait, and for all traits.

        No run is nested: MLflow's filter would show, and compare, the parent in its place.
        """
        model = read_model(file)
        package = cache(lambda: Package(model, file, self.library))
        content = digest([self.name, self.data, file_digest(file)])
        params = self._params(model, content)
        contents = {ALL_TRAITS: content}
        starts = model.study.get("prior", {}).get("counterparts", {})
        only = len(model.traits) == 1  # then its two models share one run
        tags = {} if only else {FIT_RUN_TAG: self._log(model, package, "", content, params, {})}
        for trait, slug in track(slugs(model.traits).items(), f"Tracking {model.fit}"):
            single = model.select([trait])
            contents[trait] = f"{content}-{slug}"
            trait_params = params | single.summaries[0].choices | {"trait": trait}
            if trait in starts:
                trait_params["counterpart"] = _counterpart(model, trait)
            run = self._log(single, package, slug, contents[trait], trait_params, tags)
            if only:
                self.runs.add(contents[trait], {FIT_RUN_TAG: run}, {})
                self._log(model, package, "", content, params, {}, run)
        self.entries[model.fit] = Entry(
            model, self.predictions[model.fit], self.standardised.get(model.fit), contents
        )
        described = "cv_pearson_low" in self._scores(model, ALL_TRAITS)
        if starts and described and READY_ROW in self.predictions:
            self._log_ready(model, contents)

    def record_run(self, record: RunRecord, content: str, tags: Mapping[str, str]) -> None:
        """Record an experiment's run, and those under it."""
        if content not in self.runs.finished:
            with self._start(record, content, tags):
                pass
        for index, child in enumerate(record.children):
            self.record_run(child, f"{content}-{index}", {PARENT_TAG: self.runs.finished[content]})

    def _log_ready(self, model: FittedModel, contents: Mapping[str, str]) -> None:
        """Log the report's scores of the ready model, beside the fit that starts from it."""
        prior = model.study["prior"]
        contents = {trait: f"{READY_ROW}-{content}" for trait, content in contents.items()}
        scored = self.predictions[READY_ROW]
        self.predictions |= as_predictions(scored, self.faces.means, prior["counterparts"])
        unfolded = self.predictions[READY_ROW]  # it has no folds to put on one scale
        self.entries[READY_ROW] = Entry(model, unfolded, unfolded, contents)
        shared = self.shared_params | {"features": READY_ROW, "method": prior["name"]}
        for trait in [*model.traits, ALL_TRAITS] if len(model.traits) > 1 else model.traits:
            scores = self.limits.get((READY_ROW, trait))
            if scores and contents[trait] not in self.runs.finished:
                traits = model.traits if trait == ALL_TRAITS else [trait]
                name = READY_ROW if trait == ALL_TRAITS else f"{READY_ROW}: {trait}"
                params = shared | {"trait": trait}
                params["counterpart"] = ", ".join(_counterpart(model, t) for t in traits)
                tags = {"features": READY_ROW, _NOTE: describe_ready(prior["name"], scores)}
                record = RunRecord(name, params, scores | self._ceiling(traits))
                with self._start_fit(record, contents[trait], tags, traits):
                    pass

    def _params(self, model: FittedModel, content: str) -> dict[str, object]:
        """Return the settings, with a digest for whatever else can make two fits differ."""
        params: dict[str, object] = {"features": model.fit, "trait": ALL_TRAITS, "folds": FOLDS}
        params |= self.shared_params | {"method": key_of(model.fit).partition("/")[0]}
        params |= {"dimensions": sum(len(b.weights) for b in model.blocks), "fit_digest": content}
        if prior := model.study.get("prior"):
            params["ready_model"] = prior["name"]
        for block in model.blocks:
            prefix = f"{block.name}." if len(model.blocks) > 1 else ""
            params |= {prefix + key: value for key, value in block.recipe.to_json().items()}
        return params | {"feature_sets": ", ".join(block.name for block in model.blocks)}

    def _scores(self, model: FittedModel, trait: str) -> dict[str, float]:
        """Return mean scores over traits. The report's r is first, since Compare plots that."""
        scores = pd.DataFrame([summary.scores for summary in model.summaries]).mean().to_dict()
        limits = self.limits.get((model.fit, trait), {})
        of_this_fit = abs(limits.get("cv_pearson", np.inf) - scores["cv_pearson"]) < 1e-6
        ceiling = self._ceiling(model.traits)
        return {"cv_pearson": 0.0} | (limits if of_this_fit else {}) | dict(scores) | ceiling

    def _ceiling(self, traits: Sequence[str]) -> dict[str, float]:
        mean = self.ceilings[traits].mean(skipna=False)
        return {"ceiling": mean} if pd.notna(mean) else {}

    def _log(
        self,
        model: FittedModel,
        package: Callable[[], Package],
        slug: str,
        content: str,
        params: Mapping[str, object],
        tags: Mapping[str, str],
        run: str | None = None,
    ) -> str:
        """Log a model version, of a trait or without a `slug` of all, in a new or given `run`."""
        if content not in self.registry.versions:
            scores = self._scores(model, str(params["trait"]))
            suffix = f"-{slug}" if slug else ""
            counts = {key: round(scores.pop(key)) for key in ("faces", "repeats")}
            note = describe_version(model, scores, self.notes)
            with ExitStack() as unfinished:  # a fit that only has newer code keeps its run
                if not (run := run or self.runs.finished.get(content)):
                    title = f"{model.fit}: {params['trait']}" if slug else model.fit
                    files = [self._draw(model, scores)] if slug else []
                    files += [] if FIT_RUN_TAG in tags else self.reports
                    record = RunRecord(title, {**params, **counts}, scores, files)
                    labels = {"features": model.fit, **tags, _NOTE: note}
                    started = self._start_fit(record, content, labels, model.traits)
                    run = unfinished.enter_context(started)
                logged = package().log(model, model.fit + suffix, self.runs.experiment, run)
                marks = self.shared_tags | {"features": model.fit, CONTENT_TAG: content}
                marks["cv_pearson"] = str(scores["cv_pearson"])
                name = self.registry.prefix + suffix
                self.registry.register(name, logged, marks, note, describe_model(model))
        self.registry.set_alias(model.fit, self.registry.versions[content])
        return str(self.registry.versions[content].run_id)

    @contextmanager
    def _start_fit(
        self, record: RunRecord, content: str, tags: Mapping[str, str], traits: Sequence[str]
    ) -> Iterator[str]:
        """Yield the id of a new run that also has the data and the predictions of these traits."""
        fit = tags["features"]
        tables = {DATASET_FILE: self.faces.table(traits)}
        for name, forms in [
            (f"{fit}.csv", self.predictions),
            (STANDARDISED_FILE, self.standardised),
        ]:
            if fit in forms:
                tables[name] = forms[fit][list(traits)].reset_index()
        for name, table in tables.items():
            write_table(self.scratch / name, table)
        with self._start(record, content, tags, *(self.scratch / name for name in tables)) as run:
            log_dataset(run, self.name, self.scratch / DATASET_FILE, len(self.faces.facts))
            yield run

    def _start(self, record: RunRecord, content: str, tags: Mapping[str, str], *more: Path) -> Any:
        labels = self.shared_tags | self.git_tags | ({_NOTE: SIMULATED} if self.simulated else {})
        files = [*record.artifacts, *more, *self.config_files]
        return self.runs.start(
            content, record.name, {**labels, **tags}, record.params, record.metrics, files
        )

    def _draw(self, model: FittedModel, scores: Mapping[str, float]) -> Path:
        (trait,) = model.traits
        predicted = self.predictions[model.fit][trait]
        accuracy = pd.Series({name: scores.get(f"cv_{name}", np.nan) for name in _INTERVAL})
        figure = self._plot.fill(self.faces.means.loc[predicted.index, trait], predicted, accuracy)
        path = self.scratch / "predicted_against_rated.png"
        write_picture(path, to_png(figure), self.simulated)
        return path


def _counterpart(model: FittedModel, trait: str) -> str:
    """Return the ready model's trait that this one starts from."""
    name: str = model.study["prior"]["counterparts"][trait]
    return name + derived_mark(name)


def _limits(accuracy: Path, traits: list[str]) -> dict[tuple[str, str], dict[str, float]]:
    """Return the ten-fold r and its interval, by fit and trait, if that analysis has run."""
    if not accuracy.exists():
        return {}
    table = read_table(accuracy)
    table["trait"] = table["trait"].where(table["trait"].isin(traits), ALL_TRAITS)
    limits = table.set_index(["features", "trait"])[_INTERVAL]
    return dict(limits.dropna().add_prefix("cv_").to_dict("index"))


def _ceilings(consistency: Path) -> pd.Series:
    """Return the highest r that the raters' noise allows, for each trait where it is known."""
    if not consistency.exists():
        return pd.Series(dtype=float)
    return read_table(consistency).set_index("trait")["ceiling"].astype(float)

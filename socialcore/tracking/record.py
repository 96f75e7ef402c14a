"""From a study's result files to its MLflow runs and registered models.

The files are the truth. This can run again at any time, and adds only what the store lacks.
"""

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from socialcore.common.errors import SocialcoreError
from socialcore.common.files import digest, file_digest, read_json, slugs
from socialcore.common.messages import log
from socialcore.common.progress import track
from socialcore.common.tables import read_by_face, read_table
from socialcore.models.file import read_model
from socialcore.models.methods import READY_ROW, key_of
from socialcore.models.model import FittedModel
from socialcore.models.splits import FOLDS
from socialcore.models.vocabulary import derived_mark
from socialcore.models.wording import SIMULATED
from socialcore.report.plots import predicted_against_rated
from socialcore.report.style import to_png, write_picture
from socialcore.studies.info import read_info
from socialcore.studies.results import (
    ALL_TRAITS,
    ResultFiles,
    champions,
    files_of,
    finished_studies,
    is_stale,
)
from socialcore.studies.sample import data_digest
from socialcore.tracking.bundle import zip_library
from socialcore.tracking.descriptions import describe_model, describe_ready, describe_version
from socialcore.tracking.experiments import RunRecord, read_record
from socialcore.tracking.location import default_uri, tracking_uri
from socialcore.tracking.owner import claim_name
from socialcore.tracking.packaging import Package
from socialcore.tracking.registry import CHAMPION, Registry
from socialcore.tracking.runs import CONTENT_TAG, Runs
from socialcore.tracking.store import open_experiment, scratch_folder
from socialcore.tracking.view import save_view

_NOTE = "mlflow.note.content"
_PARENT = "mlflow.parentRunId"
_INTERVAL = ["pearson", "pearson_low", "pearson_high"]


def record_study(files: ResultFiles, uri: str, take_over: bool = False) -> bool:
    """Record a study's results. Return False, and record nothing, if a fit is out of date."""
    folder = files.folder
    results = folder.parent
    with (
        open_experiment(results, uri, folder.name) as experiment,
        scratch_folder(results) as scratch,
    ):
        if not all(map(Path.exists, [files.ratings, files.plan, *files.models])):
            return False
        if any(is_stale(read_model(file), files) for file in files.models):
            return False
        if uri != default_uri(results):
            claim_name(folder, experiment, take_over)
        save_view(experiment)
        recorder = _Recorder(folder.name, files, experiment, scratch)
        contents = {file.stem: recorder.record_fit(file) for file in files.models}
        for trait, fit in champions(files).items():
            recorder.registry.set_alias(CHAMPION, contents[fit][trait])
        current = {content for each in contents.values() for content in each.values()}
        recorder.registry.mark_out_of_date(current)
        recorder.runs.mark_out_of_date(recorder.current_runs)
        for path in files.runs:
            recorder.record_run(read_record(path), file_digest(path)[:16], {})
    return True


def restore_results(results: Path, take_over: str | None = None) -> None:
    """Record each study's last run again."""
    if not (folders := finished_studies(results)):
        raise SocialcoreError(f"{results} holds no finished run. Name the folder with `results`.")
    stale = []
    for folder in folders:
        files = files_of(folder)
        if record_study(files, tracking_uri(results), take_over == folder.name):
            log.info(f"{folder.name}: {len(files.models)} fits are in the store.")
        else:
            stale.append(folder.name)
    if stale:
        raise SocialcoreError(
            f"Nothing was added for {', '.join(stale)}: the fits are of other ratings or images "
            "than the folder now holds. Run the workflow again."
        )


def _limits(accuracy: Path, traits: list[str]) -> dict[tuple[str, str], dict[str, float]]:
    """Return the ten-fold r and its interval, by fit and trait, if that analysis has run."""
    if not accuracy.exists():
        return {}
    table = read_table(accuracy)
    table["trait"] = table["trait"].where(table["trait"].isin(traits), ALL_TRAITS)
    limits = table.set_index(["features", "trait"])[_INTERVAL]
    return dict(limits.dropna().add_prefix("cv_").to_dict("index"))


class _Recorder:
    def __init__(self, name: str, files: ResultFiles, experiment: str, scratch: Path) -> None:
        info = read_info(files.info)
        self.name = name
        self.simulated = info.simulated
        self.data = data_digest(read_json(files.plan), files.ratings.read_bytes())
        self.means = read_by_face(files.ratings)
        self.predictions = {file.stem: file for file in files.predictions}
        self.read_predictions = cache(read_by_face)
        self.limits = _limits(files.accuracy, info.traits)
        self.notes = read_json(files.notes) if files.notes.exists() else []
        self.scratch = scratch
        self.library = zip_library(scratch)
        self.registry = Registry(name)
        self.runs = Runs(experiment, self.registry.runs)
        self.current_runs: set[str] = set()

    def record_fit(self, file: Path) -> dict[str, str]:
        """Record a fit, and return the content key of each trait's model and of ALL_TRAITS.

        No run is nested: MLflow's filter would show, and compare, the parent in its place.
        """
        model = read_model(file)
        package = cache(lambda: Package(model, file, self.library))
        content = digest([self.name, self.data, file_digest(file)])
        params = self._params(model) | {"trait": ALL_TRAITS}
        contents = {ALL_TRAITS: content}
        starts = model.study.get("prior", {}).get("counterparts", {})
        only = len(model.traits) == 1  # then its two models share one run
        tags = {} if only else {"fit_run": self._log(model, package, "", content, params, {})}
        for trait, slug in track(slugs(model.traits).items(), f"Tracking {model.fit}"):
            single = model.select([trait])
            contents[trait] = f"{content}-{slug}"
            trait_params = params | single.summaries[0].choices | {"trait": trait}
            if trait in starts:
                trait_params["counterpart"] = starts[trait] + derived_mark(starts[trait])
            run = self._log(single, package, slug, contents[trait], trait_params, tags)
            if only:
                self.runs.client.set_tag(run, "fit_run", run)
                self._log(model, package, "", content, params, {}, run)
        if starts and "cv_pearson_low" in self._scores(model, ALL_TRAITS):
            self._log_ready(model, contents)
        return contents

    def _log_ready(self, model: FittedModel, contents: Mapping[str, str]) -> None:
        """Log the report's scores of the ready model, beside the fit that starts from it."""
        prior = model.study["prior"]
        for trait in [*model.traits, ALL_TRAITS] if len(model.traits) > 1 else model.traits:
            if scores := self.limits.get((READY_ROW, trait)):
                name = READY_ROW if trait == ALL_TRAITS else f"{READY_ROW}: {trait}"
                params = {"study": self.name, "features": READY_ROW, "method": prior["name"]}
                params |= {"trait": trait, "data_digest": self.data}
                tags = {"features": READY_ROW, _NOTE: describe_ready(prior["name"], scores)}
                self.current_runs.add(content := f"{READY_ROW}-{contents[trait]}")
                self.record_run(RunRecord(name, params, scores), content, tags)

    def record_run(self, record: RunRecord, content: str, tags: Mapping[str, str]) -> None:
        if content not in self.runs.finished:
            labels = {"simulated": self.simulated, "data_digest": self.data, **tags}
            labels |= {_NOTE: SIMULATED} if self.simulated else {}
            with self.runs.start(
                content, record.name, labels, record.params, record.metrics, record.artifacts
            ):
                pass
        for index, child in enumerate(record.children):
            self.record_run(child, f"{content}-{index}", {_PARENT: self.runs.finished[content]})

    def _params(self, model: FittedModel) -> dict[str, object]:
        params: dict[str, object] = {"study": self.name, "features": model.fit, "folds": FOLDS}
        params |= {"method": key_of(model.fit).partition("/")[0], "data_digest": self.data}
        params["dimensions"] = sum(len(block.weights) for block in model.blocks)
        if len(model.blocks) == 1:
            return params | model.blocks[0].recipe.to_json()
        return params | {"feature_sets": ", ".join(block.name for block in model.blocks)}

    def _scores(self, model: FittedModel, trait: str) -> dict[str, float]:
        """Return mean scores over traits. The report's r is first, since Compare plots that."""
        scores = pd.DataFrame([summary.scores for summary in model.summaries]).mean().to_dict()
        limits = self.limits.get((model.fit, trait), {})
        of_this_fit = abs(limits.get("cv_pearson", np.inf) - scores["cv_pearson"]) < 1e-6
        return {"cv_pearson": 0.0} | (limits if of_this_fit else {}) | dict(scores)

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
        self.current_runs.update([] if run else [content])
        if content not in self.registry.versions:
            scores = self._scores(model, str(params["trait"]))
            suffix = f"-{slug}" if slug else ""
            counts = {key: round(scores.pop(key)) for key in ("faces", "repeats")}
            shared = {"features": model.fit, "data_digest": self.data}
            shared["simulated"] = str(self.simulated)
            note = describe_version(model, scores, self.notes)
            title = f"{model.fit}: {params['trait']}" if slug else model.fit
            labels = {**shared, **tags, _NOTE: note}
            settings = {**params, **counts}
            with ExitStack() as unfinished:  # a fit that only has newer code keeps its run
                if not (run := run or self.runs.finished.get(content)):
                    files = [] if "fit_run" in tags else [self.predictions[model.fit]]
                    files += [self._draw(model, scores)] if slug else []
                    started = self.runs.start(content, title, labels, settings, scores, files)
                    run = unfinished.enter_context(started)
                logged = package().log(model, model.fit + suffix, self.runs.experiment, run)
                marks = shared | {CONTENT_TAG: content, "cv_pearson": str(scores["cv_pearson"])}
                name = self.registry.prefix + suffix
                self.registry.register(name, logged, marks, note, describe_model(model))
        self.registry.set_alias(model.fit, content)
        return str(self.registry.versions[content].run_id)

    def _draw(self, model: FittedModel, scores: Mapping[str, float]) -> Path:
        predicted = self.read_predictions(self.predictions[model.fit])
        accuracy = pd.DataFrame([scores], model.traits, [f"cv_{name}" for name in _INTERVAL])
        rated = self.means.loc[predicted.index, model.traits]
        path = self.scratch / "predicted_against_rated.png"
        figure = predicted_against_rated(rated, predicted, accuracy.set_axis(_INTERVAL, axis=1))
        write_picture(path, to_png(figure), self.simulated)
        return path

"""From a study's result files to its MLflow runs and registered models.

The files are the truth. This can run again at any time, and adds only what the store lacks.
"""

import tempfile
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from socialcore.config.names import slugs
from socialcore.errors import SocialcoreError
from socialcore.files import digest, file_digest, read_json
from socialcore.models.file import read_model
from socialcore.models.model import FittedModel
from socialcore.models.wording import SIMULATED, notice
from socialcore.progress import say, track
from socialcore.tables import read_by_face
from socialcore.tracking.location import tracking_uri
from socialcore.tracking.packaging import Package, zip_library
from socialcore.tracking.plots import ScatterPlot
from socialcore.tracking.registry import Registry
from socialcore.tracking.run_record import RunRecord, read_record
from socialcore.tracking.runs import CONTENT_TAG, Runs
from socialcore.tracking.store import open_experiment

_NOTE, _PARENT = "mlflow.note.content", "mlflow.parentRunId"


def record_study(folder: Path, uri: str, fits: Sequence[str], records: Sequence[Path]) -> None:
    with (
        open_experiment(folder.parent, uri, folder.name) as experiment,
        tempfile.TemporaryDirectory() as scratch,
    ):
        recorder = _Recorder(folder, experiment, Path(scratch))
        for fit in fits:
            recorder.record_fit(fit)
        recorder.registry.crown(recorder.data)
        for path in records:
            recorder.record_run(read_record(path), file_digest(path)[:16], {})


def restore_results(results: Path) -> None:
    """Record each study's last run again, from its list of what was tracked."""
    lists = sorted(results.glob("*/work/tracked.json"))
    if not lists:
        raise SocialcoreError(f"{results} holds no finished run. Name the folder with --results.")
    for path in lists:
        folder, tracked = path.parents[1], read_json(path)
        records = [folder / record for record in tracked["records"]]
        record_study(folder, tracking_uri(results), tracked["fits"], records)
        say(f"{folder.name}: {len(tracked['fits'])} fits are in the store.")


class _Recorder:
    def __init__(self, folder: Path, experiment: str, scratch: Path) -> None:
        self.folder, self.scratch = folder, scratch
        self.registry = Registry(folder.name)
        self.runs = Runs(experiment, [v.run_id for v in self.registry.versions.values()])
        self.library, self.plot = zip_library(scratch), ScatterPlot()
        self.packages: dict[str, Package] = {}
        self.rated = read_by_face(folder / "ratings.csv")
        self.simulated = read_json(folder / "work" / "study.json")["simulated"]
        images = read_json(folder / "work" / "plan.json")["digests"]["all"]
        self.data = digest([images, file_digest(folder / "ratings.csv")])

    def record_fit(self, fit: str) -> None:
        file = self.folder / "models" / f"{fit}.npz"
        predictions = self.folder / "predictions" / f"{fit}.csv"
        model, predicted = read_model(file), read_by_face(predictions)
        content = digest([self.folder.name, self.data, file_digest(file)])
        params = self._params(model) | {"trait": "(all)"}
        parent = self._log(model, file, self.registry.prefix, content, params, {}, predictions)
        with zipfile.ZipFile(self.folder / "work" / "models" / f"{fit}.zip") as archive:
            for trait, slug in track(slugs(model.traits).items(), f"Tracking {fit}"):
                single, name = model.select([trait]), f"{self.registry.prefix}-{slug}"
                own = params | single.summaries[0].choices | {"trait": trait}
                single_file = Path(archive.extract(f"{slug}.npz", self.scratch / "traits"))
                child = f"{content}-{slug}"
                self._log(single, single_file, name, child, own, {_PARENT: parent}, predicted)

    def record_run(self, record: RunRecord, content: str, tags: Mapping[str, str]) -> None:
        if content not in self.runs.finished:
            labels = {"simulated": self.simulated, "data_digest": self.data, **tags}
            labels |= {_NOTE: SIMULATED} if self.simulated else {}
            with self.runs.start(
                content, record.name, labels, record.params, record.metrics
            ) as run:
                for artifact in record.artifacts:
                    self.runs.client.log_artifact(run, self.folder / artifact)
        for index, child in enumerate(record.children):
            self.record_run(child, f"{content}-{index}", {_PARENT: self.runs.finished[content]})

    def _params(self, model: FittedModel) -> dict[str, object]:
        about = read_json(self.folder / "work" / "fits" / f"{model.fit}.json")
        params = {"study": self.folder.name, "features": model.fit, "method": about["method"]}
        params |= {"data_digest": self.data, "folds": about["folds"]}
        params["dimensions"] = sum(len(block.weights) for block in model.blocks)
        if len(model.blocks) == 1:
            return params | model.blocks[0].recipe.to_json()
        return params | {"feature_sets": ", ".join(block.name for block in model.blocks)}

    def _log(
        self,
        model: FittedModel,
        file: Path,
        name: str,
        content: str,
        params: Mapping[str, object],
        tags: Mapping[str, str],
        predictions: Path | pd.DataFrame,
    ) -> str:
        """One run and one model version. A parent gets the predictions, a child their plot."""
        if content not in self.registry.versions:
            scores = pd.DataFrame([summary.scores for summary in model.summaries]).mean().to_dict()
            counts = {key: round(scores.pop(key)) for key in ("faces", "repeats")}
            shared = {"features": model.fit, "data_digest": self.data}
            shared["simulated"] = str(self.simulated)
            labels = {**shared, **tags, _NOTE: notice(model)}
            title = f"{model.fit}: {params['trait']}" if tags else model.fit
            with self.runs.start(content, title, labels, {**params, **counts}, scores) as run:
                if isinstance(predictions, pd.DataFrame):
                    predictions = self._draw(model, predictions, scores["cv_pearson"])
                self.runs.client.log_artifact(run, predictions)
                if model.fit not in self.packages:
                    self.packages[model.fit] = Package(model, file, self.library)
                logged = self.packages[model.fit].log(model, file, self.runs.experiment, run)
                marks = {CONTENT_TAG: content, "cv_pearson": str(scores["cv_pearson"])}
                self.registry.register(name, logged, shared | marks, notice(model))
        self.registry.point(model.fit, content)
        return str(self.registry.versions[content].run_id)

    def _draw(self, model: FittedModel, predicted: pd.DataFrame, pearson: float) -> Path:
        (trait,), path = model.traits, self.scratch / "predicted_against_rated.png"
        title = f"{trait[:40]}{' (simulated)' * self.simulated}\n{model.fit}, r = {pearson:.3f}"
        rated = self.rated.loc[predicted.index, trait]
        self.plot.save(path, rated.to_numpy(), predicted[trait].to_numpy(), title)
        return path

"""The files and settings of the `score` key's jobs, which score folders of photos."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from socialcore.common.files import digest, list_images, read_json, stamp_of
from socialcore.features.catalogue import KINDS, NETWORKS, code_of
from socialcore.models.shipped import SHIPPED
from socialcore.studies.layout import SCORES, CorpusLayout, Layout
from socialcore.workflow.fingerprints import code_digest
from socialcore.workflow.run import Entry, Run

_STARTED = time.time()


@dataclass(frozen=True)
class Corpora:
    run: Run
    wait_for_plan: Callable[[str], object]

    @property
    def names(self) -> list[str]:
        return list(self.run.config.get("score", {}))

    @property
    def replace_study(self) -> bool:
        """Whether to skip the study: there are photos to score, and the study is only the demo."""
        return bool(self.names) and self.run.config["study"] == "demo"

    def folder(self, corpus: str, study: str = SCORES) -> CorpusLayout:
        return CorpusLayout.of(self.run.folder(study), corpus)

    def settings(self, corpus: str) -> Entry:
        entry = self.run.config["score"][corpus]
        return {"images": entry} if isinstance(entry, str) else dict(sorted(entry.items()))

    def files_to_fit_first(self, corpus: str) -> list[Path]:
        """Return the model's files that this run must make first, if it is this study's."""
        study, source = self.run.folder(self.run.config["study"]), self._source(corpus).resolve()
        root = study.root.resolve()
        if source == root or (source == root.parent and not self.replace_study):
            return [study.metrics, study.champions]
        return [study.root / source.relative_to(root)] if root in source.parents else []

    def files_stamp(self, corpus: str) -> str:
        """Return a digest of the photos' and the model's files. An MLflow URI's is always new."""
        source, photos = self._source(corpus), Path(self.settings(corpus)["images"]).expanduser()
        models = [source]
        if self.files_to_fit_first(corpus):
            models = []
        elif source.is_dir():
            models = [  # a study's folder, or the one above it
                file
                for study in map(Layout, [Path(), Path("*")])
                for pattern in (study.model("*"), study.champions, study.ratings)
                for file in source.glob(str(pattern))
            ]
        elif not source.exists():
            models = [shipped.model for shipped in SHIPPED.values()]
        stamps = [(str(file), stamp_of(file)) for file in [*sorted(models), *list_images(photos)]]
        return digest([stamps, ":/" in str(source) and _STARTED])

    @property
    def code(self) -> str:
        """A fingerprint of all the code between a photo and its scores."""
        features = {name for kind in KINDS for net in NETWORKS for name in code_of(kind, net)}
        records = [network.computation for network in NETWORKS.values()]
        return digest(
            [code_digest("socialcore.workflow.corpus_shards:score_shard", *features), records]
        )

    def shard_files(self, corpus: str) -> list[Path]:
        self.wait_for_plan(corpus)
        folder = self.folder(corpus)
        return [*map(folder.scored, read_json(folder.shards))]

    def _source(self, corpus: str) -> Path:
        return Path(self.settings(corpus).get("model") or "ready").expanduser()

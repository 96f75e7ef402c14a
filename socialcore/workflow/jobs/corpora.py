"""Scoring the folders that `score` names."""

from pathlib import Path

from socialcore.common.settings import CorpusSettings
from socialcore.studies.layout import CorpusLayout, Layout
from socialcore.workflow.corpus_shards import gather_shards, plan_shards, score_shard


def plan_scores(
    folder: Layout, corpus: str, settings: CorpusSettings, shard_size: int, method: object
) -> None:
    plan_shards(CorpusLayout.of(folder, corpus), settings, shard_size, method)


def score_photos(folder: Layout, corpus: str, shard: str, device: str) -> None:
    score_shard(CorpusLayout.of(folder, corpus), shard, device)


def gather_scores(folder: Layout, corpus: str, settings: CorpusSettings, table: Path) -> None:
    gather_shards(CorpusLayout.of(folder, corpus), settings, table)

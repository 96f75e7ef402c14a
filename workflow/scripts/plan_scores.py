from pathlib import Path

from job_setup import snakemake

from socialcore.common.files import file_digest
from socialcore.common.settings import CorpusSettings
from socialcore.workflow.corpus import plan_shards

params = snakemake.params
settings = CorpusSettings(**params.settings)
method = [file_digest(snakemake.input.model), params.method]
plan_shards(settings, params.shard_size, method, Path(params.scored), snakemake.output.plan)

from job_setup import snakemake

from socialcore.common.settings import CorpusSettings
from socialcore.models.file import read_model
from socialcore.workflow.corpus import gather_shards

gather_shards(
    {snakemake.input.plan / file.name: file for file in snakemake.input.shards},
    read_model(snakemake.input.model),
    CorpusSettings(**snakemake.params.settings),
    snakemake.output.table,
)
